"""Gradient descent with automatic steps: Nesterov's momentum, with restarts."""

import math
from collections.abc import Callable
from itertools import takewhile

from purereg.algebra import Matrix
from purereg.solvers.descent.problem import CONVERGED, POWER_MARGIN, ROUNDING, Problem
from purereg.solvers.descent.steps import Run, slope, step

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
    approach, costs = _Approach(problem), list[float]()
    rate, streak = full_rate, 0  # the streak counts the steps since momentum was dropped
    beta = previous = problem.start
    cost, gradient = problem.evaluate(beta)
    while len(costs) < steps and slope(problem, beta, gradient, rate) >= tolerance:
        direction = precondition(gradient)
        rate = min(rate, _longest_rate(problem, beta, direction))
        plain = step(problem, beta, direction, rate)
        if approach.ends_at(plain, len(costs)) or len(costs) == steps - 1:
            beta = plain  # without momentum, the lasso's zeros are exact
            costs.append(problem.evaluate(beta)[0])
            break
        uphill = beta - plain if problem.penalty.has_lasso else gradient
        streak = 0 if (uphill.T @ (plain - previous))[0, 0] > 0 else streak + 1
        momentum = max(streak - 1, 0) / (streak + 2)
        ahead = plain + (plain - previous) * momentum
        trial = problem.evaluate(ahead)
        for _ in range(_MOST_HALVINGS):
            is_plain = streak <= 1  # and then only rounding can raise a quadratic
            if trial[0] <= cost + ROUNDING * abs(cost) or (is_plain and problem.is_quadratic):
                break
            if is_plain:  # far from the optimum, a likelihood may curve more than there
                rate /= 2
                plain = step(problem, beta, direction, rate)
            ahead, streak = plain, 0
            trial = problem.evaluate(ahead)
        beta, previous = ahead, plain
        cost, gradient = trial
        costs.append(cost)
        rate = min(2 * rate, full_rate)
    return Run(beta, costs, approach.arrival(len(costs)))


class _Approach:
    """Follows the distance from the optimum, which is too slow to measure at every step."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._trail: list[Matrix] = []  # the points since the last one known not to have arrived
        self._last_iteration = math.inf

    def ends_at(self, beta: Matrix, iteration: int) -> bool:
        self._trail.append(beta)
        if iteration % _CHECKED_EVERY:
            return False
        distance = self._problem.distance(beta)
        if distance > CONVERGED:
            self._trail.clear()
            return False
        self._last_iteration = min(self._last_iteration, 2 * iteration)
        return distance < _AIM or iteration >= self._last_iteration

    def arrival(self, iterations: int) -> int | None:
        there = list(takewhile(self._problem.has_arrived, reversed(self._trail)))
        return iterations - len(there) + 1 if there else None


def _longest_rate(problem: Problem, beta: Matrix, direction: Matrix) -> float:
    """A likelihood flattens far out, so a leap can lower the cost and still be no way back."""
    length = math.hypot(*direction.column())
    if problem.is_quadratic or not length:
        return math.inf
    return (_REACH + math.hypot(*beta.column())) / length


def _automatic_step(problem: Problem) -> tuple[float, Callable[[Matrix], Matrix]]:
    """Inverting the curvature pays where it is ill conditioned, or a gradient costs a pass."""
    root, final = problem.root, problem.final_hessian
    pays = not problem.is_quadratic or problem.inflation > _ILL_CONDITIONED
    if root is None or not pays or problem.penalty.has_lasso:
        return POWER_MARGIN / problem.largest_curvature(final), lambda gradient: gradient

    def precondition(gradient: Matrix) -> Matrix:
        return root @ (root.T @ gradient)

    if final is problem.hessian:
        return 1.0, precondition
    curvature = problem.largest_eigenvalue(lambda vector: precondition(final @ vector))
    return POWER_MARGIN / curvature, precondition
