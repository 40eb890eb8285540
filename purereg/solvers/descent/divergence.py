"""Telling from its costs that descent at a fixed rate has diverged."""

import math
from itertools import pairwise

from purereg.errors import PureregError, on_command_line, option
from purereg.solvers.descent.problem import POWER_MARGIN, ROUNDING, Problem

_RISE = 1e-9  # the least relative rise of a cost that is taken for real
_RECENT = 50  # the iterations at the end of a run in which a swing is looked for


def has_diverged(problem: Problem, rate: float, history: list[float]) -> bool:
    """Whether the cost ends above its start, or swings with no prospect of settling."""
    if not history:
        return False
    costs = [problem.first_cost, *history]
    if not math.isfinite(costs[-1]) or has_risen(problem, costs[0], costs[-1]):
        return True
    recent = max(len(costs) // 2, len(costs) - _RECENT)
    if not any(has_risen(problem, *pair) for pair in pairwise(costs[recent - 1 :])):
        return False
    # Below the first of these rates the cost can only fall, so a rise there is rounding.
    can_rise = rate > POWER_MARGIN * 2 * problem.safe_rate()
    can_settle = rate < POWER_MARGIN * problem.limiting_rate
    still_gains = has_risen(problem, min(costs[recent:]), min(costs[:recent]))
    return can_rise and not (can_settle and still_gains)


def has_risen(problem: Problem, before: float, after: float) -> bool:
    """By more than rounding."""
    return not after <= before * (1 + _RISE) + ROUNDING**2 * problem.first_cost


def remedy(problem: Problem, rate: float) -> str:
    """A round rate that works where this one diverged."""
    safe = min(problem.safe_rate(), rate / 2)
    if not safe:  # the curvature is past the range of floats
        return option("normalize", "mean")
    digit = 10.0 ** math.floor(math.log10(safe))
    return option("learning_rate", float(f"{math.floor(safe / digit) * digit:.1g}"))


def divergence(problem: Problem, rate: float) -> PureregError:
    command = "purereg descend" if on_command_line.get() else "purereg.descend"
    return PureregError(
        f"Gradient descent diverged: at {option('learning_rate', rate)} the cost rises.\n"
        f"Use {remedy(problem, rate)}, or leave the rate out to have the step chosen. "
        f"To compare rates and see their costs, use {command}."
    )
