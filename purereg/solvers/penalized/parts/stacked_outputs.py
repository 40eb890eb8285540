"""Several linear predictors as one: the rows for each output stand below those for the last."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

from purereg.algebra import Matrix
from purereg.families.family import Pattern


def stacked(by_output: Matrix) -> Matrix:
    """The columns, one below the other."""
    return Matrix.vstack([by_output[:, output] for output in range(by_output.shape[1])])


def row_weights(curvatures: Matrix, patterns: Sequence[Pattern]) -> Matrix | StackedWeights:
    return curvatures if len(patterns[0]) == 1 else StackedWeights(curvatures, patterns)


class StackedTable:
    """The block-diagonal matrix that has one table for each output, without being written out."""

    def __init__(self, table: Any, outputs: int) -> None:
        self._table, self._outputs = table, outputs
        self.backend = table.backend
        self.shape = (outputs * table.shape[0], outputs * table.shape[1])

    def __getitem__(self, key: tuple[slice, slice | list[int]]) -> Matrix:
        positions = range(self.shape[1])[key[1]] if isinstance(key[1], slice) else key[1]
        size = self._table.shape[1]
        columns = self._table[:, [position % size for position in positions]]
        masks = ([p // size == output for p in positions] for output in range(self._outputs))
        return Matrix.vstack([columns * Matrix([mask]) for mask in masks])

    def __matmul__(self, other: Matrix) -> Matrix:
        return Matrix.vstack([self._table @ part for part in _split(other, self._outputs)])

    def __rmatmul__(self, other: Matrix) -> Matrix:
        parts = [part.T @ self._table for part in _split(other.T, self._outputs)]
        return other.backend.stack(parts)


class StackedWeights:
    """Each row's matrix of curvatures between the outputs. It multiplies as a column would."""

    def __init__(self, curvatures: Matrix, patterns: Sequence[Pattern]) -> None:
        outputs = range(len(patterns[0]))
        self._by_pair = [
            curvatures @ Matrix([[pattern[a][b] for b in outputs] for pattern in patterns])
            for a in outputs
        ]

    def __mul__(self, other: Matrix) -> Matrix:
        parts = _split(other, len(self._by_pair))
        return Matrix.vstack(
            [reduce(add, (p * row[:, b] for b, p in enumerate(parts))) for row in self._by_pair]
        )

    def diagonal(self) -> Matrix:
        """A column for each output."""
        return self._by_pair[0].backend.stack([row[:, a] for a, row in enumerate(self._by_pair)])

    def sum(self) -> float:
        return float(self.diagonal().sum())


def _split(matrix: Matrix, outputs: int) -> list[Matrix]:
    height = len(matrix) // outputs
    return [matrix[start : start + height, :] for start in range(0, len(matrix), height)]
