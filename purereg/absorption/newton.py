"""Newton's method with absorbed effects. For least squares, its second step refines the first."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.absorption.likelihood import Likelihood, Position, Sums
from purereg.absorption.step import Projection, Step
from purereg.absorption.system import TIGHTEST, System
from purereg.algebra import precision as tiers
from purereg.algebra.precision import Precision
from purereg.errors import PureregError, Separation
from purereg.solvers.convergence import TOLERANCE
from purereg.solvers.newton import MOST_STEPS

# Past this ratio of a column's square to what is left of it, floats leave it under 12 digits.
MOST_CANCELLATION = 1e8
# The columns are rounded to floats, which past this inflation moves a slope in its 10th digit.
_MOST_INFLATION = (tiers.TOLERANCE / Precision.FAST.error) ** 2
# A step of least squares is right to 10 digits, so one that gains this share needs no other.
_LAST_GAIN = 1e-8
# Residuals whose squares are below this share of the terms' are rounding, even in pairs of floats.
NO_RESIDUALS = 1e-50
# No level of any weight may still move by more than this, as standard errors are taken before.
_LAST_MOVE = 1e-6
# The first steps need the effects only to this share. As each step is about the square of the one
# before, a later one needs them to the fourth power of the last.
_LOOSEST = 1e-4
# Beyond this move of a linear predictor, its curvature says nothing of where it ends up.
_REACH = 4.0
_MOST_HALVINGS, _DEVIANCE_ROUNDING = 40, 1e-12
# So many steps that move some row this far, for this share of a row's weight in gain, run away.
_RUNAWAY_MOVE, _RUNAWAY_GAIN, _RUNAWAY_STEPS = 0.02, 1e-8, 3


class Maximum(NamedTuple):
    position: Position
    deviance: float
    step: Step  # the negligible last one


class Newton:
    """Holds the likelihood, which takes on more digits as they are found to be needed."""

    def __init__(self, likelihood: Likelihood, system: System, first: Sums) -> None:
        """The system and the sums are under the user's weights, and at a position of zeros."""
        self.likelihood = likelihood
        self.dropped: set[int] = set()
        self.steps = 0
        self.squares = [first.deviance, *map(float, first.moments.dense.diagonal()[1:])]
        self.within_squares = self.squares  # of the columns within the levels, once known
        self._system = system
        self.weight = first.moments.weight

    def sums_at(self, position: Position) -> Sums:
        return self.likelihood.at(position, with_cells=not self.likelihood.is_quadratic)

    def projection(self, sums: Sums, tolerance: float = TIGHTEST) -> Projection:
        if math.isinf(sums.deviance):
            raise PureregError(
                "No float can hold the deviance of this model. Rescale the response, the weights "
                "or the offset."
            )
        if self.likelihood.is_quadratic:
            return Projection.of(sums, self._system, sums.deviance, tolerance)
        self._system = sums.system(self._system.poorly_connected)
        return Projection.of(sums, self._system, sums.moments.weight, tolerance)

    def magnitude(self, position: Position) -> float:
        """Σ |βⱼ zⱼ|² + |y|², which the rounding of residuals is relative to."""
        terms = (float(b) ** 2 * square for b, square in zip(position.slopes, self.squares))
        return self.squares[0] + sum(terms)

    def least_squares(self, position: Position) -> Maximum:
        for _ in range(MOST_STEPS):
            sums = self.sums_at(position)
            projection = self.projection(sums)
            step, magnitude = Step.of(projection, self.dropped), self.magnitude(position)
            if self._takes_more_digits(step, sums, magnitude) or step is None:
                position = projection.improved(position)
                continue
            position = step.taken_from(position, 1.0, self.likelihood.precise)
            if step.is_projected and sums.deviance <= NO_RESIDUALS * magnitude:
                return Maximum(position, 0.0, step)
            if step.is_projected and step.gain <= _LAST_GAIN * sums.deviance:
                return Maximum(position, sums.deviance - step.gain, step)
        raise _too_dependent()

    def maximize(self, position: Position) -> Maximum:
        sums, tolerance, runaways = self.sums_at(position), _LOOSEST, 0
        row_weight = min(self.weight, sums.moments.weight if sums.moments else 0.0)
        row_weight /= self.likelihood.stream.tally.used
        for _ in range(MOST_STEPS):
            self.steps += 1
            step = Step.of(self.projection(sums, tolerance), self.dropped)
            if step is None or tolerance == TIGHTEST:
                tolerance = TIGHTEST
                if self._takes_more_digits(step, sums, 0.0) or step is None:
                    sums = self.sums_at(position)
                    continue
            mean_move = math.sqrt(abs(step.gain) / sums.moments.weight)
            move = max(step.largest_move(self._system), self._slopes_move(step))
            if tolerance == TIGHTEST and mean_move < TOLERANCE and move < _LAST_MOVE:
                position = step.taken_from(position, 1.0, self.likelihood.precise)
                if step.is_projected:
                    return Maximum(position, max(sums.deviance, 0.0), step)
                sums = self.sums_at(position)
                continue
            is_runaway = move > _RUNAWAY_MOVE and step.gain < _RUNAWAY_GAIN * row_weight
            runaways = runaways + 1 if is_runaway else 0
            if runaways == _RUNAWAY_STEPS:
                raise _separated()
            tolerance = max(min(tolerance, min(mean_move, 1.0) ** 4), TIGHTEST)
            position, sums = self._line_search(position, sums, step, _REACH / max(move, _REACH))
        raise _separated()

    def information(self, position: Position) -> tuple[Position, Step]:
        """The columns within the levels under the expected curvatures, on which errors rest."""
        self.likelihood = self.likelihood._replace(expected=True)
        for _ in range(MOST_STEPS):
            sums = self.sums_at(position)
            projection = self.projection(sums)
            step, position = Step.of(projection, self.dropped), projection.improved(position)
            if not self._takes_more_digits(step, sums, 0.0) and step and step.is_projected:
                return position, step
        raise _too_dependent()

    def _line_search(
        self, position: Position, sums: Sums, step: Step, share: float
    ) -> tuple[Position, Sums]:
        highest = sums.deviance + _DEVIANCE_ROUNDING * (sums.deviance + sums.moments.weight)
        for halvings in range(_MOST_HALVINGS):
            trial = step.taken_from(position, share * 0.5**halvings, self.likelihood.precise)
            if (found := self.sums_at(trial)).deviance <= highest:
                return trial, found
        raise _separated()

    def _slopes_move(self, step: Step) -> float:
        """About how far the slopes move a linear predictor, however little curvature it has."""
        sizes = (math.sqrt(max(square, 0.0) / self.weight) for square in self.within_squares)
        return max(abs(float(change)) * size for change, size in zip(step.slopes, sizes))

    def _takes_more_digits(self, step: Step | None, sums: Sums, magnitude: float) -> bool:
        """Give the likelihood those that the step has lacked. `magnitude` is of the residuals."""
        old = self.likelihood
        curvature = sums.moments.weight / self.weight
        cancels = step is None or step.growth(self.squares) * curvature > MOST_CANCELLATION
        cancels = cancels or magnitude > MOST_CANCELLATION * sums.deviance
        new = old._replace(precise=old.precise or cancels)
        is_exact = sums.deviance < NO_RESIDUALS * magnitude
        if step is None or is_exact or not old.precision.withstands(step.inverse.inflation):
            new = new._replace(precision=Precision.PRECISE)
        if (new.precise, new.precision) != (old.precise, old.precision):
            self.likelihood = new
            return True
        if step is None or (step.is_projected and step.inverse.inflation > _MOST_INFLATION):
            raise _too_dependent() if old.is_quadratic or not old.family.limits else _separated()
        return False


def _too_dependent() -> PureregError:
    return PureregError(
        "Within the absorbed effects, some terms are so nearly dependent that their coefficients "
        "cannot be found to 10 digits. Remove the terms that repeat others."
    )


def _separated() -> Separation:
    return Separation(
        "Newton's method did not reach a point where the gradient vanishes. The terms and the "
        "absorbed effects together separate the outcomes, or nearly: some rows can be predicted "
        "without error, so coefficients grow without bound.\nRemove terms, absorb fewer effects, "
        "or merge the levels that have few rows."
    )
