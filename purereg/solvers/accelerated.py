"""Gradient descent with automatic steps: Nesterov's momentum, with restarts."""

import math
from collections.abc import Callable
from itertools import takewhile

from purereg.algebra import Matrix
from purereg.solvers.descent import Run, slope, step
from purereg.solvers.descent_problem import (
    CONVERGED,
    POWER_MARGIN,
    ROUNDING,
    LikelihoodProblem,
    Problem,
)

# Once there, descent goes on to this distance, for as many iterations again at the most.
_AIM = 1e-9
_CHECKED_EVERY = 5
# Past this inflation, plain steps would need thousands of iterations.
_ILL_CONDITIONED = 1e3
# How far a step may move a likelihood's standardized coefficients, beyond their own length.
_REACH = 4.0
_MOST_HALVINGS = 2_000  # enough to cross the range of floats


def accelerated(problem: Problem, steps: int, tolerance: float) -> Run:
    """Momentum is dropped whenever it would lead uphill or raise the cost."""
    full_rate, precondition = _automatic_step(problem)
    beta = previous = problem.start
    cost, gradient = problem.evaluate(beta)
    costs, rate, streak, patience = list[float](), full_rate, 0, steps
    trail: list[Matrix] = []  # the iterations since the last one known not to have arrived
    while len(costs) < steps and slope(problem, beta, gradient, rate) >= tolerance:
        direction = precondition(gradient)
        rate = min(rate, _longest_rate(problem, beta, direction))
        plain = step(problem, beta, direction, rate)
        against = beta - plain if any(problem.penalty.l1) else gradient
        streak = 0 if (against.T @ (plain - previous))[0, 0] > 0 else streak + 1
        trail.append(plain)
        is_checked = len(costs) % _CHECKED_EVERY == 0
        distance = problem.distance(plain) if is_checked else math.inf
        if distance <= CONVERGED:
            patience = min(patience, 2 * len(costs))
        elif is_checked:
            trail.clear()
        is_there = distance < _AIM or (distance <= CONVERGED and len(costs) >= patience)
        if is_there or len(costs) == steps - 1:  # without momentum, the lasso's zeros are exact
            beta, costs = plain, [*costs, problem.evaluate(plain)[0]]
            break
        ahead = plain + (plain - previous) * (max(streak - 1, 0) / (streak + 2))
        trial = problem.evaluate(ahead)
        for _ in range(_MOST_HALVINGS):
            if trial[0] <= cost + ROUNDING * abs(cost) or (streak <= 1 and _is_safe(problem)):
                break
            if streak <= 1:  # far from the optimum, a likelihood may curve more than there
                rate /= 2
                plain = step(problem, beta, direction, rate)
            ahead, trial, streak = plain, problem.evaluate(plain), 0
        beta, previous, (cost, gradient) = ahead, plain, trial
        costs.append(cost)
        rate = min(2 * rate, full_rate)
    there = list(takewhile(lambda point: problem.distance(point) <= CONVERGED, reversed(trail)))
    return Run(beta, costs, len(costs) - len(there) + 1 if there else None)


def _longest_rate(problem: Problem, beta: Matrix, direction: Matrix) -> float:
    """A likelihood flattens far out, so a leap can lower the cost and still be no way back."""
    length = math.hypot(*direction.column())
    if _is_safe(problem) or not length:
        return math.inf
    return (_REACH + math.hypot(*beta.column())) / length


def _is_safe(problem: Problem) -> bool:
    """Whether a plain step at the full rate cannot raise the cost but by rounding."""
    return not isinstance(problem, LikelihoodProblem)


def _automatic_step(problem: Problem) -> tuple[float, Callable[[Matrix], Matrix]]:
    """Inverting the curvature pays where it is ill conditioned, or a gradient costs a pass."""
    root, final = problem.root, problem.final_hessian
    pays = isinstance(problem, LikelihoodProblem) or problem.inflation > _ILL_CONDITIONED
    if root is None or not pays or any(problem.penalty.l1):
        return POWER_MARGIN / problem.largest_eigenvalue(
            final.__matmul__
        ), lambda gradient: gradient

    def precondition(gradient: Matrix) -> Matrix:
        return root @ (root.T @ gradient)

    if final is problem.hessian:
        return 1.0, precondition
    return POWER_MARGIN / problem.largest_eigenvalue(
        lambda v: precondition(final @ v)
    ), precondition
