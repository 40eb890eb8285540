"""A quadratic whose matrix is written out.

The free columns are projected out of the others, which for the intercept is centring, and those are
then normalized. What is left has the same penalty on every coefficient.
"""

from __future__ import annotations

import math

from purereg.algebra import Matrix
from purereg.algebra.costs import GramCost, not_zero
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.free_columns import FreeColumns
from purereg.solvers.penalized.quadratics.lasso import (
    Lasso,
    lasso_path,
    solver_of,
)
from purereg.solvers.penalized.quadratics.quadratic import Descent, Minimum, Quadratic
from purereg.solvers.penalized.quadratics.ridge_path import ridge_path
from purereg.solvers.penalized.vectors import (
    as_column,
    identity,
    sparse_column,
)

# Coordinate descent that has not settled after so many sweeps, and along a path one more for every
# second column, has cost about as much as the exact method, which then takes over.
_SWEEPS = 30
# Relative to the loss at stake: a coordinate's move that is rounding, and one too small to rank by.
_SETTLED, _ROUGHLY_SETTLED = 1e-24, 1e-6
# With fewer columns than this, sweeps are cheap enough to settle further.
_COSTLY_COLUMNS = 250
# Up to this many, a compiled exact method takes less time than the calls around a sweep.
_FEW_COLUMNS = 64
_LANCZOS_SPAN = 1e6  # columns more unlike in size than this would be lost in its rounding


class DenseQuadratic(Quadratic):
    def __init__(
        self, gram: Matrix, gradient: Matrix, origin: Matrix, penalty: Penalty, descent: Descent
    ) -> None:
        self.gram, self.gradient, self.origin, self.penalty = gram, gradient, origin, penalty
        self._descent, self._backend = descent, gram.backend
        self._penalized = penalty.of_penalized

    def times(self, move: Matrix) -> Matrix:
        return self.gram @ move

    def diagonal(self) -> Matrix:
        return as_column(self.gram.diagonal(), self._backend)

    def minimum(self, alpha: float, start: Matrix) -> Minimum:
        if not self._penalized:
            return Minimum(self.origin + self._free.move(), self._free.inflation)
        if not self.penalty.is_moderate:
            return Minimum(start, math.inf)
        find = self._lasso if self.penalty.l1_ratio else self._ridge
        beta, inflation = find(alpha, self._own(start))
        return Minimum(self._to_basis(beta), max(inflation, self._free.inflation))

    def rough_minimum(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        if not self._penalized:
            return Minimum(self.minimum(alpha, start).beta)
        if not self.penalty.is_moderate:
            return Minimum(start, math.inf)
        is_direct = self._is_exact or not self.penalty.l1_ratio
        beta = self._solved_directly(alpha, start) if is_direct else None
        return super().rough_minimum(alpha, start, scale) if beta is None else Minimum(beta)

    def _solved_directly(self, alpha: float, start: Matrix) -> Matrix | None:
        """Exact methods take free columns and any scales, which saves setting up for one solve."""
        penalty = self.penalty
        gram, pulls = self.gram, self.gradient if start is self.origin else self.pulls(start)
        if penalty.l2_share:
            gram, pulls = gram + penalty.l2_matrix * alpha, pulls - penalty.l2 * start * alpha
        if penalty.l1_ratio:
            return lasso_path(GramCost(gram, pulls), penalty.forbidding_l1, start, [alpha])
        used = penalty.of_used
        root = self._backend.factor(used.picked(used.picked(gram).T))
        return root and start + used.placed(root @ (root.T @ used.picked(pulls)))

    def path(self, alphas: list[float], mean_square: float) -> Matrix:
        if not self._penalized:
            return self._backend.stack([self.minimum(0.0, self.origin).beta] * len(alphas))
        return super().path(alphas, mean_square)

    def _ridge(self, alpha: float, _start: Matrix) -> Minimum:
        cost = self._cost(alpha)
        solve, inflation = solver_of(cost.matrix, self._squares(alpha))
        if solve is None:
            return Minimum(self._origin, inflation)
        way = as_column(solve(cost.target.column()), self._backend)
        return Minimum(self._origin + way, inflation)

    def _lasso(self, alpha: float, start: Matrix) -> Minimum:
        """Coordinate descent is the quickest way to a guess at which coefficients are zero."""
        cost, l1 = self._cost(alpha), self._l1(alpha)
        gains = (c * c / g for c, g in zip(self._target.column(), self._squares(alpha)) if g)
        tolerance = _SETTLED * max(gains, default=0.0)
        guess = self._backend.sweep(cost.matrix, self._target, l1, start, _SWEEPS, tolerance)[0]
        origin, is_strict = not_zero(self._origin.column()), bool(self.penalty.l2_share)
        lasso = Lasso(cost, l1.column(), origin, is_strict, self._backend, self._squares(alpha))
        beta, inflation = lasso.optimum(not_zero(guess.column()))
        return Minimum(sparse_column(beta, len(start), self._backend), inflation)

    def _rough(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        if not self.penalty.l1_ratio:
            return self._ridge(alpha, start)
        gram, l1 = self._with_ridge(alpha), self._l1(alpha)
        if not self._is_exact:
            tolerance = _ROUGHLY_SETTLED * scale * min(len(gram) / _COSTLY_COLUMNS, 1) ** 2
            sweeps = _SWEEPS + len(gram) // 2
            beta, settled = self._backend.sweep(gram, self._target, l1, start, sweeps, tolerance)
            if settled:
                return Minimum(beta)
            self._descent.is_slow = True
        return Minimum(self._exact_path(gram, l1, start, [1.0]))

    def _whole_path(self, alphas: list[float], start: Matrix) -> Matrix | None:
        if self.penalty.l1_ratio == 1 and self._is_exact:
            return self._exact_path(self._gram, self._l1(1.0), start, alphas)
        if not self.penalty.l1_ratio and self._has_like_columns:
            vectors, weights = ridge_path(self._gram, self._target, alphas)
            return vectors @ weights
        return None

    def _exact_path(self, gram: Matrix, l1: Matrix, start: Matrix, alphas: list[float]) -> Matrix:
        return lasso_path(GramCost(gram, self._target - gram @ start), l1, start, alphas)

    @property
    def _is_exact(self) -> bool:
        """Whether the exact method is quicker than coordinate descent."""
        is_compiled = hasattr(self._backend, "lasso_path")
        return self._descent.is_slow or (is_compiled and len(self._penalized) <= _FEW_COLUMNS)

    def _fall(self, own: Matrix) -> float:
        way = own - self._origin
        return self._free.fall + float((way * (self._gradient * 2.0 - self._gram @ way)).sum())

    def _own(self, beta: Matrix) -> Matrix:
        return self._penalized.picked(beta) * self._spreads

    def _to_basis(self, own: Matrix) -> Matrix:
        others = self.origin * (1.0 - self.penalty.penalized)
        way = (own - self._origin) / self._spreads
        return self._penalized.placed(own / self._spreads) + (self._free.move(way) + others)

    def _cost(self, alpha: float) -> GramCost:
        """Of a move from the origin, with the squared part of the penalty."""
        pulls = self._gradient - self._origin * (alpha * self.penalty.l2_share)
        return GramCost(self._with_ridge(alpha), pulls)

    def _with_ridge(self, alpha: float) -> Matrix:
        l2 = alpha * self.penalty.l2_share
        return self._gram + self._identity * l2 if l2 else self._gram

    def _l1(self, alpha: float) -> Matrix:
        return self._ones * (alpha * self.penalty.l1_share)

    def _squares(self, alpha: float) -> list[float]:
        """The diagonal before the projection, which is what its errors are relative to."""
        squares = self._penalized.picked(self.diagonal()) / self._spreads / self._spreads
        return (squares + alpha * self.penalty.l2_share).column()

    @cached
    def _free(self) -> FreeColumns:
        return FreeColumns(self.gram, self.gradient, self.penalty)

    @cached
    def _spreads(self) -> Matrix:
        return self._penalized.picked(self.penalty.spreads)

    @cached
    def _gram(self) -> Matrix:
        pick = self._penalized.picked
        remainder = self._free.remainder(pick(pick(self.gram).T))
        return remainder / self._spreads / self._spreads.T

    @cached
    def _gradient(self) -> Matrix:
        return (self._penalized.picked(self.gradient) - self._free.taken) / self._spreads

    @cached
    def _origin(self) -> Matrix:
        return self._own(self.origin)

    @cached
    def _target(self) -> Matrix:
        """The pulls where all penalized coefficients are zero."""
        return self._gradient + self._gram @ self._origin

    @cached
    def _has_like_columns(self) -> bool:
        squares = self._squares(0.0)
        return max(squares) < _LANCZOS_SPAN * min(squares)

    @cached
    def _ones(self) -> Matrix:
        return self._penalized.picked(self.penalty.penalized)

    @cached
    def _identity(self) -> Matrix:
        return identity(len(self._penalized), self._backend)
