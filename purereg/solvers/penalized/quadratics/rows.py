"""A quadratic of held rows, whose matrix G = Zᵀ W Z is never formed.

With a lasso part, most coefficients are zero, so a dense quadratic on a working set of columns
serves. Where too many are not, the dual problem has the size of the rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from heapq import nlargest
from itertools import takewhile
from operator import not_

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost
from purereg.algebra.precision import TOLERANCE, Precision
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.dense import DenseQuadratic
from purereg.solvers.penalized.quadratics.dual import Dual
from purereg.solvers.penalized.quadratics.lasso import NEARLY_TIED, lasso_path
from purereg.solvers.penalized.quadratics.quadratic import Descent, Minimum, Quadratic
from purereg.solvers.penalized.vectors import (
    Subset,
    flags_at,
    is_not_zero,
    sparse_product,
    transposed_times,
)

# For each row, the columns that a working set may have before the dual problem is cheaper.
_WIDEST = 1.5
# If so many repeats of a solve still move it, that is rounding.
_MOST_REPEATS = 5
_ROWS_FOR_ENTRY = 4  # as most of the columns that are pulled at first stay at zero in the end
# A stretch of a path has so many penalties, and at least so many columns to choose from.
_STRETCH, _FEWEST_LIKELY = 12, 64
# Only rounding keeps columns coming and going for so many tries at one penalty.
_MOST_RETRIES = 20

Solve = Callable[[DenseQuadratic], Minimum]


class RowQuadratic(Quadratic):
    """It has a `dual` if it has a squared penalty. `diagonal` gives that of G."""

    def __init__(
        self,
        cost: RowCost,
        origin: Matrix,
        penalty: Penalty,
        dual: Dual | None,
        diagonal: Callable[[], Matrix],
    ) -> None:
        self.origin, self.penalty = origin, penalty
        self._cost, self._backend = cost, origin.backend
        self._dual, self._diagonal = dual, diagonal

    @cached
    def gradient(self) -> Matrix:  # type: ignore[override]
        return self._cost.pulls({})

    def times(self, move: Matrix) -> Matrix:
        table = self._cost.matrix
        return transposed_times(table, self._cost.weights * sparse_product(table, move))

    def diagonal(self) -> Matrix:
        return self._diagonal()

    def curvature(self, move: Matrix) -> float:
        moves = sparse_product(self._cost.matrix, move)
        return float((moves * (self._cost.weights * moves)).sum())

    def pulls(self, beta: Matrix) -> Matrix:
        return self.gradient if beta is self.origin else self._cost_at(beta).pulls({})

    def minimum(self, alpha: float, start: Matrix) -> Minimum:
        """Newton's method mends the rounding of one solve by the next."""
        return Minimum(self._minimum(alpha, start).beta)

    def settled_minimum(self, alpha: float, beta: Matrix) -> Matrix:
        """A solve that may lack digits is repeated from its own residuals."""
        for _ in range(_MOST_REPEATS):
            last, (beta, inflation) = beta, self._minimum(alpha, beta)
            if Precision.FAST.withstands(inflation):
                return beta
            moved, size = self._size(beta - last), self._size(beta)
            if moved <= TOLERANCE * size:
                return beta
        raise BeyondFloats

    def _minimum(self, alpha: float, start: Matrix) -> Minimum:
        found = self._on_working_set(alpha, start, lambda dense: dense.minimum(alpha, dense.origin))
        found = found or self._from_dual(alpha, start, refined=True)
        if found.inflation == math.inf:
            raise BeyondFloats
        return found

    def _rough(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        if self._is_compiled_lasso:
            return Minimum(self._lasso(start, [alpha]))
        found = self._on_working_set(
            alpha, start, lambda dense: dense.rough_minimum(alpha, dense.origin, scale)
        )
        return found or self._from_dual(alpha, start, refined=False)

    def _from_dual(self, alpha: float, start: Matrix, refined: bool) -> Minimum:
        assert self._dual
        return self._dual.optimum(self._cost_at(start), start, alpha, refined)

    def _size(self, move: Matrix) -> float:
        """Of its penalized terms."""
        return math.sqrt((move * move * self.diagonal() * self.penalty.penalized).sum())

    def _whole_path(self, alphas: list[float], start: Matrix) -> Matrix | None:
        if self._dual and not self.penalty.l1_ratio:
            return self._dual.coefficients(self._dual.ridge_path(self._cost, alphas))
        if self._dual or not self.penalty.of_penalized:
            return None
        if hasattr(self._backend, "lasso_path") and not self._is_compiled_lasso:
            return self._lasso_by_stretches(alphas, start)
        return self._lasso(start, alphas)

    @property
    def _is_compiled_lasso(self) -> bool:
        """Whether the backend has its own way to the lasso, and can take these rows."""
        cost = self._cost
        is_plain = isinstance(cost.matrix, Matrix) and isinstance(cost.weights, Matrix)
        return not self._dual and is_plain and hasattr(self._backend, "lasso_path")

    def _lasso(self, start: Matrix, alphas: list[float]) -> Matrix:
        return lasso_path(self._cost_at(start), self.penalty.forbidding_l1, start, alphas)

    def _lasso_by_stretches(self, alphas: list[float], beta: Matrix) -> Matrix:
        """Each is solved on the likeliest columns, and kept until another should have moved."""
        penalty, stretches, retries = self.penalty, [], 0
        while alphas:
            cost, stretch = self._cost_at(beta), alphas[:_STRETCH]
            members = is_not_zero(beta) * penalty.penalized + penalty.free
            likely = 2 * int(members.sum()) + _FEWEST_LIKELY
            members += self._strongest(penalty.used - members, cost.pulls({}), likely)
            working = Subset(members)
            table, start = cost.matrix[:, working.positions], working.picked(beta)
            own = RowCost(table, cost.weights, cost.target)
            betas = lasso_path(own, working.picked(penalty.l1), start, stretch)
            scores = cost.target - cost.weights * (table @ (betas - start))
            pulls = abs(transposed_times(cost.matrix, scores)) * (penalty.used - members)
            excesses = (penalty.l1 * Matrix([stretch]) * (1 + NEARLY_TIED)).apply("less", pulls)
            kept = len(list(takewhile(not_, excesses.T.row_sums().column())))
            kept = kept or int(retries == _MOST_RETRIES)
            retries = 0 if kept else retries + 1
            stretches.append(working.placed(betas)[:, :kept])
            alphas, beta = alphas[kept:], working.placed(betas[:, min(kept, len(stretch) - 1)])
        return self._backend.stack(stretches)

    def _on_working_set(self, alpha: float, beta: Matrix, solve: Solve) -> Minimum | None:
        """Columns join it until no other is pulled past its penalty. None if it grows too wide."""
        penalty, widest = self.penalty, _WIDEST * len(self._cost.target) if self._dual else math.inf
        if not penalty.l1_ratio and self._dual:
            return None
        members = is_not_zero(beta) * penalty.penalized + penalty.free
        bounds, found = penalty.l1 * (alpha * (1 - NEARLY_TIED)), None
        while True:
            pulls = self.pulls(beta)
            strong = bounds.apply("less", abs(pulls)) * penalty.penalized * (1.0 - members)
            if found and not strong.sum():
                return found
            members += self._strongest(strong, pulls, len(self._cost.target) // _ROWS_FOR_ENTRY + 1)
            working = Subset(members)
            if len(working) > widest:
                return None
            found = self._solved(working, beta, pulls, solve) if working else Minimum(beta)
            beta = found.beta

    def _strongest(self, strong: Matrix, pulls: Matrix, most: int) -> Matrix:
        """Of these columns, those that are pulled hardest."""
        if strong.sum() <= most:
            return strong
        candidates = Subset(strong)
        sizes = candidates.picked(abs(pulls) / self.penalty.spreads).column()
        chosen = [position for _, position in nlargest(most, zip(sizes, candidates.positions))]
        return flags_at(chosen, len(strong), self._backend)

    def _solved(self, working: Subset, beta: Matrix, pulls: Matrix, solve: Solve) -> Minimum:
        gram, pick = self._cost.products(working.positions, working.positions), working.picked
        descent = Descent(is_slow=True)  # as it is on about as many columns as rows
        dense = DenseQuadratic(gram, pick(pulls), pick(beta), self.penalty.picked(pick), descent)
        own, inflation = solve(dense)
        return Minimum(working.placed(own), inflation)

    def _cost_at(self, beta: Matrix) -> RowCost:
        cost = self._cost
        if beta is self.origin:
            return cost
        taken = cost.weights * sparse_product(cost.matrix, beta - self.origin)
        return RowCost(cost.matrix, cost.weights, cost.target - taken)
