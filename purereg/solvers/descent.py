"""Batch gradient descent on normalized columns, at the user's rate or with automatic steps.

The direct solution says which terms are dependent, and how far descent has come.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import Precision
from purereg.algebra.pure.descent import gradient_step
from purereg.errors import PureregError, counted, option
from purereg.options import DescentOptions, PenaltyOptions
from purereg.progress import tracked
from purereg.solvers.descent_problem import (
    CONVERGED,
    LeastSquaresProblem,
    LikelihoodProblem,
    Problem,
)
from purereg.solvers.divergence import divergence, has_diverged
from purereg.solvers.estimate import Estimate
from purereg.solvers.survey import Survey

_AT_REST = 1e-15  # a relative move that is rounding: all further iterations would be alike
_STRETCHES = 16  # a run in the backend is checked for having arrived so many times

# Given the coefficients, the cost and the distance from the optimum, it says whether to stop.
Watch = Callable[[Matrix, float, float], bool]


class Run(NamedTuple):
    """Where descent ended, and the cost after each iteration."""

    beta: Matrix
    costs: list[float]
    arrival: int | None = None  # the iteration from which it stayed at the optimum


def descend(
    survey: Survey, direct: Estimate, options: DescentOptions, penalty: PenaltyOptions
) -> Estimate:
    """The estimate that descent reaches, in place of the direct one."""
    problem = problem_of(survey, direct, options, penalty)
    run = run_descent(problem, options)
    rate = options.learning_rate
    if rate is not None and run.arrival is None and has_diverged(problem, rate, run.costs):
        raise divergence(problem, rate)
    distance = problem.distance(run.beta)
    if distance > CONVERGED and not (rate or options.iterations or options.tolerance):
        raise PureregError(
            f"Gradient descent did not reach the optimum in {len(run.costs):,} iterations, because "
            "the terms are too nearly dependent, or a coefficient is too small beside the others. "
            f"Use {option('solver', 'direct')}."
        )
    reached = direct._replace(
        coefficients=problem.coefficients(run.beta),
        precision=Precision.FAST,
        rounding=0.0,
        converged=distance <= CONVERGED,
        iterations=len(run.costs),
        cost_history=run.costs,
    )
    if not reached.converged:
        return _stopped_short(problem, reached, run, distance)
    return reached._replace(iterations=len(run.costs) if run.arrival is None else run.arrival)


def problem_of(
    survey: Survey, direct: Estimate, options: DescentOptions, penalty: PenaltyOptions
) -> Problem:
    kind = LeastSquaresProblem if direct.family.least_squares else LikelihoodProblem
    return kind(survey, direct, options, penalty)


def run_descent(problem: Problem, options: DescentOptions) -> Run:
    rate, steps, tolerance = options.learning_rate, options.most_steps, options.tolerance or 0.0
    if rate is None:
        from purereg.solvers.accelerated import accelerated

        return accelerated(problem, steps, tolerance)
    if isinstance(problem, LeastSquaresProblem):
        return _in_the_backend(problem, rate, steps, tolerance)
    return at_rate(problem, rate, steps, tolerance)


def step(problem: Problem, beta: Matrix, gradient: Matrix, rate: float) -> Matrix:
    """β − rate · gradient, then shrunk by the lasso part of any penalty."""
    moved = gradient_step(beta.column(), gradient.column(), rate, problem.penalty.l1)
    return Matrix.from_columns([moved]).on(problem.stream.backend)


def slope(problem: Problem, beta: Matrix, gradient: Matrix, rate: float) -> float:
    """The gradient's norm, or with a lasso part that of the step over the rate."""
    if any(problem.penalty.l1):
        gradient = (beta - step(problem, beta, gradient, rate)) / rate
    return math.hypot(*gradient.column())


def at_rate(
    problem: Problem, rate: float, steps: int, tolerance: float, watch: Watch | None = None
) -> Run:
    """The textbook's loop. `watch` sees each iteration, and may end it."""
    beta, costs = problem.start, list[float]()
    arrival = 0 if problem.distance(beta) <= CONVERGED else None
    cost, gradient = problem.evaluate(beta)
    for _ in tracked(range(steps), "Descending", steps):
        if tolerance and slope(problem, beta, gradient, rate) < tolerance:
            break
        beta, before = step(problem, beta, gradient, rate), beta
        if beta == before:  # every further iteration would be this one again
            return Run(beta, costs + [cost] * (steps - len(costs)), arrival)
        cost, gradient = problem.evaluate(beta)
        costs.append(cost)
        distance = problem.distance(beta)
        if distance > CONVERGED:  # a coefficient may have been just passing its optimum
            arrival = None
        elif arrival is None:
            arrival = len(costs)
        if (watch and watch(beta, cost, distance)) or not math.isfinite(cost):
            break
    return Run(beta, costs, arrival)


def _in_the_backend(problem: LeastSquaresProblem, rate: float, steps: int, tolerance: float) -> Run:
    """The same loop, which for least squares the backend runs by itself, a stretch at a time."""
    backend, hessian, l1 = problem.stream.backend, problem.hessian, Matrix(problem.penalty.l1)
    start = Run(problem.start, [])

    def continued(run: Run, more: int) -> Run:
        if any(problem.penalty.l1):  # the kernel starts at zero, and this penalty cannot be moved
            run, more = start, len(run.costs) + more
        target, anchor = problem.target - hessian @ run.beta, problem.optimum - run.beta
        way, rises = backend.descend(hessian, target, l1, anchor, rate, more, tolerance)
        return Run(run.beta + way, run.costs + [problem.least_smooth_cost + r for r in rises])

    def has_arrived(run: Run) -> bool:
        return problem.distance(run.beta) <= CONVERGED

    before = run = start
    stretch = math.ceil(steps / _STRETCHES)
    while len(run.costs) < steps and not has_arrived(run):
        more = min(stretch, steps - len(run.costs))
        before, run = run, continued(run, more)
        if len(run.costs) < len(before.costs) + more or not math.isfinite(run.costs[-1]):
            break
    if not has_arrived(run):
        return run
    arrival = len(run.costs)
    while (gap := arrival - len(before.costs)) > 1:  # by bisection within the last stretch
        halfway = continued(before, gap // 2)
        if has_arrived(halfway):
            arrival = len(halfway.costs)
        else:
            before = halfway
    while left := steps - len(run.costs):
        more = left if any(problem.penalty.l1) else min(stretch, left)
        before, run = run, continued(run, more)
        if len(run.costs) < len(before.costs) + more or not math.isfinite(run.costs[-1]):
            break
        if abs(run.beta - before.beta).sum() <= _AT_REST * abs(run.beta).sum():
            run = run._replace(costs=run.costs + run.costs[-1:] * (left - more))
    return run._replace(arrival=arrival) if has_arrived(run) else run


def _stopped_short(problem: Problem, reached: Estimate, run: Run, distance: float) -> Estimate:
    cost = problem.evaluate(run.beta)[0]
    deviance = (cost - problem.penalty.at(run.beta)) / problem.unit_cost
    gap = f"{distance:.2g} times its size" if distance >= 10 else f"{100 * distance:.3g}%"
    note = (
        f"Gradient descent stopped short after {counted(len(run.costs), 'iteration')}: the cost "
        f"is {cost:.8g} against {problem.least_cost:.8g} at the optimum, and a coefficient is "
        f"off by {gap}. Raise {option('iterations')}, or leave out {option('learning_rate')} and "
        f"{option('tolerance')}."
    )
    return reached._replace(
        deviance=deviance,
        explained=reached.explained + reached.deviance - deviance,
        pearson=None,
        inverse=None,
        notes=[*reached.notes, note],
    )
