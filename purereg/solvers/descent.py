"""Batch gradient descent on normalized columns, at the user's rate or with automatic steps.

For least squares the gradient Xᵀ(Xβ − y) / n is G β − c, so an iteration never touches the rows.
The direct solution says which terms are dependent, and how far descent has come.
"""

import math
from collections.abc import Callable

from purereg.algebra import Matrix
from purereg.algebra.pure.descent import shrink
from purereg.errors import PureregError, counted
from purereg.options import DEFAULT_ITERATIONS, Options
from purereg.progress import tracked
from purereg.solvers.fit import Fit
from purereg.solvers.least_squares import row_squares
from purereg.solvers.likelihood import Likelihood
from purereg.solvers.normalization import (
    Moments,
    Normalization,
    column_ranges,
    full_gram,
    plus_diagonal,
)
from purereg.solvers.passes import Passes
from purereg.solvers.penalized import standardization
from purereg.solvers.penalty import Penalty

# Distances from the optimum, relative to each coefficient: what counts as there, and the aim.
_CONVERGED, _AIM = 1e-6, 1e-9
# A coefficient this small beside its natural size is measured against that instead.
_SMALL = 1e-3
_ROUNDING = 1e-12
_ILL_CONDITIONED, _DEPENDENT = 1e3, 1e12


def descend(passes: Passes, fit: Fit, options: Options) -> None:
    """Replace the fit's direct solution by the one that descent reaches."""
    problem = _Problem(passes, fit, options)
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


class _Problem:
    """The cost and its gradient on the normalized columns, with the ridge part of any penalty."""

    def __init__(self, passes: Passes, fit: Fit, options: Options) -> None:
        self._passes, self._fit = passes, fit
        self.moments = moments = Moments.of(full_gram(fit.summary, fit.layout, passes.data.backend))
        method = "zscore" if options.learning_rate is None else options.normalize
        ranges = column_ranges(passes) if method == "mean" else None
        self.normalization = Normalization.of(
            method, moments, fit.layout, fit.basis, fit.aliased, ranges
        )
        penalized = standardization(moments, passes, options).scales
        self.penalty = self._penalty(options, penalized)
        if options.learning_rate is None:  # a ridge in the data's units would unbalance the columns
            scales = [
                s / math.sqrt(1 + l2) for s, l2 in zip(self.normalization.scales, self.penalty.l2)
            ]
            self.normalization = self.normalization._replace(scales=scales)
            self.penalty = self._penalty(options, penalized)
        self._ridge = Penalty([0.0] * len(penalized), self.penalty.l2)
        gram, self.target = self.normalization.quadratic(moments)
        # For two classes this bounds the curvature, as p (1 − p) ≤ 1/4.
        self.hessian = plus_diagonal(gram * 0.25 if fit.classes else gram, self.penalty.l2)
        self.optimum = self.normalization.from_basis(fit.coefficients).on(gram.backend)
        self.unit_cost = self.normalization.response_unit**2 / (2 * moments.weight)
        self.smooth_cost = fit.rss * self.unit_cost + self._ridge.at(self.optimum)
        self.least_cost = fit.rss * self.unit_cost + self.penalty.at(self.optimum)
        self._slope = self.hessian @ self.optimum - self.target
        self._goal = list(map(float, fit.formula_coefficients()))
        self._sizes = self._coefficient_sizes()
        self.root = self.hessian.backend.factor(self.hessian)
        self.inflation = math.inf if self.root is None else max(row_squares(self.root))

    @property
    def binary(self) -> bool:
        return bool(self._fit.classes)

    def evaluate(self, beta: Matrix) -> tuple[float, Matrix]:
        """The whole cost, and the gradient of its smooth part."""
        if not self.binary:
            # Measured from the optimum, a cost near it does not cancel.
            gradient = self.hessian @ beta - self.target
            rise = ((beta - self.optimum).T @ (gradient + self._slope))[0, 0] / 2
            return self.smooth_cost + rise + self.penalty.at(beta) - self._ridge.at(beta), gradient
        fit, weight = self._fit, self.moments.weight
        likelihood = Likelihood(fit.layout, fit.basis, fit.classes)
        loss, gradient = likelihood.gradient(self._passes, self.normalization.to_basis(beta))
        gradient = self.normalization.gradient(gradient) / weight + Matrix(self.penalty.l2) * beta
        return loss / weight + self.penalty.at(beta), gradient

    def step(self, beta: Matrix, gradient: Matrix, rate: float) -> Matrix:
        """β ← β − rate · gradient, then shrunk by the lasso part of any penalty."""
        moved = beta - rate * gradient
        if not any(self.penalty.l1):
            return moved
        return Matrix([shrink(b, rate * l1) for b, l1 in zip(moved.column(), self.penalty.l1)])

    def slope(self, beta: Matrix, gradient: Matrix, rate: float) -> float:
        """The gradient's norm, or with a lasso part that of the step over the rate."""
        if any(self.penalty.l1):
            gradient = (beta - self.step(beta, gradient, rate)) / rate
        return math.hypot(*gradient.column())

    def distance(self, beta: Matrix) -> float:
        if any(self.penalty.l1) and self.inflation > _DEPENDENT:
            # The lasso may share an effect among dependent terms in many equally good ways.
            fits = [
                math.hypot(*(self.hessian @ b).column())
                for b in (beta - self.optimum, self.optimum)
            ]
            spent = abs(self.penalty.at(beta) - self.penalty.at(self.optimum))
            return max(fits[0] / (fits[1] or 1.0), spent / (self.least_cost or 1.0))
        reached = self._fit.formula_coefficients(self.normalization.to_basis(beta))
        gaps = [
            abs(reached[slot] - self._goal[slot]) / self._sizes[slot] for slot in self._fit.slots
        ]
        return math.inf if math.isnan(sum(gaps)) else float(max(gaps, default=0.0))

    def safe_rate(self) -> float:
        """One over the largest curvature, found by power iteration. Twice this diverges."""
        used = [bool(scale) for scale in self.normalization.scales]
        vector, largest = Matrix([use * (1.5 + math.sin(j)) for j, use in enumerate(used)]), 1.0
        for _ in range(60):
            vector = self.hessian @ (vector / largest)
            largest = math.hypot(*vector.column()) or 1.0
        return 1 / largest

    def _penalty(self, options: Options, penalized_scales: list[float]) -> Penalty:
        units = [a / b if b else 0.0 for a, b in zip(self.normalization.scales, penalized_scales)]
        return Penalty.of(self._fit.alpha or 0.0, options.l1_ratio, units)

    def _coefficient_sizes(self) -> list[float]:
        deviations, means = self.moments.deviations(), self.moments.means
        response = 1.0 if self.binary else deviations[-1] or abs(self._goal[0]) or 1.0
        natural = [response / (d or abs(mean) or 1.0) for d, mean in zip(deviations, means)]
        natural[0] += sum(
            abs(b * s) for b, s in zip(self._goal, self._fit.basis.shifts(self._fit.layout))
        )
        return [max(abs(goal), _SMALL * size) for goal, size in zip(self._goal, natural)]


def _at_rate(
    problem: _Problem, rate: float, steps: int, tolerance: float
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


def _accelerated(problem: _Problem, steps: int, tolerance: float) -> tuple[Matrix, list[float]]:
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


def _automatic_step(problem: _Problem) -> tuple[float, Callable[[Matrix], Matrix]]:
    """Inverting the curvature pays where it is ill conditioned, or a gradient costs a pass."""
    root, pays = problem.root, problem.binary or problem.inflation > _ILL_CONDITIONED
    if root is not None and pays and not any(problem.penalty.l1):
        return 1.0, lambda gradient: root @ (root.T @ gradient)
    return 0.95 * problem.safe_rate(), lambda gradient: gradient


def _check_divergence(problem: _Problem, rate: float, history: list[float]) -> None:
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
    problem: _Problem, fit: Fit, beta: Matrix, history: list[float], distance: float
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
