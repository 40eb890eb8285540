"""Batch gradient descent on normalized columns, at the user's rate or with automatic steps.

For least squares the gradient Xᵀ(Xβ − y) / n is G β − c, so an iteration never touches the rows.
The direct solution says which terms are dependent, and how far descent has come.
"""

import math
from collections.abc import Callable

from purereg.algebra import Matrix
from purereg.errors import PureregError, counted
from purereg.options import DEFAULT_ITERATIONS, Options
from purereg.progress import tracked
from purereg.solvers.descent_problem import Problem
from purereg.solvers.fit import Fit
from purereg.solvers.passes import Passes

# Distances from the optimum, relative to each coefficient: what counts as there, and the aim.
_CONVERGED, _AIM = 1e-6, 1e-9
_ROUNDING = 1e-12
_ILL_CONDITIONED = 1e3


def descend(passes: Passes, fit: Fit, options: Options) -> None:
    """Replace the fit's direct solution by the one that descent reaches."""
    problem = Problem(passes, fit, options)
    rate, steps = options.learning_rate, options.iterations or DEFAULT_ITERATIONS
    tolerance = options.tolerance or 0.0
    if rate is None:
        beta, history = _accelerated(problem, steps, tolerance)
    elif fit.classes:
        beta, history = _at_rate(problem, rate, steps, tolerance)
    else:
        gram, target, l1 = problem.hessian, problem.target, Matrix(problem.penalty.l1)
        beta, costs = gram.backend.descend(
            gram, target, l1, problem.optimum, rate, steps, tolerance
        )
        history = [cost + problem.smooth_cost for cost in costs]
    if rate is not None:
        _check_divergence(problem, rate, history)
    distance = problem.distance(beta)
    if distance > _CONVERGED and rate is None and not (options.iterations or options.tolerance):
        raise PureregError(
            f"Gradient descent did not reach the optimum in {steps:,} iterations, because the "
            "terms are too nearly dependent. Use --solver direct."
        )
    _record(problem, fit, beta, history, distance)


def _at_rate(
    problem: Problem, rate: float, steps: int, tolerance: float
) -> tuple[Matrix, list[float]]:
    beta, history = Matrix.zeros(len(problem.target)), list[float]()
    cost, gradient = problem.evaluate(beta)
    for _ in tracked(range(steps), "Descending", steps):
        if tolerance and problem.slope(beta, gradient, rate) < tolerance:
            break
        beta, before = problem.step(beta, gradient, rate), beta
        if beta == before:  # every further iteration would be this one again
            return beta, history + [cost] * (steps - len(history))
        cost, gradient = problem.evaluate(beta)
        history.append(cost)
        if not math.isfinite(cost):
            break
    return beta, history


def _accelerated(problem: Problem, steps: int, tolerance: float) -> tuple[Matrix, list[float]]:
    """Nesterov's momentum, dropped whenever it would raise the cost or lead uphill."""
    rate, precondition = _automatic_step(problem)
    beta = previous = Matrix.zeros(len(problem.target)).on(problem.hessian.backend)
    cost, gradient = problem.evaluate(beta)
    history, run = list[float](), 0
    while len(history) < steps and problem.slope(beta, gradient, rate) >= tolerance:
        plain = problem.step(beta, precondition(gradient), rate)
        uphill = (beta - plain if any(problem.penalty.l1) else gradient).T @ (plain - previous)
        run = 0 if uphill[0, 0] > 0 else run + 1
        ahead = plain + (plain - previous) * (max(run - 1, 0) / (run + 2))
        last = len(history) == steps - 1 or (
            len(history) % 5 == 0 and problem.distance(plain) < _AIM
        )
        trial = problem.evaluate(plain if last else ahead)
        if last:  # without momentum, the lasso's zeros are exact
            return plain, [*history, trial[0]]
        if run > 1 and trial[0] > cost + _ROUNDING * abs(cost):
            ahead, trial, run = plain, problem.evaluate(plain), 0
        beta, previous, (cost, gradient) = ahead, plain, trial
        history.append(cost)
    return beta, history


def _automatic_step(problem: Problem) -> tuple[float, Callable[[Matrix], Matrix]]:
    """Inverting the curvature pays where it is ill conditioned, or a gradient costs a pass."""
    root, pays = problem.root, problem.binary or problem.inflation > _ILL_CONDITIONED
    if root is not None and pays and not any(problem.penalty.l1):
        return 1.0, lambda gradient: root @ (root.T @ gradient)
    return 0.95 * problem.safe_rate(), lambda gradient: gradient


def _check_divergence(problem: Problem, rate: float, history: list[float]) -> None:
    """Below twice the safe rate the cost can only fall."""
    start = problem.evaluate(Matrix.zeros(len(problem.target)))[0]
    if not history or history[-1] <= min(start, *history[-50:]) * (1 + 1e-9) + _ROUNDING**2 * start:
        return
    safe = problem.safe_rate()
    if rate > 1.9 * safe:
        digit = 10.0 ** math.floor(math.log10(safe))
        raise PureregError(
            f"Gradient descent diverged: at --learning-rate {rate:g} the cost rises.\n"
            f"Use --learning-rate {math.floor(safe / digit) * digit:.1g}, "
            "or leave it out to have the step chosen."
        )


def _record(
    problem: Problem, fit: Fit, beta: Matrix, history: list[float], distance: float
) -> None:
    coefficients = problem.normalization.to_basis(beta)
    cost = problem.evaluate(beta)[0]
    fit.converged, fit.iterations, fit.history = distance <= _CONVERGED, len(history), history
    fit.coefficients, fit.blur = coefficients, 0.0
    if not fit.converged:
        rss = (cost - problem.penalty.at(beta)) / problem.unit_cost
        fit.explained, fit.rss, fit.root = fit.explained + fit.rss - rss, rss, None
        gap = f"{distance:.2g} times its size" if distance >= 10 else f"{100 * distance:.3g}%"
        fit.notes.append(
            f"Gradient descent stopped short after {counted(len(history), 'iteration')}: the cost "
            f"is {cost:.8g} against {problem.least_cost:.8g} at the optimum, and a coefficient is "
            f"off by {gap}. Raise --iterations, or leave out --learning-rate and --tolerance."
        )
