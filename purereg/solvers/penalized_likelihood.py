"""A penalized likelihood: Newton's method, each step of which is penalized least squares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import Number, Precision
from purereg.algebra.pure.systems import dot
from purereg.design.gram import Gram
from purereg.design.moments import Moments
from purereg.solvers.convergence import Step
from purereg.solvers.inverse import invert
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.likelihood_objective import LikelihoodObjective
from purereg.solvers.newton import Unpenalized
from purereg.solvers.normalization import Normalization, Quadratic
from purereg.solvers.objective import Onset, Part
from purereg.solvers.penalized_sums import SummedObjective
from purereg.solvers.penalty import Penalty, RoughSolver, as_column, minimize

if TYPE_CHECKING:
    from purereg.solvers.penalized_precisely import PreciseScales


class Deviance(SummedObjective, LikelihoodObjective):
    @property
    def moments(self) -> Moments:
        assert self.sums.moments is not None
        return self.sums.moments

    def likelihood(self) -> Likelihood:
        return Likelihood(self.part.stream, self.matrix, self.survey.family)

    def rule(self, alpha: float, rough: bool) -> Unpenalized:
        return _Penalized(self, self.penalty(alpha), self._rough_solver if rough else None)

    def onset(self) -> Onset:
        point = self.unpenalized_point()
        hessian = _convex_hessian(point, self.normalization)
        return self.onset_of(_Expansion.about(point, hessian, self).cost)

    def deviances(self, held_out: Part, coefficients: Matrix) -> list[float]:
        return Likelihood(held_out.stream, self.matrix, self.survey.family).deviances(coefficients)

    @cached_property
    def precise_scales(self) -> PreciseScales:
        from purereg.solvers.penalized_precisely import PreciseScales

        moments = self.survey.moments_of(self.part.stream, Precision.PRECISE)
        assert moments is not None
        gram = Gram.of(moments, self.matrix.columns, compact=False)
        return PreciseScales.of(gram, self.normalization, self.options.standardize)

    @cached_property
    def _rough_solver(self) -> RoughSolver:
        return RoughSolver()


class _Expansion(NamedTuple):
    """The mean loss as a function of a step from a point, on columns centred by its weights."""

    cost: Quadratic
    centres: Matrix  # a column for each output
    cancellation: float  # the most that centring has shrunk a column's square by

    @classmethod
    def about(cls, point: Point, gram: Gram, objective: Deviance) -> _Expansion:
        matrix, normalization, weight = (
            objective.matrix,
            objective.normalization,
            objective.part.weight,
        )
        backend, scales = point.likelihood.stream.backend, normalization.scales
        hessian, intercepts = gram.precision.rounded(gram.matrix).on(backend), matrix.positions([0])
        means = []
        for output, position in enumerate(intercepts):
            total, *sums = matrix.by_output(hessian.column(position))[output]
            means.append([0.0, *(s / total if matrix.design.intercept else 0.0 for s in sums)])
        centres = Matrix.from_columns(matrix.spread_out(means)).on(backend)

        def centred(derivatives: Matrix) -> Matrix:
            return derivatives - centres @ derivatives[intercepts, :]

        curvature = centred(centred(hessian).T)
        gradient = centred(Matrix(point.gradient).on(backend))
        pairs = zip(hessian.diagonal(), curvature.diagonal(), scales)
        shrinkage = [raw / left if left > 0 else math.inf for raw, left, scale in pairs if scale]
        column = Matrix.from_columns([scales])
        normalized = normalization.completed(curvature * (column / weight) * column.T)
        cost = Quadratic(normalized, gradient * (column / weight))
        return cls(cost, centres, max(shrinkage, default=1.0))


class _Penalized(Unpenalized):
    def __init__(self, objective: Deviance, penalty: Penalty, rough: RoughSolver | None) -> None:
        self._objective = objective
        self._penalty = penalty
        self._normalization = objective.normalization
        self._scales = objective.normalization.scales
        self._weight = objective.part.weight
        self._rough = rough

    def at(self, coefficients: Sequence[Number]) -> float:
        return 2 * self._weight * self._penalty.of_values(self._normalized(coefficients))

    def newton_step(self, point: Point) -> Step | None:
        """To the least of the penalty plus the quadratic that has the likelihood's derivatives."""
        hessian = _convex_hessian(point, self._normalization)
        if hessian.precision.extended:
            return self._precise_step(point, hessian)
        cost, centres, cancellation = _Expansion.about(point, hessian, self._objective)
        if not Precision.FAST.error * cancellation < 1:
            return None
        origin = Matrix.from_columns([self._normalized(point.coefficients)]).on(cost.gram.backend)
        if self._rough and any(self._penalty.l1):
            whole = Quadratic(cost.gram, cost.target + cost.gram @ origin)
            remaining = point.deviance / self._weight / 2
            goal, inflation = self._rough.minimize(whole, self._penalty, origin, remaining), 1.0
        else:
            optimum = minimize(cost, self._penalty, origin)
            goal, inflation = as_column(optimum, len(origin)), optimum.inflation
        way = goal - origin
        gain = (way.T @ (cost.gram @ way))[0, 0] + 2 * self._penalty.ridge.at(way)
        change = [Decimal(d * scale) for d, scale in zip(way.column(), self._scales)]
        for position, (value, l1) in enumerate(zip(goal.column(), self._penalty.l1)):
            if l1 and not value:  # the lasso's zeros are exact
                change[position] = -Decimal(point.coefficients[position])
        for position, means in zip(self._normalization.matrix.positions([0]), centres.columns()):
            change[position] -= sum(Decimal(mean) * d for mean, d in zip(means, change) if mean)
        return Step(change, gain * self._weight, max(cancellation, inflation))

    def _precise_step(self, point: Point, hessian: Gram) -> Step:
        from purereg.solvers.penalized_precisely import minimize_precisely

        origin = point.coefficients
        scales, helper = self._objective.precise_scales, point.likelihood.stream.backend
        goal, inflation = minimize_precisely(
            hessian, point.gradient, origin, self._penalty, scales, helper
        )
        change = [value - Decimal(start) for value, start in zip(goal, origin)]
        ridge = self._penalty.ridge.of_values(self._normalized(change))
        gain = float(dot(change, hessian.times(change))) + 2 * self._weight * ridge
        return Step(change, gain, inflation)

    def _normalized(self, coefficients: Sequence[Number]) -> list[float]:
        """The slopes on the normalized columns. An intercept's own value does not matter here."""
        return [float(b) / scale if scale else 0.0 for b, scale in zip(coefficients, self._scales)]


def _convex_hessian(point: Point, normalization: Normalization) -> Gram:
    """One with a negative part may not be positive definite. Its expected value then serves."""
    likelihood = point.likelihood
    if not likelihood.family.is_concave and len(point.curvatures) > 1:
        unused = {slot for slot, used in enumerate(normalization.used) if not used}
        if invert(point.hessian(), unused) is None:
            return likelihood.information(point.coefficients, compact=False)
    return point.hessian(compact=False)
