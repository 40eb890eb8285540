"""Half the mean deviance plus a penalty, minimized by Newton's method."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

from purereg.algebra import Matrix
from purereg.design.moments import Moments
from purereg.errors import Separation, option, quoted
from purereg.solvers.convergence import UNBOUNDED_GAIN, Convergence, Step, Unbounded, column_units
from purereg.solvers.estimate import Estimate, Relation
from purereg.solvers.glm import glm_estimate, maximize_all
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.newton import Unpenalized, maximize
from purereg.solvers.null_model import NullModel, fit_null_model
from purereg.solvers.objective import Objective, Part

# Along a path, a step is the last if it lowers the deviance by less than this share.
_ROUGH_GAIN = 5e-5
# Where a fold holds all of one class, the mean deviance of the rest has no floor but this.
_LEAST_DEVIANCE = 2e-6


class LikelihoodObjective(Objective):
    """A subclass says how the likelihood's derivatives are taken, and a step found from them."""

    candidates = 30

    @property
    def moments(self) -> Moments:
        raise NotImplementedError

    def dropped_columns(self) -> Mapping[int, Relation]:
        raise NotImplementedError

    def likelihood(self) -> Likelihood:
        raise NotImplementedError

    def rule(self, alpha: float, rough: bool) -> Unpenalized:
        raise NotImplementedError

    def deviances(self, held_out: Part, coefficients: Matrix) -> list[float]:
        raise NotImplementedError

    def unpenalized_point(self) -> Point:
        """The fit of the unpenalized terms alone. If that is finite, so is every penalized one."""
        if len(self.free) < 2:
            return self._start
        units, rows = column_units(self.matrix, self.moments), self.survey.stream.tally.used
        convergence = Convergence(units, rows, self.part.weight, unbounded_gain=UNBOUNDED_GAIN)
        try:
            maximum = maximize(self._start, self.rule(math.inf, rough=False), convergence)
        except Unbounded:
            raise Separation(
                "The unpenalized terms separate the outcomes, so their coefficients have no finite "
                f"value. Name fewer terms in {option('unpenalized')}."
            ) from None
        return maximum.point.likelihood.at(maximum.coefficients)

    def path(self, alphas: list[float]) -> Matrix:
        """Each penalty starts from the last one's solution, which is a step or two away."""
        point, columns = self._start, []
        for alpha in alphas:
            rule = self.rule(alpha, rough=True)
            maximum = maximize(point, rule, _RoughConvergence(self.part.weight))
            point = maximum.point
            columns.append([float(b) if b else 0.0 for b in maximum.coefficients])
        return Matrix.from_columns(columns).on(self.part.stream.backend)

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        deviances = self.deviances(held_out, coefficients)
        return [d / 2 for d in deviances] if self.survey.family.categorical else deviances

    def estimate(self, alpha: float, guess: Sequence[float] | None = None) -> Estimate:
        point = self.unpenalized_point() if guess is None else self.likelihood().at(list(guess))
        rule, moments = self.rule(alpha, rough=False), self.moments
        maximum = maximize_all(self.survey, point, rule, moments, unbounded_gain=0.0)
        dropped = dict(self.dropped_columns())
        estimate = glm_estimate(self.survey, maximum, moments, dropped, self._null, None)
        return estimate._replace(alpha=alpha, notes=self._notes_on_baseline())

    def _notes_on_baseline(self) -> list[str]:
        if self.matrix.outputs == 1:
            return []
        baseline = quoted(self.survey.family.classes[0])
        return [
            f"The penalty is on each class's coefficients against {baseline}, so another baseline "
            "would give other probabilities."
        ]

    @cached_property
    def _null(self) -> NullModel:
        return fit_null_model(self.survey, self.survey.family)

    @cached_property
    def _start(self) -> Point:
        return self.likelihood().at(self._null.coefficients)


class _RoughConvergence(Convergence):
    def __init__(self, weight: float) -> None:
        super().__init__([], 1, weight, tolerance=math.inf, unbounded_gain=0.0)
        self._least_deviance = _LEAST_DEVIANCE * weight

    def is_reached(self, point: Point, step: Step) -> bool:
        return step.gain < _ROUGH_GAIN * max(point.deviance, self._least_deviance)
