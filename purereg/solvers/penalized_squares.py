"""Penalized least squares. Its loss is a function of the Gram matrix, so no row is read again."""

from purereg.algebra import Matrix
from purereg.algebra.precision import Precision
from purereg.design.moments import Moments
from purereg.solvers.estimate import Estimate
from purereg.solvers.least_squares import total_squares
from purereg.solvers.normalization import ColumnStatistics, Quadratic
from purereg.solvers.objective import Objective, Part
from purereg.solvers.penalty import minimize, minimize_roughly
from purereg.solvers.ridge_path import ridge_path

_LANCZOS_SPAN = 1e6  # columns more unlike in size than this would be lost in its rounding
_MEASURED_EVERY = 5  # penalties along a path: the remaining error changes slowly
_LEAST_REMAINING = 1e-12  # of the response's variance: a smaller error is rounding


class SquaredError(Objective):
    candidates = 60

    def quadratic(self) -> Quadratic:
        return self.normalization.quadratic(self.statistics)

    def path(self, alphas: list[float]) -> Matrix:
        cost = self.quadratic()
        curvatures = cost.gram.diagonal()
        if not self.options.l1_ratio and max(curvatures) < _LANCZOS_SPAN * min(curvatures):
            return self.normalization.to_basis(ridge_path(cost, alphas))
        betas = [Matrix.zeros(len(cost.gram)).on(cost.gram.backend)]
        variance = (self.statistics.deviations()[-1] * self.normalization.response_unit) ** 2
        remaining = variance
        for count, alpha in enumerate(alphas, 1):
            start = betas[-1]
            if count > 2:  # the path is straight between kinks, and the alphas fall by one ratio
                start = start + (start - betas[-2]) * (alphas[1] / alphas[0])
            scale = max(remaining, _LEAST_REMAINING * variance)
            betas.append(minimize_roughly(cost, self.penalty(alpha), start, scale))
            if count % _MEASURED_EVERY == 0:
                fitted = self.normalization.to_basis(betas[-1])
                remaining = self._losses(self.statistics, fitted)[0] / self.statistics.weight
        return self.normalization.to_basis(cost.gram.backend.stack(betas[1:]))

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        return self._losses(ColumnStatistics.of(held_out.gram), coefficients)

    def estimate(self, alpha: float, moments: Moments) -> Estimate:
        beta = minimize(self.quadratic(), self.penalty(alpha), Matrix.zeros(self.matrix.size))
        coefficients = self.normalization.to_basis(beta)
        rss, tally = self.statistics.squared_errors(coefficients)[0], self.survey.stream.tally
        return Estimate(
            matrix=self.matrix,
            family=self.survey.family,
            coefficients=coefficients.column(),
            precision=Precision.FAST,
            rows=tally.used,
            moments=moments,
            dependencies=self.constant_columns(),
            deviance=rss,
            explained=total_squares(moments, self.matrix.design.intercept) - rss,
            likelihood_sums=(tally.used, tally.log_weights),
            alpha=alpha,
        )

    def _losses(self, statistics: ColumnStatistics, coefficients: Matrix) -> list[float]:
        unit = self.normalization.response_unit
        return [rss * unit * unit for rss in statistics.squared_errors(coefficients)]
