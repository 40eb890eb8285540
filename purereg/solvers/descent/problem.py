"""What gradient descent minimizes: the mean loss on normalized columns, plus any penalty."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

from purereg.algebra import Matrix
from purereg.algebra.normalize import Scaling
from purereg.algebra.precision import Precision
from purereg.errors import PureregError, option
from purereg.options import DescentOptions, PenaltyOptions
from purereg.solvers.descent.penalty import Penalty, penalized_scales
from purereg.solvers.estimate import Estimate
from purereg.solvers.inverse import row_squares
from purereg.solvers.likelihood import Likelihood
from purereg.solvers.normalization import (
    ColumnStatistics,
    Normalization,
    column_ranges,
    full_gram,
    plus_diagonal,
)
from purereg.solvers.null_model import fit_null_model
from purereg.solvers.survey import Survey

# Past this inflation the lasso may share an effect among terms in many equally good ways.
_DEPENDENT = 1e12
# Beside a coefficient's natural size, one this small is a zero that rounding has moved.
_ROUNDED_ZERO = 1e-12
CONVERGED = 1e-6  # the relative distance from the optimum at which a coefficient is there
ROUNDING = 1e-12  # of a cost
_POWER_ITERATIONS = 60
POWER_MARGIN = 0.95  # power iteration finds a little less than the largest curvature


class Problem:
    """`direct` is the estimate that descent should reach. Only measurements are taken from it."""

    is_quadratic: ClassVar[bool] = False  # so the curvature is the same everywhere
    hessian: Matrix  # of the cost's smooth part, at the start

    def __init__(
        self, survey: Survey, direct: Estimate, descent: DescentOptions, penalty: PenaltyOptions
    ) -> None:
        self.direct = direct
        self.stream = survey.stream
        matrix = direct.matrix
        gram = full_gram(direct.moments, matrix.columns, self.stream.backend)
        self.statistics = ColumnStatistics.of(gram)
        method = "zscore" if descent.learning_rate is None else descent.normalize
        ranges = column_ranges(self.stream, matrix) if method == "mean" else None
        self.normalization = Normalization.of(
            method, self.statistics, matrix, direct.dependencies, ranges
        )
        penalized = penalized_scales(self.statistics, survey, penalty)
        self.penalty = self._penalty(penalty.l1_ratio, penalized)
        if descent.learning_rate is None:  # a ridge in the data's units unbalances the columns
            centres, spreads = self.normalization.scaling
            spreads = [s * math.sqrt(1 + l2) for s, l2 in zip(spreads, self.penalty.l2)]
            self.normalization = self.normalization._replace(scaling=Scaling(centres, spreads))
            self.penalty = self._penalty(penalty.l1_ratio, penalized)
        self.optimum = self.normalization.from_basis(direct.coefficients).on(gram.backend)
        self.start = Matrix.zeros(len(self.optimum)).on(gram.backend)
        # What a unit of deviance adds to the cost.
        self.unit_cost = self.normalization.response_unit**2 / (2 * self.statistics.weight)
        self.least_cost = direct.deviance * self.unit_cost + self.penalty.at(self.optimum)
        self._goal = list(map(float, direct.formula_coefficients()))

    def evaluate(self, beta: Matrix) -> tuple[float, Matrix]:
        """The whole cost, and the gradient of its smooth part."""
        raise NotImplementedError

    @property
    def final_hessian(self) -> Matrix:
        """The Hessian at the optimum."""
        return self.hessian

    @cached_property
    def first_cost(self) -> float:
        cost = self.evaluate(self.start)[0]
        if not math.isfinite(cost):
            raise PureregError(
                "No float can hold the cost at zero, where descent at a given rate starts. Rescale "
                f"the response or the offset, or the columns with {option('normalize', 'mean')}."
            )
        return cost

    @cached_property
    def limiting_rate(self) -> float:
        """Past this, a step near the optimum overshoots by more than the distance that was left."""
        return 2 / self.largest_curvature(self.final_hessian)

    @cached_property
    def root(self) -> Matrix | None:
        """R with R Rᵀ = H⁻¹."""
        return self.hessian.backend.factor(self.hessian)

    @cached_property
    def inflation(self) -> float:
        """The largest variance inflation factor."""
        if self.root is None:
            return math.inf
        return float(max(v * h for v, h in zip(row_squares(self.root), self.hessian.diagonal())))

    def coefficients(self, beta: Matrix) -> list[float]:
        """In the basis."""
        return self.normalization.to_basis(beta).column()

    def distance(self, beta: Matrix) -> float:
        """The most that a coefficient is off, relative to its own size."""
        if self.penalty.has_lasso and self.inflation > _DEPENDENT:
            return self._distance_of_fits(beta)
        reached = self.direct.matrix.formula_coefficients(self.coefficients(beta), Precision.FAST)
        gaps = [abs(reached[p] - self._goal[p]) / size for p, size in self._sizes.items()]
        return math.inf if math.isnan(sum(gaps)) else float(max(gaps, default=0.0))

    def has_arrived(self, beta: Matrix) -> bool:
        return self.distance(beta) <= CONVERGED

    def safe_rate(self) -> float:
        """One over the largest curvature, at the start or the optimum. Twice this diverges."""
        hessians = [self.hessian] if self.is_quadratic else [self.hessian, self.final_hessian]
        return 1 / max(map(self.largest_curvature, hessians))

    def largest_curvature(self, hessian: Matrix) -> float:
        return self.largest_eigenvalue(lambda vector: hessian @ vector)

    def largest_eigenvalue(self, times: Callable[[Matrix], Matrix]) -> float:
        """By power iteration, from a start that is unlikely to miss any eigenvector."""
        scales = enumerate(self.normalization.scales)
        vector, largest = Matrix([1.5 + math.sin(j) if scale else 0.0 for j, scale in scales]), 1.0
        for _ in range(_POWER_ITERATIONS):
            vector = times(vector / largest)
            largest = math.hypot(*vector.column()) or 1.0
        return math.inf if math.isnan(largest) else largest

    def _penalty(self, l1_ratio: float, penalized_scales: list[float]) -> Penalty:
        units = [a / b if b else 0.0 for a, b in zip(self.normalization.scales, penalized_scales)]
        return Penalty.of(self.direct.alpha or 0.0, l1_ratio, self.direct.matrix, units)

    def _distance_of_fits(self, beta: Matrix) -> float:
        """Where many coefficients are optimal, they share their fitted values and their penalty."""
        gap = math.hypot(*(self.hessian @ (beta - self.optimum)).column())
        size = math.hypot(*(self.hessian @ self.optimum).column())
        spent = abs(self.penalty.at(beta) - self.penalty.at(self.optimum))
        return max(gap / (size or 1.0), spent / (self.least_cost or 1.0))

    @cached_property
    def _sizes(self) -> dict[int, float]:
        """What each coefficient's distance is relative to: itself, unless it is zero."""
        natural, sizes = self._natural_sizes(), {}
        for position in self.direct.positions:
            size, zero = abs(self._goal[position]), _ROUNDED_ZERO * natural[position]
            sizes[position] = size if size > zero else zero / CONVERGED
        return sizes

    def _natural_sizes(self) -> list[float]:
        """The response's spread over each column's, and what centring mixes into a coefficient."""
        matrix, goal = self.direct.matrix, self._goal
        *deviations, response = self.statistics.deviations()
        response = (response or abs(goal[0]) or 1.0) if self.direct.family.least_squares else 1.0
        spreads = (d or abs(mean) or 1.0 for d, mean in zip(deviations, self.statistics.means))
        natural = [response / spread for spread in spreads] * matrix.outputs
        for position, mixture in matrix.mixtures(Precision.FAST).items():
            natural[position] += sum(
                abs(multiple) * max(abs(goal[source]), natural[source])
                for source, multiple in mixture.items()
                if source != position
            )
        natural[0] += abs(matrix.basis.shift[-1])
        return natural


class LeastSquaresProblem(Problem):
    """The gradient Xᵀ(Xβ − y) / n is G β − c, so an iteration never touches the rows."""

    is_quadratic = True

    def __init__(
        self, survey: Survey, direct: Estimate, descent: DescentOptions, penalty: PenaltyOptions
    ) -> None:
        super().__init__(survey, direct, descent, penalty)
        gram, self.target = self.normalization.quadratic(self.statistics)
        self.hessian = plus_diagonal(gram, self.penalty.l2)
        ridge = self.penalty.ridge.at(self.optimum)
        self.least_smooth_cost = direct.deviance * self.unit_cost + ridge
        self._final_gradient = self.hessian @ self.optimum - self.target

    def evaluate(self, beta: Matrix) -> tuple[float, Matrix]:
        gradient = self.hessian @ beta - self.target
        # Measured from the optimum, a cost near it does not cancel.
        rise = ((beta - self.optimum).T @ (gradient + self._final_gradient))[0, 0] / 2
        lasso = self.penalty.at(beta) - self.penalty.ridge.at(beta)
        return self.least_smooth_cost + rise + lasso, gradient


class LikelihoodProblem(Problem):
    """Each gradient is a pass over the rows."""

    def __init__(
        self, survey: Survey, direct: Estimate, descent: DescentOptions, penalty: PenaltyOptions
    ) -> None:
        super().__init__(survey, direct, descent, penalty)
        self._likelihood = Likelihood(self.stream, direct.matrix, direct.family)
        first = [0.0] * direct.matrix.size
        if descent.learning_rate is None:
            # Under a log link, the curvature at zero is off by as much as the response is from 1.
            first = fit_null_model(survey, direct.family).coefficients
            self.start = self.normalization.from_basis(first).on(self.stream.backend)
        self.hessian = self._hessian_at(first) or self.final_hessian

    @cached_property
    def final_hessian(self) -> Matrix:
        hessian = self._hessian_at(self.direct.coefficients)
        assert hessian is not None
        return hessian

    def evaluate(self, beta: Matrix) -> tuple[float, Matrix]:
        deviance, by_basis = self._likelihood.gradient(self.coefficients(beta))
        gradient = self.normalization.gradient(Matrix(by_basis)) / -self.statistics.weight
        cost = deviance * self.unit_cost + self.penalty.at(beta)
        return cost, gradient + Matrix(self.penalty.l2) * beta

    def _hessian_at(self, coefficients: list[float]) -> Matrix | None:
        point, normalized = self._likelihood.at(coefficients), self.normalization.gradient
        if math.isinf(point.deviance):
            return None
        hessian = normalized(normalized(point.hessian(compact=False).matrix).T)
        mean = self.normalization.completed(hessian / self.statistics.weight)
        return plus_diagonal(mean, self.penalty.l2)


def problem_of(
    survey: Survey, direct: Estimate, options: DescentOptions, penalty: PenaltyOptions
) -> Problem:
    kind = LeastSquaresProblem if direct.family.least_squares else LikelihoodProblem
    return kind(survey, direct, options, penalty)
