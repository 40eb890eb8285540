"""What Newton's method needs to know of absorbed effects: its step, its digits and its end."""

from __future__ import annotations

import math

from purereg.absorption.cells import Cells
from purereg.absorption.failures import TooDependent
from purereg.absorption.likelihood import Likelihood, Point
from purereg.absorption.step import Projection, Step
from purereg.absorption.system import System
from purereg.algebra import precision as tiers
from purereg.algebra.precision import Number, Precision
from purereg.families.links import LOG
from purereg.solvers.convergence import TOLERANCE, Convergence, Unbounded
from purereg.solvers.newton import StepRule

# Past this ratio of a column's square to what is left of it, floats leave it under 12 digits.
MOST_CANCELLATION = 1e8
# The columns are rounded to floats, which past this inflation moves a slope in its 10th digit.
_MOST_INFLATION = (tiers.TOLERANCE / Precision.FAST.error) ** 2
# A step of least squares is right to 10 digits, so one that gains this share needs no other.
_LAST_GAIN = 1e-8
# Residuals whose squares are below this share of the terms' are rounding, even in pairs of floats.
NO_RESIDUALS = 1e-50
# Without the true curvatures steps shrink only by a factor, so those left undone add up to more.
_SLOW_TOLERANCE = 1e-11
# A solve finds the move of a level with very little curvature only to about this size.
_LAST_MOVE = 1e-6
# A run to infinity must be told before solves begin to fail: by a gain as large as this, in rows'
# worth of weight, from steps that are still this long.
_UNBOUNDED_GAIN, _RUNAWAY_MOVE = 1e-8, 0.02
# The start is near the responses, so an effect that needs more long steps than this has no end.
_MOST_SHORTENED = 30


class Absorbing(StepRule):
    """Steps by block elimination. It holds DᵀWD, and the sizes that rounding is relative to."""

    def __init__(self, system: System, first: Point) -> None:
        """Both are under the user's weights, and the point is at a position of zeros."""
        super().__init__(())
        self.system, self.weight = system, first.total_curvature
        self.squares = list(map(float, first.products.diagonal()))  # the response's, and by slot
        self.within_squares = self.squares  # of the columns within the levels, once known
        self._cells: Cells | None = None  # of the last pass

    def projection(self, point: Point) -> Projection:
        if point.cells is not None:
            self._cells = point.cells.with_codes_of(self._cells or point.cells)
            self.system = System(self._cells, self.system.poorly_connected)
        return Projection.of(point, self.system)

    def newton_step(self, point: Point) -> Step | None:  # type: ignore[override]
        step = Step.of(self.projection(point), self.dropped)
        if step is None or point.cells is None:
            return step
        family = point.likelihood.family
        if family.canonical is LOG and family.is_canonical and not point.is_damped:
            step = step.bent()
        return step.within_reach(self.system.cells)

    def magnitude(self, slopes: list[Number]) -> float:
        """Σ |βⱼ zⱼ|² + |y|², which the rounding of least squares' residuals is relative to."""
        terms = (float(b) ** 2 * square for b, square in zip(slopes, self.squares))
        return self.squares[0] + sum(terms)


class AbsorbedConvergence(Convergence):
    """The columns must have been projected too, as standard errors rest on them."""

    least_runaway = _RUNAWAY_MOVE

    def __init__(self, rule: Absorbing, point: Point) -> None:
        units = [math.sqrt(max(square, 0.0) / rule.weight) for square in rule.within_squares]
        rows, weight = point.likelihood.stream.tally.used, min(rule.weight, point.total_curvature)
        tolerance = TOLERANCE if point.likelihood.family.is_concave else _SLOW_TOLERANCE
        super().__init__(units, rows, weight, tolerance, _UNBOUNDED_GAIN)
        self._rule, self._shortened = rule, 0

    def is_reached(self, point: Point, step: Step) -> bool:  # type: ignore[override]
        self._shortened += step.trusted < 1
        if self._shortened > _MOST_SHORTENED:
            raise Unbounded(step.change)
        if not point.likelihood.is_quadratic:
            return super().is_reached(point, step) and step.is_projected  # type: ignore[arg-type]
        is_exact = point.deviance <= NO_RESIDUALS * self._magnitude(point)
        return step.is_projected and (is_exact or step.gain <= _LAST_GAIN * point.deviance)

    def finer_likelihood(  # type: ignore[override]
        self, point: Point, step: Step | None
    ) -> Likelihood | None:
        old, rule, magnitude = point.likelihood, self._rule, self._magnitude(point)
        curvature = point.total_curvature / rule.weight
        columns_cancel = step is None or step.growth(rule.squares) * curvature > MOST_CANCELLATION
        precise = old.precise or columns_cancel or magnitude > MOST_CANCELLATION * point.deviance
        precision, is_exact = old.precision, point.deviance < NO_RESIDUALS * magnitude
        if step is None or is_exact or not precision.withstands(step.inflation):
            precision = Precision.PRECISE
        if (precise, precision) != (old.precise, old.precision):
            return old._replace(precise=precise, precision=precision)
        if step is None or (step.is_projected and step.inflation > _MOST_INFLATION):
            raise TooDependent
        return None

    def _moves_no_row(self, point: Point, step: Step) -> bool:  # type: ignore[override]
        return step.largest_share(self.units) < _LAST_MOVE

    def _magnitude(self, point: Point) -> float:
        is_quadratic = point.likelihood.is_quadratic
        return self._rule.magnitude(point.coefficients.slopes) if is_quadratic else 0.0
