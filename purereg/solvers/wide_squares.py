"""Penalized least squares with more columns than rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost
from purereg.algebra.precision import TOLERANCE
from purereg.solvers.estimate import Estimate
from purereg.solvers.objective import BeyondFloats, Onset, Part
from purereg.solvers.optimum import lasso_path
from purereg.solvers.penalized_squares import SquaresFit
from purereg.solvers.penalized_wide import WideObjective
from purereg.solvers.ridge_path import ridge_path
from purereg.solvers.wide_elastic_net import positions_of

# A solve is repeated from its own residuals. If so many repeats still move it, that is rounding.
_MOST_REPEATS = 5


class WideSquaredError(WideObjective):
    candidates = 60

    @property
    def is_compiled(self) -> bool:  # type: ignore[override]
        is_dense_lasso = self.options.l1_ratio == 1 and isinstance(self.table, Matrix)
        return is_dense_lasso and hasattr(self.backend, "lasso_path")

    def onset(self) -> Onset:
        beta = self.solve(self._cost_at(self._zeros), self._zeros, math.inf, rough=True)
        return self.onset_of(self._cost_at(beta).pulls({}))

    def path(self, alphas: list[float]) -> Matrix:
        if self.options.l1_ratio == 1:
            return lasso_path(self._cost_at(self._zeros), self.lasso_weights(1.0), {}, alphas)
        if not self.options.l1_ratio and self.l2.sum():
            return self._ridge_path(alphas)
        betas: list[Matrix] = [self._zeros]
        for alpha in alphas:
            betas.append(self.solve(self._cost_at(betas[-1]), betas[-1], alpha, rough=True))
        return self.backend.stack(betas[1:])

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        rows, mask = held_out.summary
        residuals = (self.linear_predictors(rows, coefficients) - rows.response) * mask
        sums = (rows.weights.T @ (residuals * residuals))[0]
        return [rss * self.response_unit * self.response_unit for rss in sums]

    def estimate(self, alpha: float, guess: Sequence[float] | None = None) -> Estimate:
        guess = guess or self.approached(alpha)
        start = self._zeros if guess is None else Matrix.from_columns([list(guess)])
        beta = self._settled(alpha, start.on(self.backend))
        weights, y = self.rows.weights, self.rows.response
        residuals = y - self.linear_predictors(self.rows, beta)
        spread = y - (self.shares * y).sum() if self.matrix.design.intercept else y
        rss, total = ((weights * values * values).sum() for values in (residuals, spread))
        fit = SquaresFit(beta.column(), rss, total)
        return self.with_notes(
            fit.estimate(self.survey, alpha, self.moments, self.dropped_columns())
        )

    @cached_property
    def _zeros(self) -> Matrix:
        return self.l1 * 0.0

    def _cost_at(self, beta: Matrix) -> RowCost:
        residuals = self.rows.response
        if beta is not self._zeros:
            residuals = residuals - self.linear_predictors(self.rows, beta)
        return RowCost(self.table, self.shares, self.shares * residuals)

    def _settled(self, alpha: float, beta: Matrix) -> Matrix:
        for _ in range(_MOST_REPEATS):
            last, beta = beta, self.solve(self._cost_at(beta), beta, alpha, rough=False)
            moved, size = (abs(values * self.deviations).sum() for values in (beta - last, beta))
            if moved <= TOLERANCE * size:
                return beta
        raise BeyondFloats

    def _ridge_path(self, alphas: list[float]) -> Matrix:
        """β = Zᵀa / l2 for (K + α I) a = y, once the free columns are projected out of K and y."""
        net, roots, free = self.elastic_net, self.shares.apply("sqrt"), self.free_positions
        outer = net.outer(positions_of(net.penalized)) * roots * roots.T
        y = self.rows.response * roots
        if not free:
            return self._from_dual(ridge_path(outer, y, alphas) * roots)
        columns = self.table[:, free] * roots
        root = self.backend.factor(columns.T @ columns)
        if root is None:
            raise BeyondFloats
        basis: Matrix = columns @ root

        def remainder(values: Matrix) -> Matrix:
            return values - basis @ (basis.T @ values)

        dual = remainder(ridge_path(remainder(remainder(outer).T), remainder(y), alphas))
        on_free: Matrix = root @ (basis.T @ (y - outer @ dual))
        placing = self.backend.stack([self.flags([slot]) for slot in free])
        return self._from_dual(dual * roots) + placing @ on_free

    def _from_dual(self, dual: Matrix) -> Matrix:
        products: Matrix = dual.T @ self.table
        return products.T * self.elastic_net.inverse_l2
