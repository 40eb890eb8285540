"""A quadratic with a large category, whose levels have a diagonal block in its matrix.

Given the other coefficients, each level's is known: shrink(pull, l1) / (square + l2). What is left
is a small problem that is quadratic piece by piece, and Newton's method solves that.
"""

from __future__ import annotations

from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.costs import not_zero
from purereg.algebra.precision import Precision
from purereg.algebra.sparse import reciprocals
from purereg.design.gram import Gram
from purereg.solvers.inverse import invert
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.dense import DenseQuadratic
from purereg.solvers.penalized.quadratics.exact import Guess, Weights, minimize_exactly
from purereg.solvers.penalized.quadratics.lasso import NEARLY_TIED
from purereg.solvers.penalized.quadratics.quadratic import Descent, Minimum, Quadratic
from purereg.solvers.penalized.vectors import (
    Subset,
    as_column,
    flags_at,
    identity,
    is_not_zero,
    positions_of,
    shrunk,
    signs_of,
    sparse_column,
)

_MOST_STEPS, _MOST_HALVINGS = 200, 50
# This share of its own square gives a column some curvature where the levels leave it none.
_DAMPING = 1e-12
# A step is the last if it gains less than this share of the loss.
_LAST_GAIN = 1e-10
# With only the damping to tell it from other columns, a level has a larger inflation than this.
_ENTANGLED = 1e5


class LevelProducts:
    """G / weight = [corner, borderᵀ; border, diag(squares)], if the levels stood last."""

    def __init__(self, gram: Gram, weight: float, backend: Backend) -> None:
        own = slice(len(gram.slots))  # without any response
        rounded = gram.precision.rounded
        self.corner = rounded(gram.matrix[own, own]).on(backend) / weight
        self.border = rounded(gram.border[:, own]).on(backend) / weight
        self.squares = as_column(gram.diagonal, backend) / weight
        is_other = flags_at(gram.slots, gram.size, backend)
        self.others, self.levels = Subset(is_other), Subset(1.0 - is_other)

    def __matmul__(self, matrix: Matrix) -> Matrix:
        others, levels = self.others.picked(matrix), self.levels.picked(matrix)
        on_others = self.corner @ others + (levels.T @ self.border).T
        return self.joined(on_others, self.border @ others + levels * self.squares)

    def joined(self, others: Matrix, levels: Matrix) -> Matrix:
        return self.others.placed(others) + self.levels.placed(levels)

    def damping(self) -> Matrix:
        return self.corner * identity(len(self.corner), self.corner.backend) * _DAMPING

    def gram(self, corner: Matrix) -> Gram:
        slots, apart, diagonal = self.others.positions, self.levels.positions, self.squares.column()
        return Gram(corner, slots, Precision.FAST, apart, diagonal, self.border)


class _Fit(NamedTuple):
    """Some coefficients of the other columns, and the best ones of the levels for them."""

    others: Matrix
    levels: Matrix
    pulls: Matrix  # on the others
    cost: float  # with the penalty


class LevelQuadratic(Quadratic):
    def __init__(
        self,
        products: LevelProducts,
        gradient: Matrix,
        origin: Matrix,
        penalty: Penalty,
        descent: Descent,
    ) -> None:
        self.gradient, self.origin, self.penalty = gradient, origin, penalty
        self._products, self._descent, self._damping = products, descent, products.damping()
        others, levels = products.others.picked, products.levels.picked
        self._other_gradient, self._level_gradient = others(gradient), levels(gradient)
        self._other_origin, self._level_origin = others(origin), levels(origin)
        self._other_penalty, self._level_penalty = penalty.picked(others), penalty.picked(levels)

    def times(self, move: Matrix) -> Matrix:
        return self._products @ move

    def diagonal(self) -> Matrix:
        products = self._products
        corner = as_column(products.corner.diagonal(), self.origin.backend)
        return products.joined(corner, products.squares)

    def minimum(self, alpha: float, start: Matrix) -> Minimum:
        backend, gram = self.origin.backend, self._products.gram(self._products.corner)
        weights, guess = Weights.of(self.penalty, alpha), self.guess(alpha, start)
        gradient, origin = self.gradient.column(), self.origin.column()
        beta, inflation = minimize_exactly(gram, gradient, origin, weights, guess, backend)
        return Minimum(sparse_column(beta, len(origin), backend), inflation)

    def guess(self, alpha: float, start: Matrix) -> Guess:
        """For an exact solve. Without a squared penalty, a level may be tied with other columns."""
        beta, products = self._rough(alpha, start, 0.0).beta, self._products
        if self.penalty.l2_share:
            return Guess(not_zero(beta.column()))
        is_slack = abs(self.pulls(beta)).apply("less", self.penalty.l1 * alpha * (1 - NEARLY_TIED))
        left_out = set(positions_of(is_slack * beta.apply("equal", 0.0) + 1.0 - self.penalty.used))
        gram = products.gram(products.corner + self._damping)
        inverse, squares = invert(gram, left_out), gram.squares()
        variances = inverse.variances if inverse else [0.0] * gram.size
        entangled = [j for j in gram.apart if variances[j] * squares[j] > _ENTANGLED]
        return Guess(not_zero(beta.column()), entangled)

    def _rough(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        products, penalty = self._products, self._level_penalty
        inverses = reciprocals(products.squares + penalty.l2 * alpha) * penalty.used
        l1 = penalty.l1 * alpha

        def fitted(others: Matrix) -> _Fit:
            return self._fitted(others, alpha, l1, inverses)

        fit, inflation = fitted(products.others.picked(start)), 1.0
        for _ in range(_MOST_STEPS):
            pattern = self._pattern(fit)
            reduced = self._reduced(fit, inverses * is_not_zero(pattern))
            goal, inflation = reduced.rough_minimum(alpha, fit.others, scale)
            way, trial = goal - fit.others, fitted(goal)
            is_settled = reduced.curvature(way) <= _LAST_GAIN * scale
            if is_settled or not abs(self._pattern(trial) - pattern).sum():
                fit = trial
                break
            for halvings in range(1, _MOST_HALVINGS):
                if trial.cost < fit.cost:
                    break
                trial = fitted(fit.others + way * 0.5**halvings)
            else:  # only rounding is left
                break
            fit = trial
        return Minimum(products.joined(fit.others, fit.levels), inflation)

    def _pattern(self, fit: _Fit) -> Matrix:
        """What tells the pieces apart: the sign of each level, where that matters."""
        penalty = self._level_penalty
        if not penalty.l1_ratio:
            return penalty.used
        return signs_of(fit.levels) * penalty.penalized + penalty.free

    def _reduced(self, fit: _Fit, inverses: Matrix) -> DenseQuadratic:
        """Of the other columns, while the levels that are not zero follow them."""
        border = self._products.border
        gram = self._products.corner + self._damping - (border * inverses).T @ border
        return DenseQuadratic(gram, fit.pulls, fit.others, self._other_penalty, self._descent)

    def _fitted(self, others: Matrix, alpha: float, l1: Matrix, inverses: Matrix) -> _Fit:
        products, move = self._products, others - self._other_origin
        level_pulls = self._level_gradient - products.border @ move
        at_zero = level_pulls + products.squares * self._level_origin
        levels = (shrunk(at_zero, l1) if self.penalty.l1_ratio else at_zero) * inverses
        level_move, own_pulls = levels - self._level_origin, products.corner @ move
        pulls = self._other_gradient - own_pulls - (level_move.T @ products.border).T
        cost = (move * (own_pulls / 2.0 - self._other_gradient)).sum()
        cost += (level_move * (products.squares * level_move / 2.0 - level_pulls)).sum()
        cost += alpha * (self._other_penalty.at(others) + self._level_penalty.at(levels))
        return _Fit(others, levels, pulls, cost)
