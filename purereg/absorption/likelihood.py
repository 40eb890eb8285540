"""The likelihood of η = Z β + D α, and all that a step needs of it, in one pass over the rows.

The pass works with Z̃ = Z − D A, where A is the best fit so far of the columns to the effects. So
its sums are of what is left within the levels, and they do not cancel once A is nearly right.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import neg
from typing import Any, NamedTuple

from purereg.absorption.cells import Cells
from purereg.absorption.level_sums import LevelSums, sums_by_level
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import joined
from purereg.algebra.optional import kernel
from purereg.algebra.precision import AnyMatrix, Number, Precision, double_of
from purereg.design.absorbed import summed_at
from purereg.design.batch import Batch
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.rows import Rows
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.families import Family, Outcomes
from purereg.families.family import RowTerms
from purereg.inference.residuals import least_squares_residuals
from purereg.solvers.likelihood import convex_curvatures, damped_curvatures


class Position(NamedTuple):
    slopes: list[Number]  # β, by slot. The effects stand in for the constant, so that has 0.
    tables: list[Double]  # for each effect: α, and then A, so that a column's number is its slot


class Point(NamedTuple):
    """A position, with the sums there. W are the rows' curvatures, and s their scores."""

    likelihood: Likelihood
    coefficients: Position
    deviance: float  # if it is infinite, there are no sums
    total_curvature: float = 0.0
    # Z̃ᵀWZ̃ by slot. Slot 0 has about the scores' sum of squares, in place of the constant's.
    products: AnyMatrix = None
    precision: Precision = Precision.FAST  # of those
    gradient: Sequence[float] = ()  # Z̃ᵀ s, by slot
    by_level: Sequence[Matrix] = ()  # for each effect, Dᵀ [s, W Z̃]
    cells: Cells | None = None  # DᵀWD, unless it is known already
    is_damped: bool = False  # then the step must be downhill

    @classmethod
    def of_squares(
        cls, likelihood: Likelihood, position: Position, moments: Moments, products: AnyMatrix,
        by_level: Sequence[LevelSums],
    ) -> Point:  # fmt: skip
        """For least squares, where the `products` have the residuals in slot 0."""
        gradient, tables = list(map(float, products.column(0))), [part.total() for part in by_level]
        derivatives = products, moments.precision, gradient, tables
        return cls(likelihood, position, gradient[0], moments.weight, *derivatives)


class Likelihood(NamedTuple):
    stream: Stream
    matrix: ModelMatrix
    family: Family
    counts: Sequence[int]  # of each effect's levels
    precise: bool = False  # whether Z̃ and η are worked out in pairs of floats
    precision: Precision = Precision.FAST  # of the cross-products
    # A response for least squares in place of the family's own likelihood, from the outcomes.
    target: Callable[[Outcomes], Matrix] | None = None
    expected: bool = False  # whether curvatures are the expected ones

    @property
    def is_quadratic(self) -> bool:
        """Then the weights are the user's own at every position."""
        return self.family.least_squares or self.target is not None

    @property
    def is_rough(self) -> bool:
        """Whether a rough solve will do, as the curvatures are going to change anyway."""
        return not (self.is_quadratic or self.expected)

    def at(self, position: Position, damped: bool = False) -> Point:
        if self.is_quadratic:
            return self._of_squares(position)
        sums = self.stream.reduce(partial(_derivatives, *self._sent(position), damped))
        deviance, moments, gradient, by_level, cells = sums
        if not math.isfinite(deviance):
            return Point(self, position, math.inf)
        tables = [part.total() for part in by_level]
        derivatives = moments.dense, moments.precision, gradient.column(), tables, cells
        return Point(self, position, deviance, moments.weight, *derivatives, is_damped=damped)

    def _of_squares(self, position: Position) -> Point:
        moments, by_level = self.stream.reduce(partial(_squares, *self._sent(position)))
        return Point.of_squares(self, position, moments, moments.dense[1:, 1:], by_level)

    def summed(self, position: Position, function: Callable[[Outcomes, Matrix], Any]) -> Any:
        """The sum of any function of a batch's outcomes and linear predictors."""
        # The product is a copy in one piece, which is quicker to look up.
        effects = [table.column(0).map(lambda part: part * 1.0) for table in position.tables]
        sent = self._sent(position._replace(tables=effects))
        return self.stream.reduce(partial(_of_outcomes, *sent, function))

    def partialled(self, position: Position) -> Stream:
        """Rows of Z̃, to which the position's own fit is that with all coefficients at zero."""
        return self.stream.where(partial(_partialled, *self._sent(position)))

    def _sent(self, position: Position) -> tuple[Likelihood, Double, list[Double]]:
        """What a task takes to the rows, wherever they are."""
        tables = [in_precision(table, self.precise) for table in position.tables]
        slopes = double_of([position.slopes], self.precise)
        return self._replace(stream=Stream()), slopes, tables


def in_precision(table: Double, precise: bool) -> Double:
    return table._replace(precise=True) if precise else Double(table.rounded(), None, False)


def _within(likelihood: Likelihood, slopes: Double, tables: list[Double], batch: Batch) -> Matrix:
    """[t − η, Z̃], where t is the response of least squares, and else 0."""
    matrix, backend, codes = likelihood.matrix, batch.backend, batch.sides[Side.ABSORBED]
    rows = matrix.rows(batch, likelihood.precise)
    eta, columns = matrix.linear_predictor(batch, rows, slopes), rows.densified(matrix.columns)
    first = _residuals(likelihood, batch, eta) if likelihood.is_quadratic else eta.map(neg)
    if not likelihood.precise:
        panels, shift = [first.high, *columns.panels], [0.0, *columns.shift]
        highs = [table.high for table in tables]
        within: Matrix = kernel(backend, "within_levels")(panels, shift, codes, highs)
        return within
    whole = joined(backend.stack, [first, *columns.shifted()])
    return whole.plus(summed_at(tables, codes).map(neg)).rounded()


def _residuals(likelihood: Likelihood, batch: Batch, eta: Double) -> Double:
    if likelihood.target is not None:
        batch = batch._replace(
            response=likelihood.target(batch.outcomes(likelihood.family.classes))
        )
    return least_squares_residuals(batch, likelihood.matrix.basis, eta)


def _squares(
    likelihood: Likelihood, slopes: Double, tables: list[Double], batch: Batch
) -> tuple[Moments, tuple[LevelSums, ...]]:
    within = _within(likelihood, slopes, tables, batch)
    weights = batch.outcomes(likelihood.family.classes).shares.weights
    by_level = sums_by_level([within], weights, None, likelihood.counts, batch)
    return Moments.of(_as_rows(likelihood, within), weights), by_level


def _derivatives(
    likelihood: Likelihood, slopes: Double, tables: list[Double], damped: bool, batch: Batch
) -> tuple[Any, ...]:
    within = _within(likelihood, slopes, tables, batch)
    outcomes, rows = batch.outcomes(likelihood.family.classes), _as_rows(likelihood, within[:, 1:])
    deviance, scores, weights = _row_terms(likelihood, outcomes, -within[:, 0], damped)
    if not math.isfinite(deviance):
        return math.inf, None, None, None, None
    gradient, dense = kernel(batch.backend, "derivatives")(rows.panels, rows.shift, scores, weights)
    by_level = sums_by_level(rows.panels, weights, scores, likelihood.counts, batch)
    cells = Cells.of(batch.sides[Side.ABSORBED], likelihood.counts, weights)
    return deviance, Moments.of(rows, weights, dense), gradient, by_level, cells


def _as_rows(likelihood: Likelihood, columns: Matrix) -> Rows:
    shift, precise = [0.0] * columns.shape[1], likelihood.precision.extended
    return Rows(columns.backend, [columns], [None], shift, [], precise)


def _row_terms(likelihood: Likelihood, outcomes: Outcomes, eta: Matrix, damped: bool) -> RowTerms:
    family, terms = likelihood.family, likelihood.family.row_terms(outcomes, eta)
    if damped:
        return terms._replace(curvatures=damped_curvatures(family, outcomes, eta, terms.scores))
    if likelihood.expected:
        return terms._replace(curvatures=family.information(outcomes, eta))
    if not family.is_concave:
        return terms._replace(curvatures=convex_curvatures(family, outcomes, eta))
    return terms


def _of_outcomes(
    likelihood: Likelihood,
    slopes: Double,
    tables: list[Double],
    function: Callable[[Outcomes, Matrix], Any],
    batch: Batch,
) -> Any:
    matrix = likelihood.matrix
    effects = summed_at(tables, batch.sides[Side.ABSORBED])
    eta = matrix.linear_predictor(batch, matrix.rows(batch, likelihood.precise), slopes)
    return function(batch.outcomes(likelihood.family.classes), eta.plus(effects).rounded())


def _partialled(
    likelihood: Likelihood, slopes: Double, tables: list[Double], batch: Batch
) -> Batch:
    within = _within(likelihood, slopes, tables, batch)
    batch = batch._replace(numbers=[within[:, 1:]], factors=[]).without(Side.OFFSET)
    if likelihood.family.least_squares:
        return batch._replace(response=within[:, 0])
    return batch._replace(sides=batch.sides | {Side.OFFSET: -within[:, 0]})
