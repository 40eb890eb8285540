"""Steps on whole columns of coefficients, so that no loop in Python runs over very many."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from purereg.algebra import Backend, Matrix
from purereg.algebra.costs import combined, filled
from purereg.algebra.precision import Number
from purereg.algebra.sparse import counting, sums_by
from purereg.solvers.penalized.caching import cached

# Picking more than this share of the columns costs more than multiplying the others by zero.
_MOST_IN_USE = 0.25


class Subset:
    """The rows of a matrix at which a column of flags is not 0."""

    def __init__(self, flags: Matrix) -> None:
        self._backend, self._height = flags.backend, len(flags)
        self._index = self._backend.nonzero(flags)
        self._is_all = len(self._index) == self._height

    def __len__(self) -> int:
        return len(self._index)

    @cached
    def _run(self) -> slice | None:
        """Adjacent rows need no copy."""
        ends = self._index[:: max(len(self) - 1, 1), :].column() if self else [0, 0]
        first, last = int(ends[0]), int(ends[-1])
        return slice(first, last + 1) if last - first + 1 == len(self) else None

    @cached
    def positions(self) -> list[int]:
        return list(range(self._height) if self._is_all else map(int, self._index.column()))

    def picked(self, matrix: Matrix) -> Matrix:
        if self._is_all:
            return matrix
        return matrix[self._run, :] if self._run else self._backend.take(matrix, self._index)

    def placed(self, picked: Matrix) -> Matrix:
        """The rows back at their positions, with zeros between them."""
        if self._is_all:
            return picked
        padded = Matrix.vstack([Matrix.zeros(1, picked.shape[1], self._backend), picked])
        return self._backend.take(padded, self._ranks)

    @cached
    def _ranks(self) -> Matrix:
        """Each row's number among the picked ones, from 1, or else 0."""
        return sums_by(self._index, self._height, [counting(self._backend, len(self)) + 1.0])[:, 1:]


class Listed(Sequence[float]):
    """A column for code that expects a list. It is computed, and read out, only if need be."""

    def __init__(self, compute: Callable[[], Matrix]) -> None:
        self._compute = compute

    @classmethod
    def of(cls, column: Matrix) -> Listed:
        return cls(lambda: column)

    @cached
    def column(self) -> Matrix:
        return self._compute()

    @cached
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


def sparse_product(table: Any, coefficients: Matrix) -> Matrix:
    """Z B, where few rows of B may be other than zero."""
    in_use = Subset(coefficients if coefficients.shape[1] == 1 else abs(coefficients).row_sums())
    if len(in_use) > _MOST_IN_USE * len(coefficients) or not in_use:
        product: Matrix = table @ coefficients
        return product
    return combined(table, in_use.positions, in_use.picked(coefficients))


def transposed_times(table: Any, values: Matrix) -> Matrix:
    """Zᵀ V."""
    products: Matrix = values.T @ table
    return products.T


def identity(size: int, backend: Backend) -> Matrix:
    """Made in the backend's own storage, and not copied there."""
    if not backend.vectorized:
        return Matrix.identity(size, backend)
    positions = counting(backend, size)
    return (positions * (positions.T * 0.0 + 1.0)).apply("equal", positions.T)
