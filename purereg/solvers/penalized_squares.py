"""Penalized least squares. Its loss is a function of the Gram matrix, so no row is read again."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import CANCELLING_TERMS, NARROW, Number, Precision
from purereg.algebra.pure.systems import dot
from purereg.design.gram import Gram
from purereg.design.moments import Moments
from purereg.solvers.estimate import Estimate, Relation
from purereg.solvers.least_squares import total_squares
from purereg.solvers.normalization import ColumnStatistics, Quadratic
from purereg.solvers.objective import Onset, Part
from purereg.solvers.optimum import Optimum
from purereg.solvers.penalized_sums import SummedObjective
from purereg.solvers.penalty import RoughSolver, as_column, exact_path, minimize, unsettled
from purereg.solvers.ridge_path import ridge_path_beside
from purereg.solvers.survey import Survey

_LANCZOS_SPAN = 1e6  # columns more unlike in size than this would be lost in its rounding
_MOST_IMBALANCE = 1e3  # a slope this much smaller than the others is as good as zero
_MEASURED_EVERY = 5  # penalties along a path: the remaining error changes slowly
_LEAST_REMAINING = 1e-12  # of the response's variance: a smaller error is rounding


class SquaredError(SummedObjective):
    candidates = 60

    @cached_property
    def _cost(self) -> Quadratic:
        return self.normalization.quadratic(self.statistics)

    def onset(self) -> Onset:
        gram, target = self._cost
        if len(self.free) > 1:
            zeros = Matrix.zeros(self.matrix.size)
            target -= gram @ exact_path(self._cost, self.penalty(math.inf).l1, zeros, [1.0])
        return self.onset_of(Quadratic(gram, target))

    def path(self, alphas: list[float]) -> Matrix:
        curvatures, betas = self._cost.gram.diagonal(), None
        if not self.options.l1_ratio and max(curvatures) < _LANCZOS_SPAN * min(curvatures):
            betas = ridge_path_beside(self._cost, sorted(self.free), alphas)
        return self.normalization.to_basis(betas or self._step_by_step(alphas))

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        return self._losses(ColumnStatistics.of(held_out.summary.gram), coefficients)

    def estimate(self, alpha: float, guess: Sequence[float] | None = None) -> Estimate:
        optimum = minimize(self._cost, self.penalty(alpha), Matrix.zeros(self.matrix.size))
        coefficients = self.normalization.to_basis(as_column(optimum, self.matrix.size))
        if not Precision.FAST.withstands(optimum.inflation * self._imbalance(optimum)):
            return self._precise_estimate(alpha, coefficients.column())
        assert self.sums.moments is not None
        rss = self.statistics.squared_errors(coefficients)[0]
        return self._estimate(alpha, coefficients.column(), rss, self.sums.moments)

    def _step_by_step(self, alphas: list[float]) -> Matrix:
        cost, solver = self._cost, RoughSolver()
        betas = [Matrix.zeros(len(cost.gram)).on(cost.gram.backend)]
        variance = (self.statistics.deviations()[-1] * self.normalization.response_unit) ** 2
        remaining = variance
        for count, alpha in enumerate(alphas, 1):
            start = betas[-1]
            if solver.is_exact and self.options.l1_ratio == 1:  # one solve leads to the next
                betas.append(exact_path(cost, self.penalty(1.0).l1, start, alphas[count - 1 :]))
                break
            if count > 2 and not solver.is_exact:
                # The path is straight between kinks, and the alphas fall by one ratio.
                start = start + (start - betas[-2]) * (alphas[1] / alphas[0])
            scale = max(remaining, _LEAST_REMAINING * variance)
            betas.append(solver.minimize(cost, self.penalty(alpha), start, scale))
            if count % _MEASURED_EVERY == 0:
                fitted = self.normalization.to_basis(betas[-1])
                remaining = self._losses(self.statistics, fitted)[0] / self.statistics.weight
        return cost.gram.backend.stack(betas[1:])

    def _imbalance(self, optimum: Optimum) -> float:
        """Large slopes' errors reach the small ones. That counts where more digits are cheap."""
        sizes = [abs(value) for position, value in optimum.beta.items() if position and value]
        if not sizes or self.matrix.size > NARROW:
            return 1.0
        return float(min(sum(sizes) / min(sizes), _MOST_IMBALANCE))

    def _precise_estimate(self, alpha: float, guess: list[float]) -> Estimate:
        from purereg.solvers import penalized_precisely as precisely

        survey, start = self.survey, list(map(Decimal, guess))
        products = survey.stream.tally.used * self.matrix.size**2
        precision: Precision | None = Precision.PRECISE
        while precision:
            moments = survey.moments(precision)
            gram = Gram.of(moments, survey.columns, compact=False)
            scales = precisely.PreciseScales.of(gram, self.normalization, self.options.standardize)
            coefficients, inflation = precisely.minimize_precisely(
                gram,
                _gradient(gram, start),
                start,
                self.penalty(alpha),
                scales,
                survey.stream.backend,
            )
            if gram.precision.withstands(inflation):
                both = [
                    c + g for c, g in zip(gram.products_with(-1), _gradient(gram, coefficients))
                ]
                rss = max(float(gram.matrix.diagonal()[-1] - dot(both, coefficients)), 0.0)
                estimate = self._estimate(alpha, coefficients, rss, moments)
                return estimate._replace(cancels=inflation > CANCELLING_TERMS)
            precision = precisely.finer_precision(gram.precision, products)
        raise unsettled()

    def _estimate(
        self, alpha: float, coefficients: list[Number], rss: float, moments: Moments
    ) -> Estimate:
        total = total_squares(moments, self.matrix.design.intercept)
        fit = SquaresFit(coefficients, rss, total)
        return fit.estimate(self.survey, alpha, moments, self.dropped_columns())

    def _losses(self, statistics: ColumnStatistics, coefficients: Matrix) -> list[float]:
        unit = self.normalization.response_unit
        return [rss * unit * unit for rss in statistics.squared_errors(coefficients)]


class SquaresFit(NamedTuple):
    coefficients: list[Number]
    rss: float
    total_squares: float

    def estimate(
        self, survey: Survey, alpha: float, moments: Moments, dropped: Mapping[int, Relation]
    ) -> Estimate:
        tally = survey.stream.tally
        return Estimate(
            matrix=survey.matrix,
            family=survey.family,
            coefficients=self.coefficients,
            precision=moments.precision,
            rows=tally.used,
            moments=moments,
            dependencies=dropped,
            deviance=self.rss,
            explained=self.total_squares - self.rss,
            likelihood_sums=(tally.used, tally.log_weights),
            alpha=alpha,
        )


def _gradient(gram: Gram, coefficients: list[Decimal]) -> list[Decimal]:
    """Zᵀ(y − Z β)."""
    return [c - fitted for c, fitted in zip(gram.products_with(-1), gram.times(coefficients))]
