"""Minimizing a quadratic cost plus alpha · (l1_ratio · ‖β‖₁ + (1 − l1_ratio) / 2 · ‖β‖₂²)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.costs import GramCost, filled, not_zero
from purereg.design.model_matrix import ModelMatrix
from purereg.errors import PureregError, option
from purereg.solvers.normalization import Quadratic, plus_diagonal
from purereg.solvers.optimum import Lasso, Optimum, lasso_path, solver_of

# A lasso weight that no pull overcomes, so that its coefficient stays at zero.
FORBIDDING = 1e300
# Coordinate descent that has not settled after so many sweeps, and one more for every second
# column, has cost about as much as the exact method, which then takes over.
_SWEEPS = 30
# Relative to the cost at stake: a coordinate's move that is rounding, and one too small to rank by.
_SETTLED, _ROUGHLY_SETTLED = 1e-24, 1e-6
# With fewer columns than this, sweeps are cheap enough to settle further.
_COSTLY_COLUMNS = 250


class Penalty(NamedTuple):
    """Σ l1 |β| + ½ Σ l2 β², with a weight for each coefficient."""

    l1: list[float]
    l2: list[float]

    @classmethod
    def of(cls, alpha: float, l1_ratio: float, matrix: ModelMatrix, units: list[float]) -> Penalty:
        """The penalty is on each coefficient times its unit, and never on an intercept.

        An infinite one keeps at zero all that it is on.
        """
        units = list(units)
        for position in matrix.positions([0]):
            units[position] = 0.0
        if alpha == math.inf:
            return cls([FORBIDDING if unit else 0.0 for unit in units], [0.0] * len(units))
        l1 = [alpha * l1_ratio * unit for unit in units]
        l2 = [alpha * (1 - l1_ratio) * unit * unit for unit in units]
        return cls(l1, l2)

    @property
    def ridge(self) -> Penalty:
        """The smooth part alone."""
        return Penalty([0.0] * len(self.l1), self.l2)

    def at(self, beta: Matrix) -> float:
        return self.of_values(beta.column())

    def of_values(self, beta: Iterable[float]) -> float:
        terms = zip(self.l1, self.l2, beta)
        return float(sum(l1 * abs(b) + l2 * b * b / 2 for l1, l2, b in terms if b))


def minimize(cost: Quadratic, penalty: Penalty, origin: Matrix) -> Optimum:
    """β with the least cost(β − origin) + penalty(β), as far as floats can find it."""
    gram, backend = plus_diagonal(cost.gram, penalty.l2), cost.gram.backend
    gradient = cost.target - Matrix.from_columns([penalty.l2]) * origin
    if not any(penalty.l1):
        solve, inflation = solver_of(gram)
        goal = origin if solve is None else origin + Matrix.from_columns([solve(gradient.column())])
        return Optimum(not_zero(goal.column()), inflation)
    # Coordinate descent is the quickest way to a guess at which coefficients are zero.
    target = gradient + gram @ origin
    tolerance = _SETTLED * _at_stake(Quadratic(cost.gram, target))
    guess = backend.sweep(gram, target, Matrix(penalty.l1), origin, _SWEEPS, tolerance)[0]
    start, is_strict = not_zero(origin.column()), any(penalty.l2)
    lasso = Lasso(GramCost(gram, gradient), penalty.l1, start, is_strict, backend)
    return lasso.optimum(not_zero(guess.column()))


class RoughSolver:
    """Solves a series of like problems, closely enough to compare penalties by.

    It uses coordinate descent until that proves slow, as it is on strongly correlated columns.
    """

    def __init__(self) -> None:
        self.is_exact = False

    def minimize(self, cost: Quadratic, penalty: Penalty, start: Matrix, scale: float) -> Matrix:
        """The cost is of β itself. `scale` is about the size of what remains of it."""
        gram, l1 = plus_diagonal(cost.gram, penalty.l2), Matrix.from_columns([penalty.l1])
        if not self.is_exact:
            tolerance = _ROUGHLY_SETTLED * scale * min(len(gram) / _COSTLY_COLUMNS, 1) ** 2
            sweeps = _SWEEPS + len(gram) // 2
            beta, settled = gram.backend.sweep(gram, cost.target, l1, start, sweeps, tolerance)
            if settled:
                return beta
            self.is_exact = True
        return exact_path(Quadratic(gram, cost.target), penalty.l1, start, [1.0])


def exact_path(cost: Quadratic, l1: list[float], start: Matrix, alphas: list[float]) -> Matrix:
    """For each α, the β with the least cost(β) + α Σ l1 |β|."""
    origin = not_zero(start.column())
    return lasso_path(GramCost(*cost).moved(origin), l1, origin, alphas)


def as_column(optimum: Optimum, size: int) -> Matrix:
    return Matrix.from_columns([filled(optimum.beta, size)])


def _at_stake(cost: Quadratic) -> float:
    """Twice the most that one slope can lower the cost."""
    gains = [c * c / g for c, g in zip(cost.target.column(), cost.gram.diagonal()) if g > 0]
    # Where columns are not centred, the intercept's rounding reaches the slopes.
    is_coupled = any(cost.gram[1:, 0].column())
    return float(max(gains[1:], default=0.0) + (1e-6 * gains[0] if is_coupled else 0.0))


def unsettled() -> PureregError:
    return PureregError(
        "The penalty is too small to settle terms that depend on each other. "
        f"Raise {option('alpha')}, or leave it out so that dependent terms are dropped."
    )
