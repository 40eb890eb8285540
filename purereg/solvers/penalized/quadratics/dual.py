"""Ridge and the elastic net with more columns than rows, by systems of the rows' size.

With a squared penalty, each coefficient follows from its pull: β = shrink(pull, l1) / l2. That
makes the dual problem smooth, and Newton's method on it ends after a few steps (Li, Sun and Toh).
Each step is the optimum for one guess at the coefficients' signs.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost, blocks
from purereg.algebra.precision import Precision
from purereg.algebra.sparse import reciprocals
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.quadratic import Minimum
from purereg.solvers.penalized.quadratics.ridge_path import Combinations, ridge_path
from purereg.solvers.penalized.vectors import (
    Subset,
    identity,
    shrunk,
    signs_of,
    sparse_product,
    transposed_times,
)

# From the rows' scores and a further pull on each coefficient, the move that balances them.
Balance = Callable[[Matrix, Matrix], Matrix]

_MOST_STEPS = 500
_BISECTIONS = 4  # of a step that goes too far, once it has been halved to about its length
_SLACK = 1e-12  # a pull may exceed its penalty by this share, for rounding
# A sum over columns whose squares differ by more than this would lose the smaller ones.
_MOST_SQUARE_RATIO = 1e9


class RidgePath(NamedTuple):
    """Each has a column for each penalty."""

    multiples: Combinations  # a, of the rows: the penalized coefficients are Zᵀa / l2
    free: Matrix | None  # the free coefficients
    fitted: Matrix  # Z β, also for the rows without weight


class Dual:
    """`squares` are the mean squares of the table's columns."""

    def __init__(self, table: Any, penalty: Penalty, squares: Matrix) -> None:
        self._table, self._penalty, self._backend = table, penalty, squares.backend
        self._inverse_l2 = reciprocals(penalty.l2)
        self._squares = squares * penalty.penalized
        self._free, self._rows = penalty.of_free, table.shape[0]

    def ridge_path(self, cost: RowCost, alphas: list[float]) -> RidgePath:
        """(K + α I) a = y, once the free columns U are projected out of K and y."""
        roots = cost.weights.apply("sqrt")
        outer, y = self._whole_outer * (roots * roots.T), cost.target * reciprocals(roots)
        if not self._free:
            vectors, weights = ridge_path(outer, y, alphas)
            multiples = Combinations(vectors * roots, weights)
            return RidgePath(multiples, None, self._whole_outer @ multiples.vectors @ weights)
        columns = self._free_columns * roots
        root = self._backend.factor(columns.T @ columns)
        if root is None:
            raise BeyondFloats
        basis: Matrix = columns @ root

        def remainder(values: Matrix) -> Matrix:
            return values - basis @ (basis.T @ values)

        vectors, weights = ridge_path(remainder(remainder(outer).T), remainder(y), alphas)
        multiples = Combinations(remainder(vectors) * roots, weights)
        fitted = self._whole_outer @ multiples.vectors @ weights
        free = root @ (basis.T @ (y - fitted * roots))
        return RidgePath(multiples, free, fitted + self._free_columns @ free)

    def coefficients(self, path: RidgePath) -> Matrix:
        vectors, weights = path.multiples
        penalized = (transposed_times(self._table, vectors) * self._inverse_l2) @ weights
        return penalized if path.free is None else penalized + self._free.placed(path.free)

    def optimum(self, cost: RowCost, origin: Matrix, alpha: float, refined: bool) -> Minimum:
        """The β with the least cost(β − origin) + α · penalty."""
        penalty = self._penalty
        if not penalty.l1_ratio:
            return self._with_signs(cost, origin, alpha, penalty.penalized, refined)
        l1, dual = penalty.l1 * alpha, None
        bounds, pulls = l1 * (1 + _SLACK), cost.pulls({})
        # A first guess: each keeps its sign, and each zero that is pulled hard enough moves.
        at_zero = origin.apply("equal", 0.0) * bounds.apply("less", abs(pulls))
        signs = signs_of(origin + pulls * at_zero) * penalty.penalized
        for _ in range(_MOST_STEPS):
            goal, inflation = self._with_signs(cost, origin, alpha, signs, refined)
            pulls = self._pulls(cost, goal - origin) * penalty.penalized
            missing = bounds.apply("less", abs(pulls)) * signs.apply("equal", 0.0)
            if not missing.sum() + (goal * signs).apply("less", 0.0).sum():
                return Minimum(goal, inflation)
            dual = (goal, pulls) if dual is None else self._towards(dual, goal, pulls, l1, alpha)
            signs = signs_of(dual[1]) * l1.apply("less", abs(dual[1]))
        raise BeyondFloats

    def _with_signs(
        self, cost: RowCost, origin: Matrix, alpha: float, signs: Matrix, refined: bool
    ) -> Minimum:
        """The optimum if the coefficients had these signs, where 0 keeps a penalized one out."""
        penalty = self._penalty
        balance = self._balance(cost, alpha, signs)

        def held_back(beta: Matrix) -> Matrix:
            return (penalty.l1 * signs + penalty.l2 * beta) * -alpha

        beta = origin * (abs(signs) + penalty.free)
        scores = self._scores(cost, beta - origin) if penalty.l1_ratio else cost.target
        beta += balance(scores, held_back(beta))
        if not refined:
            return Minimum(beta)
        # A solve for what the first has left adds as many digits again, and shows its error.
        error = balance(cost.target * 0.0, self._pulls(cost, beta - origin) + held_back(beta))
        lost, size = ((values * values * self._squares).sum() for values in (error, beta))
        return Minimum(beta + error, math.sqrt(lost / size) / Precision.FAST.error if size else 1.0)

    def _balance(self, cost: RowCost, alpha: float, signs: Matrix) -> Balance:
        """For the scores r after the move, the penalized part of which is (pulls + Zᵀr) / l2.

        With K = Z diag(1 / l2) Zᵀ and the free columns U, whose move is u:
        (I + W K) r + W U u = scores − W Z (pulls / l2), and Uᵀr = −(the pulls on U).
        """
        free, stack, rows = self._free, self._backend.stack, self._rows
        inverse = self._inverse_l2 * abs(signs) / alpha
        outer = self._outer(Subset(signs)) if self._penalty.l1_ratio else self._whole_outer
        system = self._identity + cost.weights * (outer / alpha)
        if free:
            border, corner = self._free_columns, Matrix.zeros(len(free), len(free))
            system = Matrix.vstack(
                [stack([system, cost.weights * border]), stack([border.T, corner])]
            )

        def balance(scores: Matrix, pulls: Matrix) -> Matrix:
            right = scores - cost.weights * sparse_product(self._table, pulls * inverse)
            right = Matrix.vstack([right, -free.picked(pulls)]) if free else right
            solution = self._backend.solve(system, right)
            if solution is None:
                raise BeyondFloats
            move = (pulls + transposed_times(self._table, solution[:rows, :])) * inverse
            return move + free.placed(solution[rows:, :]) if free else move

        return balance

    def _towards(
        self,
        dual: tuple[Matrix, Matrix],
        goal: Matrix,
        goal_pulls: Matrix,
        l1: Matrix,
        alpha: float,
    ) -> tuple[Matrix, Matrix]:
        """The point on the way to the goal at which the dual objective stops falling."""
        beta, pulls = dual
        move, change = goal - beta, goal_pulls - pulls
        rates, start, bend = change * self._inverse_l2, (change * beta).sum(), (change * move).sum()

        def is_past(share: float) -> bool:
            implied = (rates * shrunk(pulls + change * share, l1)).sum() / alpha
            return bool(implied > start + bend * share)

        if not is_past(1.0):
            return goal, goal_pulls
        high = 1.0
        while high > _SLACK and is_past(high / 2):
            high /= 2
        low = high / 2
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if is_past(middle) else (middle, high)
        return beta + move * high, pulls + change * high

    def _outer(self, columns: Subset) -> Matrix:
        """K = Z diag(1 / l2) Zᵀ, over some columns."""
        if not columns:
            return self._identity * 0.0
        # Smaller columns may be lost, once there are enough larger ones to span the rows.
        squares = columns.picked(self._squares * self._inverse_l2)
        least = self._backend.column_stats(squares)[1, 0] / _MOST_SQUARE_RATIO
        if (len(squares) - squares.apply("less", least).sum()) < min(2 * self._rows, len(squares)):
            raise BeyondFloats
        weights, shift = columns.picked(self._inverse_l2), [0.0] * self._rows
        parts = (
            self._backend.moments([block.T], shift, weights[picked, :])
            for picked, block in blocks(self._table, columns.positions)
        )
        outer: Matrix = reduce(add, parts)[1:, 1:]
        return outer

    def _scores(self, cost: RowCost, move: Matrix) -> Matrix:
        scores: Matrix = cost.target - cost.weights * sparse_product(self._table, move)
        return scores

    def _pulls(self, cost: RowCost, move: Matrix) -> Matrix:
        return transposed_times(self._table, self._scores(cost, move))

    @cached
    def _whole_outer(self) -> Matrix:
        return self._outer(self._penalty.of_penalized)

    @cached
    def _free_columns(self) -> Matrix:
        columns: Matrix = self._table[:, self._free.positions]
        return columns

    @cached
    def _identity(self) -> Matrix:
        return identity(self._rows, self._backend)
