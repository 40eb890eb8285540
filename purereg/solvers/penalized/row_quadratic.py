"""A quadratic with more columns than rows, whose matrix G = Zᵀ W Z is never formed.

With a lasso part, most coefficients are zero, so a dense quadratic on a working set of columns
serves. Where too many are not, the dual problem has the size of the rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from heapq import nlargest

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost, combined
from purereg.algebra.optional import kernel
from purereg.solvers.penalized.dense_quadratic import DenseQuadratic
from purereg.solvers.penalized.dual import Dual
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratic import Descent, Minimum, Quadratic
from purereg.solvers.penalized.vectors import Subset, flags_at, is_not_zero

# Each repeats a dual solve for what the last one has left, which adds as many digits again.
_REFINEMENTS = 2
# For each row, the columns that a working set may have before the dual problem is cheaper.
_WIDEST = 2
# A pull within this share of its penalty may be tied with it.
_NEARLY_TIED = 1e-6

Solve = Callable[[DenseQuadratic, Matrix], Minimum]


class RowQuadratic(Quadratic):
    def __init__(
        self,
        cost: RowCost,
        origin: Matrix,
        penalty: Penalty,
        descent: Descent,
        dual: Callable[[], Dual],
        diagonal: Callable[[], Matrix],
    ) -> None:
        self.origin, self.penalty = origin, penalty
        self._cost, self._descent, self._backend = cost, descent, origin.backend
        self._dual, self._diagonal = dual, diagonal

    @cached_property
    def gradient(self) -> Matrix:  # type: ignore[override]
        return self._cost.pulls({})

    def times(self, move: Matrix) -> Matrix:
        cost = self._cost
        products: Matrix = (cost.weights * sparse_product(cost.matrix, move)).T @ cost.matrix
        return products.T

    def diagonal(self) -> Matrix:
        return self._diagonal()

    def curvature(self, move: Matrix) -> float:
        moves = sparse_product(self._cost.matrix, move)
        return float((moves * (self._cost.weights * moves)).sum())

    def pulls(self, beta: Matrix) -> Matrix:
        return self.gradient if beta is self.origin else self._cost_at(beta).pulls({})

    def minimum(self, alpha: float, start: Matrix) -> Minimum:
        """It solves from the start's own residuals, so a repeat mends its rounding."""
        found = self._on_working_set(alpha, start, lambda dense, own: dense.minimum(alpha, own))
        if found is None:
            return Minimum(self._dual().optimum(self._cost_at(start), start, alpha, _REFINEMENTS))
        if found.inflation == math.inf:
            raise BeyondFloats
        return Minimum(found.beta)

    def _rough(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        if self._is_plain_lasso:
            return Minimum(self._lasso_path([alpha], start))
        found = self._on_working_set(
            alpha, start, lambda d, own: d.rough_minimum(alpha, own, scale)
        )
        if found is None:
            return Minimum(self._dual().optimum(self._cost_at(start), start, alpha, 0))
        return Minimum(found.beta)

    def _whole_path(self, alphas: list[float], start: Matrix) -> Matrix | None:
        if self._is_plain_lasso:
            return self._lasso_path(alphas, start)
        if not self.penalty.l1_ratio and self.penalty.penalized.sum():
            return self._dual().ridge_path(self._cost, alphas)
        return None

    @property
    def _is_plain_lasso(self) -> bool:
        """Whether a backend's kernel can take it."""
        cost = self._cost
        is_plain = isinstance(cost.matrix, Matrix) and isinstance(cost.weights, Matrix)
        return is_plain and self.penalty.l1_ratio == 1

    def _lasso_path(self, alphas: list[float], start: Matrix) -> Matrix:
        cost, path = self._cost_at(start), kernel(self._backend, "lasso_path")
        l1 = self.penalty.forbidding_l1
        betas: Matrix = path(cost.matrix, cost.weights, cost.target, l1, start, alphas)
        return betas

    def _on_working_set(self, alpha: float, beta: Matrix, solve: Solve) -> Minimum | None:
        """Columns join it until no other is pulled past its penalty. None if it grows too wide."""
        penalty, rows = self.penalty, len(self._cost.target)
        if not penalty.l1_ratio and penalty.penalized.sum() > _WIDEST * rows:
            return None
        members = is_not_zero(beta) * penalty.penalized + penalty.free
        bounds, found = penalty.l1 * (alpha * (1 - _NEARLY_TIED)), None
        while True:
            pulls = self.pulls(beta)
            strong = bounds.apply("less", abs(pulls)) * penalty.penalized * (1.0 - members)
            if found and not strong.sum():
                return found
            members += self._strongest(strong, pulls, rows)
            working = Subset(members)
            if penalty.l2_share and len(working) > _WIDEST * rows:
                return None
            found = self._solved(working, beta, pulls, solve) if working else Minimum(beta)
            beta = found.beta

    def _strongest(self, strong: Matrix, pulls: Matrix, most: int) -> Matrix:
        """Of these columns, those that are pulled hardest once they are normalized."""
        if strong.sum() <= most or not self.penalty.l1_ratio:
            return strong
        candidates = Subset(strong)
        sizes = candidates.picked(abs(pulls) / self.penalty.spreads).column()
        chosen = [position for _, position in nlargest(most, zip(sizes, candidates.positions))]
        return flags_at(chosen, len(strong), self._backend)

    def _solved(self, working: Subset, beta: Matrix, pulls: Matrix, solve: Solve) -> Minimum:
        gram = self._cost.products(working.positions, working.positions)
        start = working.picked(beta)
        penalty = self.penalty.picked(working.picked)
        dense = DenseQuadratic(gram, working.picked(pulls), start, penalty, self._descent)
        own, inflation = solve(dense, start)
        return Minimum(working.placed(own), inflation)

    def _cost_at(self, beta: Matrix) -> RowCost:
        cost = self._cost
        if beta is self.origin:
            return cost
        taken = cost.weights * sparse_product(cost.matrix, beta - self.origin)
        return RowCost(cost.matrix, cost.weights, cost.target - taken)


def sparse_product(table: Matrix, coefficients: Matrix) -> Matrix:
    """Z B, where few rows of B may be other than zero."""
    in_use = Subset(abs(coefficients).row_sums())
    if 4 * len(in_use) > len(coefficients):
        return table @ coefficients
    positions = in_use.positions or [0]
    return combined(table, positions, coefficients[positions, :])
