"""A penalized likelihood: Newton's method, each step of which is penalized least squares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import AnyMatrix, Number
from purereg.design.moments import Moments
from purereg.solvers.convergence import Convergence, Step
from purereg.solvers.estimate import Estimate
from purereg.solvers.glm import glm_estimate, maximize_all
from purereg.solvers.inverse import invert
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.newton import Unpenalized, maximize
from purereg.solvers.normalization import Normalization, Quadratic
from purereg.solvers.null_model import NullModel, fit_null_model
from purereg.solvers.objective import Objective, Part
from purereg.solvers.penalty import Penalty, minimize, minimize_roughly

# Along a path, a step is the last if it lowers the deviance by less than this share.
_ROUGH_GAIN = 5e-5
# Where a fold holds all of one class, the mean deviance of the rest has no floor but this.
_LEAST_DEVIANCE = 2e-6


class Deviance(Objective):
    candidates = 30

    @cached_property
    def _null(self) -> NullModel:
        return fit_null_model(self.survey, self.survey.family)

    @cached_property
    def _start(self) -> Point:
        likelihood = Likelihood(self.part.stream, self.matrix, self.survey.family)
        return likelihood.at(self._null.coefficients)

    def quadratic(self) -> Quadratic:
        return _Expansion.about(self._start, self.normalization, self.statistics.weight).cost

    def path(self, alphas: list[float]) -> Matrix:
        """Each penalty starts from the last one's solution, which is a step or two away."""
        point, columns = self._start, []
        for alpha in alphas:
            rule = self._rule(alpha, rough=True)
            maximum = maximize(point, rule, _RoughConvergence(self.statistics.weight))
            point = maximum.point
            columns.append(list(map(float, maximum.coefficients)))
        return Matrix.from_columns(columns)

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        family = self.survey.family
        deviances = Likelihood(held_out.stream, self.matrix, family).deviances(coefficients)
        return [deviance / 2 if family.categorical else deviance for deviance in deviances]

    def estimate(self, alpha: float, moments: Moments) -> Estimate:
        rule = self._rule(alpha, rough=False)
        maximum = maximize_all(self.survey, self._start, rule, moments, unbounded_gain=0.0)
        dropped = self.constant_columns()
        estimate = glm_estimate(self.survey, maximum, moments, dropped, self._null, None)
        return estimate._replace(alpha=alpha)

    def _rule(self, alpha: float, rough: bool) -> _Penalized:
        return _Penalized(self.penalty(alpha), self.normalization, self.statistics.weight, rough)


class _Expansion(NamedTuple):
    """The mean loss as a function of a step from a point, on columns centred by its weights."""

    cost: Quadratic
    centres: AnyMatrix  # a column for each output
    cancellation: float  # the most that centring has shrunk a column's square by

    @classmethod
    def about(cls, point: Point, normalization: Normalization, weight: float) -> _Expansion:
        matrix, gram = normalization.matrix, point.hessian(compact=False)
        hessian, precision, intercepts = gram.matrix, gram.precision, matrix.positions([0])
        zero, means = precision.number(0), []
        for output, position in enumerate(intercepts):
            total, *sums = matrix.by_output(hessian.column(position))[output]
            means.append([zero, *(s / total if matrix.design.intercept else zero for s in sums)])
        centres = gram.like(matrix.spread_out(means))

        def centred(derivatives: AnyMatrix) -> AnyMatrix:
            return derivatives - centres @ derivatives[intercepts, :]

        backend, scales = point.likelihood.stream.backend, normalization.scales
        curvature = precision.rounded(centred(centred(hessian).T)).on(backend)
        gradient = precision.rounded(centred(gram.like([point.gradient]))).on(backend)
        pairs = zip(hessian.diagonal(), curvature.diagonal(), scales)
        shrinkage = [float(raw) / left if left > 0 else math.inf for raw, left, s in pairs if s]
        column = Matrix.from_columns([scales])
        normalized = normalization.completed(curvature * (column / weight) * column.T)
        cost = Quadratic(normalized, gradient * (column / weight))
        return cls(cost, centres, max(shrinkage, default=1.0))


class _Penalized(Unpenalized):
    def __init__(
        self, penalty: Penalty, normalization: Normalization, weight: float, rough: bool
    ) -> None:
        self._penalty = penalty
        self._normalization = normalization
        self._weight = weight
        self._rough = rough

    def at(self, coefficients: Sequence[Number]) -> float:
        return 2 * self._weight * self._penalty.at(self._normalized(coefficients))

    def newton_step(self, point: Point) -> Step | None:
        """To the least of the penalty plus the quadratic that has the likelihood's derivatives."""
        if not point.likelihood.family.is_concave and not _is_definite(point, self._normalization):
            return None
        cost, centres, cancellation = _Expansion.about(point, self._normalization, self._weight)
        precision = point.curvatures[0].precision
        if not precision.error * cancellation < 1:
            return None
        origin = self._normalized(point.coefficients).on(cost.gram.backend)
        if self._rough and any(self._penalty.l1):
            whole = Quadratic(cost.gram, cost.target + cost.gram @ origin)
            goal = minimize_roughly(whole, self._penalty, origin, point.deviance / self._weight / 2)
        else:
            goal = minimize(cost, self._penalty, origin)
        way = goal - origin
        gain = (way.T @ (cost.gram @ way))[0, 0] + 2 * self._penalty.ridge.at(way)
        change = [Decimal(d * scale) for d, scale in zip(way.column(), self._normalization.scales)]
        for position, (value, l1) in enumerate(zip(goal.column(), self._penalty.l1)):
            if l1 and not value:  # the lasso's zeros are exact
                change[position] = -Decimal(point.coefficients[position])
        for position, means in zip(self._normalization.matrix.positions([0]), centres.columns()):
            change[position] -= sum(Decimal(mean) * d for mean, d in zip(means, change) if mean)
        return Step(change, gain * self._weight, cancellation)

    def _normalized(self, coefficients: Sequence[Number]) -> Matrix:
        """The slopes on the normalized columns. An intercept's own value does not matter here."""
        values = zip(coefficients, self._normalization.scales)
        return Matrix([float(b) / scale if scale else 0.0 for b, scale in values])


def _is_definite(point: Point, normalization: Normalization) -> bool:
    """Only a Hessian with a negative part can fail to be."""
    if len(point.curvatures) == 1:
        return True
    unused = {slot for slot, used in enumerate(normalization.used) if not used}
    return invert(point.hessian(), unused) is not None


class _RoughConvergence(Convergence):
    def __init__(self, weight: float) -> None:
        super().__init__([], 1, weight, tolerance=math.inf, unbounded_gain=0.0)
        self._least_deviance = _LEAST_DEVIANCE * weight

    def is_reached(self, point: Point, step: Step) -> bool:
        return step.gain < _ROUGH_GAIN * max(point.deviance, self._least_deviance)
