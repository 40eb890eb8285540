"""The cost ½ ΔᵀG Δ − gᵀΔ of a move Δ of some coefficients, from G itself or from its rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import add
from typing import Any

from purereg.algebra.matrix import Matrix
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.algebra.protocol import Backend
from purereg.algebra.pure import PYTHON

Sparse = Mapping[int, Number]  # a vector's entries by position. The others are 0.

# Columns are picked out this many entries at a time, so that no copy is as large as the table.
_BLOCK_ENTRIES = 1 << 20


class Cost:
    matrix: Any
    target: AnyMatrix
    weights: Any = None
    precision = Precision.FAST

    @property
    def size(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def backend(self) -> Backend:
        return PYTHON if self.precision.extended else self.matrix.backend

    def pulls(self, move: Sparse) -> AnyMatrix:
        """g − G Δ: how fast the cost falls as each coefficient rises further."""
        raise NotImplementedError

    def products(self, rows: list[int], columns: list[int]) -> AnyMatrix:
        """A block of G."""
        raise NotImplementedError

    def moved(self, move: Sparse) -> Cost:
        """The cost of a further move after this one."""
        raise NotImplementedError

    def column(self, values: list[Number]) -> AnyMatrix:
        return self.precision.matrix([values], self.backend)


class GramCost(Cost):
    def __init__(
        self, gram: AnyMatrix, gradient: AnyMatrix, precision: Precision = Precision.FAST
    ) -> None:
        self.matrix, self.target, self.precision = gram, gradient, precision

    def pulls(self, move: Sparse) -> AnyMatrix:
        if not move:
            return self.target
        whole = self.column(filled(move, self.size, self.precision.number(0)))
        return self.target - (whole.T @ self.matrix).T

    def products(self, rows: list[int], columns: list[int]) -> AnyMatrix:
        return self.matrix[rows, columns]

    def moved(self, move: Sparse) -> GramCost:
        return GramCost(self.matrix, self.pulls(move), self.precision)


class RowCost(Cost):
    """G = Zᵀ diag(weights) Z and g = Zᵀ scores, of which neither is formed.

    Z is a `Matrix`, or anything else that has `shape`, `backend`, `Z[:, columns]` and `v @ Z`.
    The weights are a column, or anything else that multiplies a matrix with as many rows.
    """

    def __init__(self, rows: Any, weights: Any, scores: Matrix) -> None:
        self.matrix, self.weights, self.target = rows, weights, scores

    def pulls(self, move: Sparse) -> Matrix:
        products: Matrix = self.scores(move).T @ self.matrix
        return products.T

    def products(self, rows: list[int], columns: list[int]) -> Matrix:
        if rows == columns and isinstance(self.weights, Matrix):
            moments = self.backend.moments([self.matrix[:, rows]], [0.0] * len(rows), self.weights)
            return moments[1:, 1:]
        products: Matrix = (self.weights * self.matrix[:, columns]).T @ self.matrix[:, rows]
        return products.T

    def moved(self, move: Sparse) -> RowCost:
        return RowCost(self.matrix, self.weights, self.scores(move))

    def scores(self, move: Sparse) -> Matrix:
        """After the move."""
        if not move:
            return self.target  # type: ignore[no-any-return]
        change = combined(self.matrix, list(move), self.column(list(move.values())))
        return self.target - self.weights * change  # type: ignore[no-any-return]


def combined(rows: Any, positions: list[int], multiples: Matrix) -> Matrix:
    """Z[:, positions] @ multiples."""
    parts = (block @ multiples[picked, :] for picked, block in blocks(rows, positions))
    total: Matrix = reduce(add, parts)
    return total


def blocks(rows: Any, positions: list[int]) -> Iterator[tuple[slice, Matrix]]:
    """Some columns of Z, a few at a time, each time with their place among the positions."""
    width = max(_BLOCK_ENTRIES // rows.shape[0], 1)
    for start in range(0, len(positions), width):
        picked = slice(start, start + width)
        own = positions[picked]
        is_run = own == list(range(own[0], own[0] + len(own)))  # which needs no copy
        yield picked, rows[:, slice(own[0], own[-1] + 1) if is_run else own]


def filled(entries: Sparse, size: int, zero: Number = 0.0) -> list[Number]:
    values = [zero] * size
    for position, value in entries.items():
        values[position] = value
    return values


def not_zero(values: list[Number]) -> dict[int, Number]:
    return {position: value for position, value in enumerate(values) if value}


def difference(goal: Sparse, origin: Sparse) -> dict[int, Number]:
    """The entries of goal − origin that are not 0."""
    moves = {j: goal.get(j, 0) - origin.get(j, 0) for j in sorted({*goal, *origin})}
    return {j: move for j, move in moves.items() if move}
