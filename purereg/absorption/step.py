"""One step of Newton's method on the slopes and the effects together, by block elimination.

With [e, E] = (DᵀWD)⁻ Dᵀ [s, W Z̃], the columns within the levels are Z̃ − D E. By Frisch, Waugh
and Lovell's theorem the slopes' step Δβ is their fit to the scores, and Δα is e − (A + E) Δβ.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from decimal import Decimal
from functools import partial, reduce
from typing import NamedTuple

from purereg.absorption.likelihood import Position, Sums
from purereg.absorption.system import System
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.precision import Number, Precision, double_of
from purereg.design.absorbed import summed_at
from purereg.design.gram import Gram
from purereg.solvers.convergence import moved
from purereg.solvers.inverse import Inverse, invert

# A solve is right to some 10 digits, so an E that takes this share of the squares gives A 13.
_LAST_SHARE = 1e-6


class Projection(NamedTuple):
    """What is left of some sums once the effects have taken their share."""

    changes: list[Matrix]  # [e, E], by effect
    shares: list[float]  # the sum of squares that they take from the scores and from each column
    gram: Gram
    gradient: list[Number]

    @classmethod
    def of(cls, sums: Sums, system: System, reach: float, tolerance: float) -> Projection:
        """`reach` stands for the scores' sum of squares."""
        dense, precision = sums.moments.dense, sums.moments.precision
        squares = [reach, *map(float, dense.diagonal()[1:])]
        right = sums.right_sides
        changes = system.solve(right, squares, tolerance)
        taken = reduce(Matrix.__add__, (b.T @ a for b, a in zip(right, changes)))
        taken = (taken + taken.T) / 2.0
        number = precision.number
        gram = dense - precision.matrix([list(map(number, c)) for c in taken.columns()])
        gradient = list(map(number, (sums.gradient - taken[:, 0]).column()))
        return cls(
            changes, taken.diagonal(), Gram(gram, list(range(len(dense))), precision), gradient
        )

    def improved(self, position: Position, precise: bool = True) -> Position:
        """With A + E for A."""
        only_columns = Matrix([[0.0] + [1.0] * (len(self.shares) - 1)])
        changes = [change * only_columns for change in self.changes]
        if not position.tables:
            return position._replace(tables=[Double(change, None, True) for change in changes])
        return position._replace(
            tables=list(map(partial(_plus, precise), position.tables, changes))
        )


class Step(NamedTuple):
    projection: Projection
    inverse: Inverse
    slopes: list[Number]  # Δβ
    gain: float  # about how far the deviance will fall

    @classmethod
    def of(cls, projection: Projection, dropped: Collection[int]) -> Step | None:
        """None if the columns are dependent, as far as the sums can tell."""
        gram, gradient = projection.gram, projection.gradient
        if len(dropped) + 1 == gram.size:
            nothing = Matrix.zeros(gram.size, 0)
            inverse = Inverse(nothing, None, Precision.FAST, [0.0] * gram.size, 1.0)
            return cls(projection, inverse, [0.0] * gram.size, projection.shares[0])
        if (found := invert(gram, {0, *dropped})) is None:
            return None
        slopes = found.solve(gradient)
        gain = float(sum(g * d for g, d in zip(gradient, slopes)))
        return cls(projection, found, slopes, gain + projection.shares[0])

    def growth(self, squares: list[float]) -> float:
        """The most that an error of a column's square, of these sizes, grows in the inverse."""
        return max(float(v) * square for v, square in zip(self.inverse.variances, squares))

    @property
    def is_projected(self) -> bool:
        """Whether E is so small that the errors of its own solve do not matter."""
        return self.growth(self.projection.shares) <= _LAST_SHARE

    def taken_from(self, position: Position, share: float, precise: bool) -> Position:
        """A part of the step, and the whole improvement of A."""
        position, backend = (
            self.projection.improved(position, precise),
            self.projection.changes[0].backend,
        )
        slopes = moved(position.slopes, self.slopes, share)
        falls = double_of([[Decimal(a) - b for a, b in zip(position.slopes, slopes)]], precise)
        only_effect = Matrix([[1.0] + [0.0] * (len(slopes) - 1)])
        tables = []
        for table, change in zip(position.tables, self.projection.changes):
            between = _times(table, falls.on(backend))
            moves = _plus(precise, between, change[:, 0] * share)
            tables.append(table.plus(moves.map(lambda part: part * only_effect)))
        return Position(slopes, tables)

    def largest_move(self, system: System) -> float:
        """The most that e moves a linear predictor."""
        changes = [Double(change[:, 0], None, False) for change in self.projection.changes]
        moves = summed_at(changes, system.cells.codes).high
        least, most, _ = moves.backend.column_stats(moves).column()
        return float(max(-least, most)) if math.isfinite(moves.sum()) else math.inf


def _plus(precise: bool, table: Double, change: Matrix) -> Double:
    table = table._replace(precise=True) if precise else Double(table.rounded(), None, False)
    return table.plus(Double(change, None, precise))


def _times(table: Double, factors: Double) -> Double:
    """The product with one column."""
    if not factors.precise:
        return Double(table.high @ factors.high, None, False)
    products = (table.column(j).times(factors.rows([j])) for j in range(table.width))
    return reduce(Double.plus, products)
