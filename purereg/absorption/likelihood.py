"""The likelihood of η = Z β + D α, and all that a step needs of it, in one pass over the rows.

The pass works with Z̃ = Z − D A, where A is the best fit so far of the columns to the effects. So
its sums are of what is left within the levels, and they do not cancel once A is nearly right.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from purereg.absorption.cells import Cells
from purereg.absorption.system import System
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import joined
from purereg.algebra.optional import kernel
from purereg.algebra.precision import Number, Precision, double_of
from purereg.algebra.sparse import sums_by
from purereg.design.absorbed import summed_at
from purereg.design.batch import Batch
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.rows import Rows
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.families import Family, Outcomes
from purereg.inference.residuals import least_squares_residuals


class Position(NamedTuple):
    slopes: list[Number]  # β, by slot. The effects stand in for the constant, so that has 0.
    # For each effect: α, and then A, so that a column's number is its slot. Empty while all are 0.
    tables: list[Double]


class Sums(NamedTuple):
    deviance: float
    moments: Moments  # of [1, Z̃], weighted by the rows' curvatures W
    gradient: Matrix  # [1, Z̃]ᵀ s, for the rows' scores s
    by_level: tuple[Matrix, ...]  # for each effect, Dᵀ [s, W Z̃], and beside the cells also DᵀW 1
    cells: Cells | None  # DᵀWD, unless it is known already

    @property
    def right_sides(self) -> list[Matrix]:
        return [sums[:, : len(self.gradient)] for sums in self.by_level]

    def system(self, poorly_connected: bool = False) -> System:
        assert self.cells is not None
        return System(self.cells, [sums[:, -1] for sums in self.by_level], poorly_connected)


class Within(NamedTuple):
    """A batch at some position."""

    batch: Batch
    columns: Matrix  # Z̃
    eta: Double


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

    def at(self, position: Position, with_cells: bool = True) -> Sums:
        return Sums(*self.stream.reduce(partial(_sums, *self._sent(position), with_cells)))

    def summed(self, position: Position, function: Callable[[Outcomes, Matrix], Any]) -> Any:
        """The sum of any function of a batch's outcomes and linear predictors."""
        return self.stream.reduce(partial(_of_outcomes, *self._sent(position), function))

    def partialled(self, position: Position) -> Stream:
        """Rows of Z̃, to which the position's own fit is that with all coefficients at zero."""
        return self.stream.where(partial(_partialled, *self._sent(position)))

    def _sent(self, position: Position) -> tuple[Likelihood, Double, list[Double]]:
        """What a task takes to the rows, wherever they are."""
        tables = [
            table._replace(precise=True) if self.precise else Double(table.rounded(), None, False)
            for table in position.tables
        ]
        slopes = double_of([position.slopes], self.precise)
        return self._replace(stream=Stream()), slopes, tables


def _within(likelihood: Likelihood, slopes: Double, tables: list[Double], batch: Batch) -> Within:
    matrix, backend = likelihood.matrix, batch.backend
    rows = matrix.rows(batch, likelihood.precise)
    eta, columns = matrix.linear_predictor(batch, rows, slopes), rows.densified(matrix.columns)
    nothing = Double(batch.numbers[0][:, :0], None, likelihood.precise)
    within = joined(backend.stack, columns.shifted() or [nothing])
    if tables:
        fitted = summed_at(tables, batch.sides[Side.ABSORBED])
        eta = eta.plus(fitted.column(0))
        for part in fitted.parts:
            within = within.minus(part[:, 1:])
    return Within(batch, within.rounded(), eta)


def _sums(
    likelihood: Likelihood, slopes: Double, tables: list[Double], with_cells: bool, batch: Batch
) -> tuple[Any, ...]:
    within, backend = _within(likelihood, slopes, tables, batch), batch.backend
    deviance, scores, weights = _row_terms(likelihood, within)
    if not math.isfinite(deviance):
        return math.inf, None, None, None, None
    columns, codes = within.columns, batch.sides[Side.ABSORBED]
    shift = [0.0] * columns.shape[1]
    rows = Rows(backend, [columns], [None], shift, [], likelihood.precision.extended)
    gradient = kernel(backend, "transposed_linear")([columns], shift, scores)
    terms = [scores, columns if weights is None else columns * weights]
    if with_cells:
        terms.append(weights if weights is not None else scores * 0.0 + 1.0)
    by_level = (sums_by(own, count, terms)[:, 1:] for own, count in zip(codes, likelihood.counts))
    cells = Cells.of(codes, likelihood.counts, terms[-1]) if with_cells else None
    return deviance, Moments.of(rows, weights), gradient, tuple(by_level), cells


def _row_terms(likelihood: Likelihood, within: Within) -> tuple[float, Matrix, Matrix | None]:
    """The deviance, the scores and the curvatures."""
    family, outcomes = likelihood.family, within.batch.outcomes(likelihood.family.classes)
    if likelihood.is_quadratic:
        residuals, shares = _residuals(likelihood, within), outcomes.shares
        scores = shares.weighted(residuals)
        return float((scores * residuals).sum()), scores, shares.weights
    eta = within.eta.rounded()
    deviance, scores, curvatures = family.row_terms(outcomes, eta)
    if likelihood.expected or not family.is_concave:
        curvatures = family.information(outcomes, eta)
    return deviance, scores, curvatures


def _residuals(likelihood: Likelihood, within: Within) -> Matrix:
    batch = within.batch
    if likelihood.target is not None:
        batch = batch._replace(
            response=likelihood.target(batch.outcomes(likelihood.family.classes))
        )
    return least_squares_residuals(batch, likelihood.matrix.basis, within.eta).rounded()


def _of_outcomes(
    likelihood: Likelihood,
    slopes: Double,
    tables: list[Double],
    function: Callable[[Outcomes, Matrix], Any],
    batch: Batch,
) -> Any:
    matrix = likelihood.matrix
    effects = summed_at([table.column(0) for table in tables], batch.sides[Side.ABSORBED])
    eta = matrix.linear_predictor(batch, matrix.rows(batch, likelihood.precise), slopes)
    return function(batch.outcomes(likelihood.family.classes), eta.plus(effects).rounded())


def _partialled(
    likelihood: Likelihood, slopes: Double, tables: list[Double], batch: Batch
) -> Batch:
    within = _within(likelihood, slopes, tables, batch)
    batch = batch._replace(numbers=[within.columns], factors=[]).without(Side.OFFSET)
    if likelihood.family.least_squares:
        return batch._replace(response=_residuals(likelihood, within))
    return batch._replace(sides=batch.sides | {Side.OFFSET: within.eta.rounded()})
