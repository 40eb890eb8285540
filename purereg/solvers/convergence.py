"""Watching Newton's steps: have they arrived, do they need more digits, or will they never end?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from decimal import Decimal
from typing import NamedTuple

from purereg.algebra import precision as tiers
from purereg.algebra.precision import Number, Precision
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.errors import PureregError, option
from purereg.solvers.inverse import Inverse
from purereg.solvers.likelihood import Likelihood, Point

# The last step may move a linear predictor by this much. Standard errors are taken before it.
TOLERANCE = 1e-10
# And by this much, in a fit that is only the start of another.
ROUGH_TOLERANCE = 0.1
# A step that moves them by less than this, in the mean, is within a step or two of the last.
_NEARLY_THERE = 1e-5
# Until then, a step need only be right to this share.
_USABLE_STEP = 1e-4
# Towards an optimum the gain of a step falls ever faster. Where there is none it falls by a factor
# of about e a step, for ever. So many falls within these bounds, down to this gain in rows' worth
# of weight, show that.
_STEADY_STEPS, _STEADY_FALL, UNBOUNDED_GAIN = 3, (0.2, 0.6), 1e-15
# So many steps near the end, none shorter than the one before, are rounding errors.
_STALLED_STEPS = 2


class Step(NamedTuple):
    change: Sequence[Number]
    gain: float  # changeᵀ H change: about how far the deviance will fall
    inflation: float  # by which errors in the sums have grown in it
    inverse: Inverse | None = None  # H⁻¹

    def taken_from(self, start: Sequence[Number], share: float = 1.0) -> Sequence[Number]:
        return moved(start, self.change, share)

    def largest_share(self, units: Sequence[float]) -> float:
        return largest_share(self.change, units)


def moved(start: Sequence[Number], change: Sequence[Number], share: float = 1.0) -> list[Number]:
    """Kept in decimals, so that the steps of a precise pass lose nothing."""
    factor = Decimal(share)
    return [Decimal(b) + factor * Decimal(d) for b, d in zip(start, change)]


class Unbounded(Exception):
    """The likelihood rises for ever along a direction."""

    def __init__(self, direction: Sequence[Number]) -> None:
        self.direction = direction


class NotConverged(PureregError):
    pass


def not_converged() -> PureregError:
    return NotConverged(
        "Newton's method did not reach a point where the gradient vanishes. The terms may nearly "
        "separate the outcomes, or depend on each other: remove some, or add a larger penalty "
        f"with {option('alpha')}."
    )


class Convergence:
    """`units` are the sizes of the columns. An `unbounded_gain` of 0 suits a penalized fit.

    That gain is in rows' worth of the `weight`.
    """

    least_runaway = _NEARLY_THERE  # the steps of a run to infinity stay longer than this

    def __init__(
        self,
        units: list[float],
        rows: int,
        weight: float,
        tolerance: float = TOLERANCE,
        unbounded_gain: float = UNBOUNDED_GAIN,
    ) -> None:
        self.units = units
        self._rows = rows
        self._tolerance = tolerance
        self._unbounded_gain = unbounded_gain * weight / rows
        self._last: Step | None = None
        self._steady = self._stalled = 0

    def anew(self, is_rough: bool) -> Convergence:
        """For another run of steps, from one that has seen none."""
        fresh = copy(self)
        if is_rough:
            fresh._tolerance = max(self._tolerance, ROUGH_TOLERANCE)
        return fresh

    def is_reached(self, point: Point, step: Step) -> bool:
        """Whether the step that the gradient calls for is negligible. May raise `Unbounded`."""
        self._record(point, step)
        share = step.largest_share(self.units)
        if share < self._tolerance:
            return True
        if (
            self._steady >= _STEADY_STEPS
            and step.gain < self._unbounded_gain
            and share > self.least_runaway
        ):
            raise Unbounded(step.change)
        return _mean_move(point, step) <= self._tolerance and self._moves_no_row(point, step)

    def finer_likelihood(self, point: Point, step: Step | None) -> Likelihood | None:
        """The same with more digits, if the step needs them."""
        likelihood = point.likelihood
        if self._has_enough_digits(point, step) if step else not likelihood.family.is_concave:
            return None
        finer = likelihood.precision.finer
        products = self._rows * likelihood.matrix.size**2
        if finer and (finer is not Precision.EXACT or products < tiers.FEW_PRODUCTS):
            self._stalled = 0
            return likelihood._replace(precision=finer)
        if self._last and self._steady and self._unbounded_gain:
            raise Unbounded(self._last.change)
        if step and _mean_move(point, step) < _NEARLY_THERE:
            raise not_converged()
        return None

    def _moves_no_row(self, point: Point, step: Step) -> bool:
        """The terms' shares may cancel, or belong to rows so far out that they do not matter."""
        return point.likelihood.largest_move(point.coefficients, step.change) < self._tolerance

    def _has_enough_digits(self, point: Point, step: Step) -> bool:
        precision = point.curvatures[0].precision
        if self._tolerance > _NEARLY_THERE or self._is_far(point, step):
            return precision.error * step.inflation < _USABLE_STEP
        stalled = self._stalled >= _STALLED_STEPS and not precision.extended
        return precision.withstands(step.inflation) and not stalled

    def _is_far(self, point: Point, step: Step) -> bool:
        """From the end. Steps that run away stay long, though the rows they move weigh little."""
        runs_away = self._steady and step.largest_share(self.units) > _NEARLY_THERE
        return _mean_move(point, step) > (self._tolerance if runs_away else _NEARLY_THERE)

    def _record(self, point: Point, step: Step) -> None:
        fall = step.gain / self._last.gain if self._last and self._last.gain else 0.0
        is_steady = _STEADY_FALL[0] < fall < _STEADY_FALL[1]
        self._steady = self._steady + 1 if is_steady else 0
        if fall >= _STEADY_FALL[1] and _mean_move(point, step) < self._tolerance:
            self._stalled += 1
        self._last = step


def _mean_move(point: Point, step: Step) -> float:
    """The root mean square change of the linear predictors, with rows weighted by curvature."""
    return math.sqrt(abs(step.gain) / point.total_curvature)


def largest_share(change: Sequence[Number], units: Sequence[float]) -> float:
    """The most that one term's change moves the linear predictor."""
    return max(abs(float(value)) * unit for value, unit in zip(change, units))


def column_units(matrix: ModelMatrix, moments: Moments) -> list[float]:
    """How large each position's column is, in the rows where it is not near 0."""
    sizes = {slot: math.sqrt(square) for slot, (_, square) in matrix.dense_means(moments).items()}
    slots = range(matrix.columns.size)
    return [max(matrix.spread_of(slot), sizes.get(slot, 0.0)) for slot in slots] * matrix.outputs
