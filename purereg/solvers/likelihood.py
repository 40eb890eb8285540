"""The log-likelihood ℓ of a model and its derivatives, each as one pass over the rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.optional import kernel
from purereg.algebra.precision import Number, Precision
from purereg.design.batch import Batch
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.rows import Rows
from purereg.design.stream import Largest, Stream
from purereg.families import Family, Outcomes

# Under damping, a row pulls its linear predictor no further than back to zero and this far beyond.
_REACH = 4.0
# A linear predictor this large is allowed twice the rounding of a small one, and so on.
_FAR = 100.0
# The share of its expected curvature that a row keeps where the likelihood is not concave.
_LEAST_CURVATURE = 0.1


class Point(NamedTuple):
    """Some coefficients, with the likelihood's value and derivatives there."""

    likelihood: Likelihood
    coefficients: Sequence[Number]
    deviance: float  # −2ℓ, up to a constant
    gradient: Sequence[Number]  # of ℓ: Zᵀ scores, summed as such
    curvatures: Sequence[Moments]  # Zᵀ diag(curvature) Z, for each of the family's patterns

    def hessian(self, compact: bool = True) -> Gram:
        """H = −∂²ℓ / ∂β²."""
        return self.likelihood.gram(self.curvatures, compact)

    @property
    def total_curvature(self) -> float:
        return sum(moments.weight for moments in self.curvatures)


class _Evaluated(NamedTuple):
    """One batch under some coefficients."""

    family: Family
    matrix: ModelMatrix
    rows: Rows
    outcomes: Outcomes
    eta: Matrix


class Likelihood(NamedTuple):
    stream: Stream
    matrix: ModelMatrix
    family: Family
    precision: Precision = Precision.FAST

    def at(self, coefficients: Sequence[Number], damped: bool = False) -> Point:
        """Damping takes the expected curvatures, and raises those of rows far on the wrong side."""
        deviance, gradient, curvatures = self._sum(partial(_derivatives, damped), coefficients)
        if not math.isfinite(deviance):
            return Point(self, coefficients, math.inf, [], [])
        return Point(self, coefficients, deviance, list(gradient), curvatures)

    def gradient(self, coefficients: Sequence[Number]) -> tuple[float, list[Number]]:
        """The deviance, and the gradient of ℓ."""
        deviance, gradient = self._sum(_gradient, coefficients)
        return deviance, list(gradient)

    def information(self, coefficients: Sequence[Number], compact: bool = True) -> Gram:
        """The expected value of the Hessian."""
        return self.gram(self._sum(_information, coefficients), compact)

    def convex_hessian(self, coefficients: Sequence[Number], compact: bool = True) -> Gram:
        """In place of one that is not positive definite."""
        return self.gram(self._sum(_convex_hessian, coefficients), compact)

    def summed(
        self, coefficients: Sequence[Number], function: Callable[[Outcomes, Matrix], Any]
    ) -> Any:
        """The sum of any function of a batch's outcomes and linear predictors."""
        return self._sum(partial(_of_outcomes, function), coefficients)

    def deviances(self, candidates: Matrix) -> list[float]:
        """The deviance at each column of coefficients."""
        matrix = self.matrix
        factors = Matrix.from_columns(
            [f for c in candidates.columns() for f in matrix.by_output(c)]
        )
        return list(self.stream.reduce(partial(_deviances, self.family, matrix, factors)))

    def largest_move(self, coefficients: Sequence[Number], change: Sequence[Number]) -> float:
        """The most that a change of the coefficients moves any row's linear predictor."""
        factors = self.matrix.factors(change, self.precision.extended)
        return float(self._sum(partial(_largest_move, factors), coefficients))

    def gram(self, curvatures: Sequence[Moments], compact: bool = True) -> Gram:
        return Gram.of_outputs(curvatures, self.family.patterns, self.matrix.columns, compact)

    def _sum(self, task: Callable[[_Evaluated], Any], coefficients: Sequence[Number]) -> Any:
        factors = self.matrix.factors(coefficients, self.precision.extended)
        evaluate = partial(_evaluate, self.family, self.matrix, self.precision, factors, task)
        return self.stream.reduce(evaluate)


def damped_curvatures(family: Family, outcomes: Outcomes, eta: Matrix, scores: Matrix) -> Matrix:
    return family.information(outcomes, eta) + (abs(scores) / (abs(eta) + _REACH)).row_sums()


def convex_curvatures(family: Family, outcomes: Outcomes, eta: Matrix) -> Matrix:
    """Each row's own, raised where it is near 0 or below. A step by these never goes too far."""
    signs = Matrix([pattern[0][0] for pattern in family.patterns])
    least = family.information(outcomes, eta) * _LEAST_CURVATURE
    excess = family.row_terms(outcomes, eta).curvatures @ signs - least
    return least + (excess + abs(excess)) / 2.0


def _evaluate(
    family: Family,
    matrix: ModelMatrix,
    precision: Precision,
    factors: Double,
    task: Callable[[_Evaluated], Any],
    batch: Batch,
) -> Any:
    batch, rows = matrix.rows_in(precision, batch)
    eta = matrix.linear_predictor(batch, rows, factors).rounded()
    return task(_Evaluated(family, matrix, rows, batch.outcomes(family.classes), eta))


def _derivatives(damped: bool, batch: _Evaluated) -> tuple[Any, ...]:
    deviance, scores, curvatures = batch.family.row_terms(batch.outcomes, batch.eta)
    if not math.isfinite(deviance):
        return math.inf, None, None
    if damped:
        curvatures = damped_curvatures(batch.family, batch.outcomes, batch.eta, scores)
    rows = batch.rows
    if rows.precise:
        return deviance, _summed_scores(batch, scores), _weighted_moments(rows, curvatures)
    both = kernel(rows.backend, "derivatives")  # which may read the rows only once
    gradients, hessians = both(rows.panels, rows.shift, scores, curvatures)
    size = len(hessians)
    blocks = (hessians[:, first : first + size] for first in range(0, hessians.shape[1], size))
    moments = [Moments.of(rows, curvatures[:, j], block) for j, block in enumerate(blocks)]
    return deviance, _summed_scores(batch, scores, gradients), tuple(moments)


def _gradient(batch: _Evaluated) -> tuple[float, tuple[Number, ...]]:
    deviance, scores, _ = batch.family.row_terms(batch.outcomes, batch.eta)
    return deviance, _summed_scores(batch, scores)


def _information(batch: _Evaluated) -> tuple[Moments, ...]:
    return _weighted_moments(batch.rows, batch.family.information(batch.outcomes, batch.eta))


def _convex_hessian(batch: _Evaluated) -> tuple[Moments, ...]:
    return _weighted_moments(batch.rows, convex_curvatures(batch.family, batch.outcomes, batch.eta))


def _summed_scores(
    batch: _Evaluated, scores: Matrix, dense: Matrix | None = None
) -> tuple[Number, ...]:
    by_output = batch.rows.transposed_times(batch.matrix.columns, scores, dense)
    return tuple([total for sums in by_output for total in sums])


def _weighted_moments(rows: Rows, weights: Matrix) -> tuple[Moments, ...]:
    return tuple([Moments.of(rows, weights[:, j]) for j in range(weights.shape[1])])


def _of_outcomes(function: Callable[[Outcomes, Matrix], Any], batch: _Evaluated) -> Any:
    return function(batch.outcomes, batch.eta)


def _largest_move(change: Double, batch: _Evaluated) -> Largest:
    moves = batch.rows.times(batch.matrix.columns, change).rounded()
    return Largest.of(abs(moves) / (1.0 + abs(batch.eta) / _FAR))


def _deviances(
    family: Family, matrix: ModelMatrix, factors: Matrix, batch: Batch
) -> tuple[float, ...]:
    etas = matrix.linear_predictor(batch, matrix.rows(batch), Double(factors, None, False)).high
    outcomes, width = batch.outcomes(family.classes), matrix.outputs
    candidates = (etas[:, start : start + width] for start in range(0, etas.shape[1], width))
    return tuple([family.deviance(outcomes, eta) for eta in candidates])
