"""What gradient descent minimizes, and how far a point is from the direct solution."""

import math
from functools import cached_property

from purereg.algebra import Matrix
from purereg.algebra.pure.descent import shrink
from purereg.options import Options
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

# A coefficient this small beside its natural size is measured against that instead.
_SMALL = 1e-3
_DEPENDENT = 1e12


class Problem:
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

    @cached_property
    def root(self) -> Matrix | None:
        return self.hessian.backend.factor(self.hessian)

    @cached_property
    def inflation(self) -> float:
        return math.inf if self.root is None else float(max(row_squares(self.root)))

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
