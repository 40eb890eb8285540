"""A penalized likelihood: Newton's method, each step of which is penalized least squares."""

from __future__ import annotations

import math
from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.algebra.precision import Number
from purereg.errors import quoted
from purereg.solvers.convergence import Convergence, Step, Unbounded, column_units
from purereg.solvers.estimate import Estimate
from purereg.solvers.glm import glm_estimate, maximize_all
from purereg.solvers.likelihood import Point
from purereg.solvers.newton import StepRule, maximize
from purereg.solvers.null_model import NullModel, fit_null_model
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.objective import Objective
from purereg.solvers.penalized.parts.part import Part
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.quadratic import Quadratic
from purereg.solvers.penalized.unpenalized import separation
from purereg.solvers.penalized.vectors import Listed, as_column

# Along a path, a step is the last if it lowers the deviance by less than this share.
_ROUGH_GAIN = 5e-5
# Where a fold holds all of one class, the mean deviance of the rest has no floor but this.
_LEAST_DEVIANCE = 2e-6
# Once a penalty changes the deviance by this share, a guess at the next solution saves a step.
_MOVING = 1e-3


class Deviance(Objective):
    candidates = 30

    def __init__(self, part: Part, null: NullModel | None = None) -> None:
        super().__init__(part)
        self._null = null or fit_null_model(self.survey, self.survey.family)
        self._last_path: tuple[list[float], Matrix] | None = None

    def on(self, part: Part) -> Objective:
        """A fold starts from the null model of all rows."""
        return Deviance(part, self._null)

    def path(self, alphas: list[float]) -> Matrix:
        """Each penalty starts near the last one's solution, and so takes a step or two."""
        if self._last_path and self._last_path[0] == alphas:  # validation rows ask for it again
            return self._last_path[1]
        part, point, betas = self.part, self._start, list[Matrix]()
        is_moving = False
        for alpha in alphas:
            rule, before = _Penalized(part, part.penalty, alpha, rough=True), point.deviance
            if is_moving and len(betas) > 1:
                point = _extrapolated(point, betas[-2], betas[-1], rule)
            maximum = maximize(point, rule, _RoughConvergence(part.weight))
            point = maximum.point
            is_moving = abs(before - point.deviance) > _MOVING * before
            betas.append(as_column(maximum.coefficients, part.backend))
        self._last_path = alphas, part.backend.stack(betas)
        return self._last_path[1]

    def losses(self, alphas: list[float], held_out: Part) -> list[float]:
        deviances = held_out.deviances(self.path(alphas))
        return [d / 2 for d in deviances] if self.survey.family.categorical else deviances

    def _free_fit(self) -> tuple[Quadratic, Matrix]:
        quadratic = self.part.expansion(self._free_point, self.part.penalty)
        return quadratic, quadratic.origin

    def _estimate(self, penalty: Penalty, alpha: float, start: Matrix | None) -> Estimate:
        part, point = self.part, self._free_point
        if start is not None:
            point = part.likelihood().at(Listed.of(start))
        rule = _Penalized(part, penalty, alpha, rough=False)
        maximum = maximize_all(self.survey, point, rule, part.moments, unbounded_gain=0.0)
        estimate = glm_estimate(self.survey, maximum, part.moments, {}, self._null, None)
        return estimate._replace(notes=self._notes_on_baseline())

    def _notes_on_baseline(self) -> list[str]:
        if self.matrix.outputs == 1:
            return []
        baseline = quoted(self.survey.family.classes[0])
        return [
            f"The penalty is on each class's coefficients against {baseline}, so another baseline "
            "would give other probabilities."
        ]

    @cached
    def _free_point(self) -> Point:
        """The fit of the unpenalized terms alone. If that is finite, so is every penalized one."""
        part = self.part
        if len(part.problem.free) < 2:
            return self._start
        units = column_units(self.matrix, part.moments)
        convergence = Convergence(units, self.survey.stream.tally.used, part.weight)
        rule = _Penalized(part, part.penalty.infinite(), 0.0, rough=False)
        try:
            maximum = maximize(self._start, rule, convergence)
        except Unbounded as unbounded:
            shares = [abs(float(move)) * unit for move, unit in zip(unbounded.direction, units)]
            raise separation(self.survey, part.problem.free, shares) from None
        return maximum.point.likelihood.at(maximum.coefficients)

    @cached
    def _start(self) -> Point:
        return self.part.likelihood().at(self._null.coefficients)


def _extrapolated(point: Point, earlier: Matrix, later: Matrix, rule: StepRule) -> Point:
    """As far again, where that changes no sign. It is taken if it beats the point."""
    beta = later + (later - earlier)
    trial = point.likelihood.at(Listed.of(beta * (-beta * later).apply("less", 0.0)))
    return min(point, trial, key=lambda p: p.deviance + rule.penalty(p.coefficients))


class _Penalized(StepRule):
    def __init__(self, part: Part, penalty: Penalty, alpha: float, rough: bool) -> None:
        self._part, self._penalty, self._alpha, self._rough = part, penalty, alpha, rough

    def penalty(self, coefficients: Sequence[Number]) -> float:
        beta = as_column(coefficients, self._part.backend)
        return 2 * self._part.weight * self._alpha * self._penalty.at(beta)

    def newton_step(self, point: Point) -> Step:
        """To the least of the penalty plus the quadratic that has the likelihood's derivatives."""
        part, penalty, alpha = self._part, self._penalty, self._alpha
        if point.likelihood.precision.extended:
            return part.precise_step(point, penalty, alpha)
        quadratic = part.expansion(point, penalty)
        origin = quadratic.origin
        if self._rough:
            loss = point.deviance / part.weight / 2
            goal, inflation = quadratic.rough_minimum(alpha, origin, loss)
        else:
            goal, inflation = quadratic.minimum(alpha, origin)
        way = goal - origin
        gain = quadratic.curvature(way) + alpha * penalty.curvature(way)
        return _FloatStep(Listed.of(way), gain * part.weight, inflation)


class _FloatStep(Step):
    def taken_from(self, start: Sequence[Number], share: float = 1.0) -> Sequence[Number]:
        assert isinstance(self.change, Listed)
        way = self.change.column
        return Listed.of(as_column(start, way.backend) + way * share)


class _RoughConvergence(Convergence):
    def __init__(self, weight: float) -> None:
        super().__init__([], 1, weight, tolerance=math.inf, unbounded_gain=0.0)
        self._least_deviance = _LEAST_DEVIANCE * weight

    def is_reached(self, point: Point, step: Step) -> bool:
        return step.gain < _ROUGH_GAIN * max(point.deviance, self._least_deviance)
