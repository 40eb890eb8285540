"""Ridge and the elastic net with more columns than rows, by systems of the rows' size.

With a squared penalty, each coefficient follows from its pull: β = shrink(pull, l1) / l2. That
makes the dual problem smooth, and Newton's method on it ends after a few steps (Li, Sun and Toh).
Each step is the optimum for one guess at the coefficients' signs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, reduce
from operator import add
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost, blocks
from purereg.algebra.sparse import reciprocals
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.lasso import solver_of
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.ridge_path import ridge_path
from purereg.solvers.penalized.vectors import (
    Subset,
    identity,
    positions_of,
    shrunk,
    signs_of,
    sparse_column,
)

# From the rows' scores and a further pull on each coefficient, the move that balances them.
Balance = Callable[[Matrix, Matrix], Matrix]

_MOST_STEPS = 500
_BISECTIONS = 24  # of a step that goes too far
_SLACK = 1e-12  # a pull may exceed its penalty by this share, for rounding
# A sum over columns whose squares differ by more than this would lose the smaller ones.
_MOST_SQUARE_RATIO = 1e9


class Dual:
    """`squares` are the mean squares of the table's columns."""

    def __init__(self, table: Any, penalty: Penalty, squares: Matrix) -> None:
        self._table, self._penalty, self._squares = table, penalty, squares
        self._l1, self._l2, self.penalized = penalty.l1, penalty.l2, penalty.penalized
        self._free, self._backend = Subset(penalty.free), squares.backend
        self.inverse_l2 = self.penalized / (self._l2 + (1.0 - self.penalized))
        self._is_ridge = not penalty.l1_ratio
        self._last_outer: tuple[list[int], Matrix] | None = None

    def ridge_path(self, cost: RowCost, alphas: list[float]) -> Matrix:
        """β = Zᵀa / l2 for (K + α I) a = y, once the free columns are projected out of K and y."""
        roots = cost.weights.apply("sqrt")
        outer = self.outer(positions_of(self.penalized)) * roots * roots.T
        y = cost.target * reciprocals(roots)
        if not self._free:
            return self._from_dual(ridge_path(outer, y, alphas) * roots)
        columns = self._table[:, self._free.positions] * roots
        root = self._backend.factor(columns.T @ columns)
        if root is None:
            raise BeyondFloats
        basis: Matrix = columns @ root

        def remainder(values: Matrix) -> Matrix:
            return values - basis @ (basis.T @ values)

        dual = remainder(ridge_path(remainder(remainder(outer).T), remainder(y), alphas))
        on_free: Matrix = root @ (basis.T @ (y - outer @ dual))
        return self._from_dual(dual * roots) + self._free.placed(on_free)

    def optimum(self, cost: RowCost, origin: Matrix, alpha: float, refinements: int) -> Matrix:
        """The β with the least cost(β − origin) + penalty."""
        signs = self.penalized if self._is_ridge else signs_of(origin) * self.penalized
        l1, dual = self._l1 * self.penalized * alpha, None
        for _ in range(_MOST_STEPS):
            goal = self._with_signs(cost, origin, alpha, signs, refinements)
            if self._is_ridge:
                return goal
            pulls = self._pulls(cost, goal - origin) * self.penalized
            missing = (l1 * (1 + _SLACK)).apply("less", abs(pulls)) * signs.apply("equal", 0.0)
            if not missing.sum() + (goal * signs).apply("less", 0.0).sum():
                return goal
            dual = (goal, pulls) if dual is None else self._towards(dual, goal, pulls, l1, alpha)
            signs = signs_of(shrunk(dual[1], l1))
        raise BeyondFloats

    def outer(self, positions: list[int]) -> Matrix:
        """Z diag(1 / l2) Zᵀ over some columns. Ridge asks for the same ones every time."""
        if self._last_outer is None or self._last_outer[0] != positions:
            self._check_squares(positions)
            roots = self.inverse_l2[positions, :].apply("sqrt")
            parts = (block * roots[picked, :].T for picked, block in blocks(self._table, positions))
            self._last_outer = positions, reduce(add, (part @ part.T for part in parts))
        return self._last_outer[1]

    def _check_squares(self, positions: list[int]) -> None:
        """Smaller columns may be lost, once there are enough larger ones to span the rows."""
        squares = sorted((self._squares * self.inverse_l2)[positions, :].column(), reverse=True)
        spanning = squares[: 2 * self._table.shape[0]]
        if spanning[0] > _MOST_SQUARE_RATIO * spanning[-1]:
            raise BeyondFloats

    def _from_dual(self, dual: Matrix) -> Matrix:
        products: Matrix = dual.T @ self._table
        return products.T * self.inverse_l2

    def _with_signs(
        self, cost: RowCost, origin: Matrix, alpha: float, signs: Matrix, refinements: int
    ) -> Matrix:
        """The optimum if the coefficients had these signs, where 0 keeps a penalized one out."""
        active = abs(signs)
        positions = positions_of(active)
        if len(positions) + len(self._free) <= len(cost.target):
            balance = self._by_columns(cost, alpha, sorted([*positions, *self._free.positions]))
        else:
            balance = self._by_rows(cost, alpha, positions, active)

        def held_back(beta: Matrix) -> Matrix:
            return (self._l1 * signs + self._l2 * beta) * alpha

        beta = origin * (active + self._penalty.free)
        beta += balance(self._scores(cost, beta - origin), -held_back(beta))
        for _ in range(refinements):
            beta += balance(cost.target * 0.0, self._pulls(cost, beta - origin) - held_back(beta))
        return beta

    def _by_columns(self, cost: RowCost, alpha: float, positions: list[int]) -> Balance:
        if not positions:
            return lambda _, pulls: pulls * 0.0
        ridge = self._identity[: len(positions), : len(positions)] * self._l2[positions, :]
        gram = cost.products(positions, positions) + ridge * alpha
        solve = solver_of(gram, gram.diagonal())[0]
        if solve is None:
            raise BeyondFloats

        def balance(scores: Matrix, pulls: Matrix) -> Matrix:
            right = (scores.T @ self._table[:, positions]).T + pulls[positions, :]
            return self._column(dict(zip(positions, solve(right.column()))))

        return balance

    def _by_rows(
        self, cost: RowCost, alpha: float, positions: list[int], active: Matrix
    ) -> Balance:
        """For the scores r after the move, the penalized part of which is (pulls + Zᵀr) / l2.

        With K = Z diag(1 / l2) Zᵀ and the free columns U, whose move is u:
        (I + W K) r + W U u = scores − W Z (pulls / l2), and Uᵀr = −(the pulls on U).
        """
        free, stack, rows = self._free.positions, self._backend.stack, len(cost.target)
        inverse = self.inverse_l2 * active / alpha
        system = self._identity + cost.weights * (self.outer(positions) / alpha)
        if free:
            border = self._table[:, free]
            corner = Matrix.zeros(len(free), len(free))
            system = Matrix.vstack(
                [stack([system, cost.weights * border]), stack([border.T, corner])]
            )

        def balance(scores: Matrix, pulls: Matrix) -> Matrix:
            right = scores - cost.weights * (self._table @ (pulls * inverse))
            right = Matrix.vstack([right, -pulls[free, :]]) if free else right
            solution = self._backend.solve(system, right)
            if solution is None:
                raise BeyondFloats
            penalized: Matrix = (pulls + (solution[:rows, :].T @ self._table).T) * inverse
            return penalized + self._column(dict(zip(free, solution.column()[rows:])))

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

        def is_past(share: float) -> bool:
            implied = shrunk(pulls + change * share, l1) * self.inverse_l2 / alpha
            return bool((change * (implied - beta - move * share)).sum() > 0)

        low, high = 0.0, 1.0
        for _ in range(_BISECTIONS if is_past(high) else 0):
            middle = (low + high) / 2
            low, high = (low, middle) if is_past(middle) else (middle, high)
        return beta + move * high, pulls + change * high

    def _scores(self, cost: RowCost, move: Matrix) -> Matrix:
        scores: Matrix = cost.target - cost.weights * (self._table @ move)
        return scores

    def _pulls(self, cost: RowCost, move: Matrix) -> Matrix:
        products: Matrix = self._scores(cost, move).T @ self._table
        return products.T

    def _column(self, entries: dict[int, float]) -> Matrix:
        return sparse_column(entries, len(self._l2), self._backend)

    @cached_property
    def _identity(self) -> Matrix:
        return identity(self._table.shape[0], self._backend)
