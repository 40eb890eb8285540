"""Steps on whole columns of coefficients, so that no loop in Python runs over very many."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from purereg.algebra import Backend, Matrix
from purereg.algebra.costs import filled
from purereg.algebra.precision import Number
from purereg.algebra.sparse import counting, sums_by


class Subset:
    """The rows of a matrix at which a column of flags is not 0."""

    def __init__(self, flags: Matrix) -> None:
        self._backend, self._height = flags.backend, len(flags)
        self._index = self._backend.nonzero(flags)
        self._is_all = len(self._index) == self._height

    def __len__(self) -> int:
        return len(self._index)

    @cached_property
    def positions(self) -> list[int]:
        return list(map(int, self._index.column()))

    def picked(self, matrix: Matrix) -> Matrix:
        return matrix if self._is_all else self._backend.take(matrix, self._index)

    def placed(self, picked: Matrix) -> Matrix:
        """The rows back at their positions, with zeros between them."""
        return picked if self._is_all else sums_by(self._index, self._height, [picked])[:, 1:]


class Listed(Sequence[float]):
    """A column for code that expects a list. It is computed, and read out, only if need be."""

    def __init__(self, compute: Callable[[], Matrix]) -> None:
        self._compute = compute

    @classmethod
    def of(cls, column: Matrix) -> Listed:
        return cls(lambda: column)

    @cached_property
    def column(self) -> Matrix:
        return self._compute()

    @cached_property
    def _values(self) -> list[float]:
        return self.column.column()

    def __len__(self) -> int:
        return len(self.column)

    def __iter__(self) -> Iterator[float]:
        return iter(self._values)

    def __getitem__(self, key: Any) -> Any:
        return self._values[key]


def as_column(values: Sequence[Number], backend: Backend) -> Matrix:
    if isinstance(values, Listed):
        return values.column
    return Matrix.from_columns([list(map(float, values))]).on(backend)


def flags_at(positions: Collection[int], size: int, backend: Backend) -> Matrix:
    """A column with 1 at these positions and 0 elsewhere."""
    return sums_by(as_column(list(positions), backend), size)


def sparse_column(entries: dict[int, float], size: int, backend: Backend) -> Matrix:
    return Matrix.from_columns([filled(entries, size)]).on(backend)


def positions_of(column: Matrix) -> list[int]:
    """Of the entries that are not 0."""
    return Subset(column).positions


def is_not_zero(values: Matrix) -> Matrix:
    return 1.0 - values.apply("equal", 0.0)


def signs_of(values: Matrix) -> Matrix:
    return (-values).apply("less", 0.0) - values.apply("less", 0.0)


def shrunk(values: Matrix, amounts: Matrix) -> Matrix:
    """Each moved towards zero by its amount, and no further."""
    excess = abs(values) - amounts
    return signs_of(values) * (excess + abs(excess)) / 2.0


def identity(size: int, backend: Backend) -> Matrix:
    """Made in the backend's own storage, and not copied there."""
    if not backend.vectorized:
        return Matrix.identity(size, backend)
    positions = counting(backend, size)
    return (positions * (positions.T * 0.0 + 1.0)).apply("equal", positions.T)
