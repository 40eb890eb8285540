"""The step β ← β − rate · gradient, and the loop that repeats it at one rate."""

import math
from collections.abc import Callable
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.pure.descent import gradient_step
from purereg.progress import tracked
from purereg.solvers.descent.problem import CONVERGED, Problem

# Given the coefficients, the cost and the distance from the optimum, it says whether to stop.
Watch = Callable[[Matrix, float, float], bool]


class Run(NamedTuple):
    """Where descent ended, and the cost after each iteration."""

    beta: Matrix
    costs: list[float]
    arrival: int | None = None  # the iteration from which it stayed at the optimum


def step(problem: Problem, beta: Matrix, gradient: Matrix, rate: float) -> Matrix:
    """β − rate · gradient, then shrunk by the lasso part of any penalty."""
    moved = gradient_step(beta.column(), gradient.column(), rate, problem.penalty.l1)
    return Matrix.from_columns([moved]).on(problem.stream.backend)


def slope(problem: Problem, beta: Matrix, gradient: Matrix, rate: float) -> float:
    """The gradient's norm, or with a lasso part that of the step over the rate."""
    if problem.penalty.has_lasso:
        gradient = (beta - step(problem, beta, gradient, rate)) / rate
    return math.hypot(*gradient.column())


def at_rate(
    problem: Problem, rate: float, steps: int, tolerance: float, watch: Watch | None = None
) -> Run:
    """The textbook's loop. `watch` sees each iteration, and may end it."""
    beta, costs = problem.start, list[float]()
    arrival = 0 if problem.has_arrived(beta) else None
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
