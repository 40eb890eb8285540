"""Columns of codes, and the sparse matrices that pairs of them stand for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purereg.algebra.keyed_sums import split_keys
from purereg.algebra.matrix import Matrix
from purereg.algebra.optional import kernel
from purereg.algebra.protocol import Backend


class Sparse(NamedTuple):
    """Each value stands at its row and column. Values at the same place add up."""

    rows: Matrix
    columns: Matrix
    values: Matrix
    shape: tuple[int, int]

    @property
    def T(self) -> Sparse:
        return Sparse(self.columns, self.rows, self.values, self.shape[::-1])

    def __matmul__(self, matrix: Matrix) -> Matrix:
        times = kernel(self.values.backend, "sparse_times")
        product: Matrix = times(self.rows, self.columns, self.values, self.shape[0], matrix)
        return product


def sums_by(codes: Matrix, count: int, panels: Sequence[Matrix] = ()) -> Matrix:
    """For each code: its number of rows, and then the sum of each column of the panels."""
    return codes.backend.group_sums(panels, codes, count, False)[0]


def level_sums(values: Matrix, codes: Matrix, count: int) -> Matrix:
    """For each code, the sum of its rows, which may be less accurate than that of `sums_by`."""
    sums: Matrix = kernel(codes.backend, "level_sums")([values], None, None, codes, count)
    return sums


def summed_by_combination(
    codes: Sequence[Matrix], counts: Sequence[int], values: Matrix
) -> tuple[list[Matrix], Matrix]:
    """The distinct combinations of codes in rising order, and the sums of the values in each."""
    backend, joint, ranks = values.backend, codes[0], list[tuple[Matrix, int]]()
    for column, count in zip(codes[1:], counts[1:]):
        distinct, joint = backend.unique(joint * count + column)
        ranks.append((distinct, count))
    if not ranks:
        distinct, joint = backend.unique(joint)
        return [distinct], level_sums(values, joint, len(distinct))
    found, earlier = list[Matrix](), None
    for distinct, count in reversed(ranks):
        keys = distinct if earlier is None else backend.take(distinct, earlier)
        earlier, own = split_keys(keys, count)
        found.insert(0, own)
    assert earlier is not None
    return [earlier, *found], level_sums(values, joint, len(earlier))


def zeros(backend: Backend, count: int, width: int = 1) -> Matrix:
    """They are made in the backend's own storage, and not copied there."""
    return level_sums(Matrix.zeros(0, width).on(backend), Matrix.zeros(0).on(backend), count)


def counting(backend: Backend, count: int) -> Matrix:
    """The column 0, 1, 2, ..."""
    return backend.nonzero(zeros(backend, count) + 1.0)


def reciprocals(values: Matrix) -> Matrix:
    """With 0 for 0."""
    is_zero = values.apply("equal", 0.0)
    return (1.0 - is_zero) / (values + is_zero)


def column_sums(matrix: Matrix) -> list[float]:
    return [float(matrix[:, j].sum()) for j in range(matrix.shape[1])]
