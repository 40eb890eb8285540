"""Newton's method, for every family and every penalty, and for absorbed effects.

The loops never look inside the coefficients or a step, so a problem may hold those in its own way.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from purereg.algebra.precision import Number
from purereg.errors import PureregError
from purereg.solvers.convergence import TOLERANCE, Convergence, Step, not_converged
from purereg.solvers.inverse import Inverse, invert
from purereg.solvers.likelihood import Point

# A mean that is e times too large takes about a step to mend, so this allows for any float.
MOST_STEPS = 200
_MOST_HALVINGS = 60
# While a family's own parameter still moves, one step is enough for the coefficients to keep up.
_ROUGH_TURNS = 12
# How far rounding can raise a deviance: relative to itself, and to the terms that cancel in it.
OWN_ROUNDING, _TERMS_ROUNDING = 1e-12, 1e-13


class StepRule:
    """How a step is found, and what is added to the deviance: here Newton's own, and nothing."""

    def __init__(self, dropped: Collection[int]) -> None:
        self.dropped = dropped

    def newton_step(self, point: Point) -> Step | None:
        """H⁻¹g, or None if the Hessian H is singular as far as its precision can tell."""
        inverse = invert(point.hessian(), self.dropped)
        if inverse is None:
            return None
        change = inverse.solve(list(point.gradient))
        gain = sum(g * d for g, d in zip(point.gradient, change))
        return Step(change, float(gain), inverse.inflation, inverse)

    def penalty(self, coefficients: Sequence[Number]) -> float:
        return 0.0


class LongerStep(StepRule):
    """Gets further than Newton's step, by work that costs less than a pass. In floats only."""

    def __init__(self, dropped: Collection[int], units: list[float]) -> None:
        super().__init__(dropped)
        self.units = units

    def newton_step(self, point: Point) -> Step | None:
        step = super().newton_step(point)
        if step is None or step.inverse is None or point.likelihood.precision.extended:
            return step
        if step.largest_share(self.units) < TOLERANCE:
            return step
        return step._replace(change=self.improved(point, step, step.inverse) or step.change)

    def improved(self, point: Point, step: Step, inverse: Inverse) -> list[float] | None:
        """A better change of the coefficients, if there is one."""
        raise NotImplementedError


class Maximum(NamedTuple):
    """The last point at which the derivatives were taken, and the negligible step from there."""

    point: Point
    step: Step
    steps: int

    @property
    def coefficients(self) -> Sequence[Number]:
        return self.step.taken_from(self.point.coefficients)

    @property
    def deviance(self) -> float:
        """After the last step, which is so short that the first order is exact."""
        fall = sum(float(g) * float(d) for g, d in zip(self.point.gradient, self.step.change))
        return max(self.point.deviance - 2 * fall, 0.0)


def maximize_in_turn(point: Point, rule: StepRule, convergence: Convergence) -> Maximum:
    """Fit the coefficients and any parameter of the family's own in turn, until neither moves."""
    steps, rough_turns = 0, _ROUGH_TURNS if point.likelihood.family.has_shape else 0
    for turn in range(MOST_STEPS):
        is_rough = turn < rough_turns
        maximum = maximize(point, rule, convergence.anew(is_rough))
        likelihood, coefficients = maximum.point.likelihood, maximum.coefficients
        steps += maximum.steps
        family = likelihood.family.tuned(partial(likelihood.summed, coefficients))
        if family is likelihood.family:
            if not is_rough:
                return maximum._replace(steps=steps)
            rough_turns = 0
        point = likelihood._replace(family=family).at(coefficients)
    raise not_converged()


def maximize(point: Point, rule: StepRule, convergence: Convergence) -> Maximum:
    """Newton's method: β ← β + H⁻¹g, for the log-likelihood's gradient g and H = −∂²ℓ / ∂β²."""
    if math.isinf(point.deviance):
        raise PureregError(
            "No float can hold the deviance of this model. Rescale the response, the weights or "
            "the offset."
        )
    for count in range(1, MOST_STEPS + 1):
        step = rule.newton_step(point)
        if finer := convergence.finer_likelihood(point, step):  # floats have too few digits
            point = finer.at(point.coefficients)
        elif step and convergence.is_reached(point, step):
            return Maximum(point, step, count)
        else:
            point = line_search(point, step, rule)
    raise not_converged()


def line_search(point: Point, step: Step | None, rule: StepRule) -> Point:
    """Take the whole step, unless it raises the deviance. Then damp it, and halve it as needed."""
    likelihood, start = point.likelihood, point.coefficients
    highest = (point.deviance + rule.penalty(start)) * (1 + OWN_ROUNDING)
    highest += _TERMS_ROUNDING * point.total_curvature  # which is about the size of those terms

    def tried(step: Step, share: float) -> Point | None:
        trial = likelihood.at(step.taken_from(start, share))
        return trial if trial.deviance + rule.penalty(trial.coefficients) <= highest else None

    if step and math.isfinite(step.gain) and (trial := tried(step, 1.0)):
        return trial
    # With more curvature for the rows that are far off, the step is shorter and always downhill.
    damped = rule.newton_step(likelihood.at(start, damped=True))
    if damped is None:
        raise not_converged()
    for halvings in range(_MOST_HALVINGS):
        if trial := tried(damped, 0.5**halvings):
            return trial
    raise not_converged()
