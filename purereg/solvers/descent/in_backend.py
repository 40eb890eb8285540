"""Descent at one rate for least squares, which the backend runs a stretch at a time."""

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.solvers.descent.problem import LeastSquaresProblem
from purereg.solvers.descent.steps import Run

_AT_REST = 1e-15  # a relative move that is rounding: all further iterations would be alike
_STRETCHES = 16  # a run is checked for having arrived so many times


def in_the_backend(problem: LeastSquaresProblem, rate: float, steps: int, tolerance: float) -> Run:
    """The same run as `at_rate` gives."""
    loop, stretch = _Loop(problem, rate, tolerance), math.ceil(steps / _STRETCHES)
    before = run = Run(problem.start, [])
    while len(run.costs) < steps and not problem.has_arrived(run.beta):
        more = min(stretch, steps - len(run.costs))
        before, run = run, loop.continued(run, more)
        if _has_stopped(run, len(before.costs) + more):
            break
    if not problem.has_arrived(run.beta):
        return run
    arrival = loop.arrival_between(before, run)
    run = loop.finished(run, steps, stretch)
    return run._replace(arrival=arrival) if problem.has_arrived(run.beta) else run


class _Loop(NamedTuple):
    problem: LeastSquaresProblem
    rate: float
    tolerance: float

    def continued(self, run: Run, more: int) -> Run:
        """The kernel starts at zero, so the problem is moved to where the run stands."""
        problem, rate, tolerance = self
        if problem.penalty.has_lasso:  # which cannot be moved, so the run starts again
            run, more = Run(problem.start, []), len(run.costs) + more
        backend, hessian, l1 = problem.stream.backend, problem.hessian, Matrix(problem.penalty.l1)
        target = problem.target - hessian @ run.beta
        anchor = problem.optimum - run.beta
        way, rises = backend.descend(hessian, target, l1, anchor, rate, more, tolerance)
        return Run(run.beta + way, run.costs + [problem.least_smooth_cost + r for r in rises])

    def arrival_between(self, before: Run, arrived: Run) -> int:
        """By bisection."""
        arrival = len(arrived.costs)
        while (gap := arrival - len(before.costs)) > 1:
            halfway = self.continued(before, gap // 2)
            if self.problem.has_arrived(halfway.beta):
                arrival = len(halfway.costs)
            else:
                before = halfway
        return arrival

    def finished(self, run: Run, steps: int, stretch: int) -> Run:
        """With all of its steps. Once it is at rest, they are not taken."""
        while left := steps - len(run.costs):
            more = left if self.problem.penalty.has_lasso else min(stretch, left)
            before, run = run, self.continued(run, more)
            if _has_stopped(run, len(before.costs) + more):
                break
            if abs(run.beta - before.beta).sum() <= _AT_REST * abs(run.beta).sum():
                run = run._replace(costs=run.costs + run.costs[-1:] * (left - more))
        return run


def _has_stopped(run: Run, expected_steps: int) -> bool:
    """At the tolerance, or at a cost that no float holds."""
    return len(run.costs) < expected_steps or not math.isfinite(run.costs[-1])
