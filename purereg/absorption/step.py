"""One step of Newton's method on the slopes and the effects together, by block elimination.

With [e, E] = (DᵀWD)⁻ Dᵀ [s, W Z̃], the columns within the levels are Z̃ − D E. By Frisch, Waugh
and Lovell's theorem the slopes' step Δβ is their fit to the scores, and Δα is e − (A + E) Δβ.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from purereg.absorption.cells import Cells
from purereg.absorption.likelihood import Likelihood, Point, Position, in_precision
from purereg.absorption.system import System, by_size
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.precision import Number, Precision, double_of
from purereg.design.absorbed import summed_at
from purereg.design.gram import Gram
from purereg.design.stream import Largest
from purereg.solvers.convergence import largest_share, moved
from purereg.solvers.inverse import Inverse, invert

# An E that takes at most this share of the columns' squares leaves A with 11 digits or more. A
# rough solve is right only to about the size of its own solution.
_LAST_SHARE, _LAST_ROUGH_SHARE = 1e-6, 1e-11
# Beyond this move of a linear predictor, its curvature says nothing of where it ends up.
_REACH = 4.0
# A level is not alone if the other effects move this share as far, or if it would fall by nearly 1.
_MOST_BESIDE, _MOST_BENT_FALL = 0.5, 0.95


class Projection(NamedTuple):
    """What is left of a point's sums once the effects have taken their share."""

    likelihood: Likelihood
    changes: list[Matrix]  # [e, E], by effect
    shares: list[float]  # the sum of squares that they take from the scores and from each column
    gram: Gram
    gradient: list[Number]

    @classmethod
    def of(cls, point: Point, system: System) -> Projection:
        products, precision = point.products, point.precision
        squares = list(map(float, products.diagonal()))
        changes, taken = system.solve(point.by_level, squares, point.likelihood.is_rough)
        left = products - precision.matrix(
            [list(map(precision.number, c)) for c in taken.columns()]
        )
        gradient = [precision.number(g - t) for g, t in zip(point.gradient, taken.column())]
        gram = Gram(left, list(range(len(left))), precision)
        return cls(point.likelihood, changes, taken.diagonal(), gram, gradient)

    def improved(self, position: Position, share: float = 0.0) -> Position:
        """With A + E for A, and a share of e added to α."""
        shares = Matrix([[share] + [1.0] * (len(self.shares) - 1)])
        changes = self.changes if share == 1 else [change * shares for change in self.changes]
        return position._replace(tables=list(map(self._plus, position.tables, changes)))

    def _plus(self, table: Double, change: Matrix) -> Double:
        precise = self.likelihood.precise
        return in_precision(table, precise).plus(Double(change, None, precise))


class Step(NamedTuple):
    projection: Projection
    inverse: Inverse
    change: list[Number]  # Δβ
    gain: float  # about how far the deviance will fall
    trusted: float = 1.0  # the share of it that is taken at most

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
        change = found.solve(gradient)
        gain = float(sum(g * d for g, d in zip(gradient, change)))
        return cls(projection, found, change, gain + projection.shares[0])

    @property
    def inflation(self) -> float:
        return self.inverse.inflation

    def growth(self, squares: list[float]) -> float:
        """The most that an error of a column's square, of these sizes, grows in the inverse."""
        return max(float(v) * square for v, square in zip(self.inverse.variances, squares))

    @property
    def is_projected(self) -> bool:
        """Whether E is so small that the errors of its own solve do not matter."""
        last = _LAST_ROUGH_SHARE if self.projection.likelihood.is_rough else _LAST_SHARE
        return self.growth(self.projection.shares) <= last

    def largest_share(self, units: Sequence[float]) -> float:
        """The most that one term's change, or one effect's, moves a linear predictor."""
        return max(largest_share(self.change, units), *map(_largest, self._effects))

    def bent(self) -> Step:
        """For Poisson's likelihood, whose exact move for a lone level is log(1 + e) in place of e.

        The levels of the largest effect are as good as alone where the others move much less.
        """
        changes, effects = list(self.projection.changes), self._effects
        largest, *others = by_size(list(map(len, changes)))
        moves, rest = effects[largest], sum(_largest(effects[other]) for other in others)
        if rest > _MOST_BESIDE * _largest(moves) or Largest.of(-moves) >= _MOST_BENT_FALL:
            return self
        changes[largest] += (moves.apply("log1p") - moves) * _first_of(len(self.change))
        return self._replace(projection=self.projection._replace(changes=changes))

    def within_reach(self, cells: Cells) -> Step:
        """Shortened, if e moves a linear predictor too far. Its parts may cancel in every row."""
        if sum(map(_largest, self._effects)) <= _REACH:
            return self
        moves = summed_at([Double(e, None, False) for e in self._effects], cells.codes)
        return self._replace(trusted=_REACH / max(_largest(moves.high), _REACH))

    @property
    def _effects(self) -> list[Matrix]:
        return [change[:, 0] for change in self.projection.changes]

    def taken_from(self, start: Position, share: float = 1.0) -> Position:
        """A part of the step, and the whole improvement of A."""
        share *= self.trusted
        slopes, precise = (
            moved(start.slopes, self.change, share),
            self.projection.likelihood.precise,
        )
        falls = double_of([[Decimal(a) - b for a, b in zip(start.slopes, slopes)]], precise)
        only_effect = _first_of(len(slopes))
        tables = [
            table.plus(_times(table, falls).map(lambda part: part * only_effect))
            for table in self.projection.improved(start, share).tables
        ]
        return Position(slopes, tables)


def _first_of(size: int) -> Matrix:
    return Matrix([[1.0] + [0.0] * (size - 1)])


def _largest(column: Matrix) -> float:
    least, most, _ = column.backend.column_stats(column).column()
    return float(max(-least, most))


def _times(table: Double, factors: Double) -> Double:
    """The product with one column."""
    if not factors.precise:
        return Double(table.high @ factors.high, None, False)
    factors = factors.on(table.high.backend)
    products = (table.column(j).times(factors.rows([j])) for j in range(table.width))
    return reduce(Double.plus, products)
