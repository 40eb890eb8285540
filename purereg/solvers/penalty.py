"""Minimizing a quadratic cost plus alpha · (l1_ratio · ‖β‖₁ + (1 − l1_ratio) / 2 · ‖β‖₂²)."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.errors import PureregError
from purereg.solvers.normalization import Quadratic, plus_diagonal

_SWEEPS, _ROUNDS, _ROUGH_SWEEPS = 30, 200, 2_000
# Relative to the cost at stake: a coordinate's move that is rounding, and one too small to rank by.
_SETTLED, _ROUGHLY_SETTLED = 1e-24, 1e-6
# With fewer columns than this, sweeps are cheap enough to settle further.
_COSTLY_COLUMNS = 250
_MOST_INFLATION = 1e10


class Penalty(NamedTuple):
    """Σ l1 |β| + ½ Σ l2 β², with a weight for each coefficient."""

    l1: list[float]
    l2: list[float]

    @classmethod
    def of(cls, alpha: float, l1_ratio: float, units: list[float]) -> Penalty:
        """The penalty is on each coefficient times its unit. The intercept's is ignored."""
        l1 = [alpha * l1_ratio * unit for unit in units[1:]]
        return cls([0.0, *l1], [0.0, *(alpha * (1 - l1_ratio) * unit * unit for unit in units[1:])])

    def at(self, beta: Matrix) -> float:
        return sum(a * abs(b) + r * b * b / 2 for a, r, b in zip(self.l1, self.l2, beta.column()))


def minimize(cost: Quadratic, penalty: Penalty, start: Matrix | None = None) -> Matrix:
    """Coordinate descent finds which coefficients are zero. A linear solve then gives the rest."""
    gram, backend = plus_diagonal(cost.gram, penalty.l2), cost.gram.backend
    if not any(penalty.l1):
        beta = _solved(gram, cost.target)
        if beta is None:
            raise _unsettled()
        return beta
    l1, beta = (
        Matrix.from_columns([penalty.l1]),
        Matrix.zeros(len(gram)) if start is None else start,
    )
    tolerance = _SETTLED * at_stake(cost)
    for attempt in range(_ROUNDS):
        beta, settled = backend.sweep(
            gram, cost.target, l1, beta, _SWEEPS * (attempt + 1), tolerance
        )
        beta = _polished(gram, cost.target, penalty.l1, beta)
        if settled or backend.sweep(gram, cost.target, l1, beta, 1, tolerance)[1]:
            return beta
    raise _unsettled()


def minimize_roughly(cost: Quadratic, penalty: Penalty, start: Matrix, scale: float) -> Matrix:
    """Close enough to compare penalties by. `scale` is about the size of the remaining cost."""
    gram, l1 = plus_diagonal(cost.gram, penalty.l2), Matrix.from_columns([penalty.l1])
    tolerance = _ROUGHLY_SETTLED * scale * min(len(gram) / _COSTLY_COLUMNS, 1) ** 2
    return gram.backend.sweep(gram, cost.target, l1, start, _ROUGH_SWEEPS, tolerance)[0]


def at_stake(cost: Quadratic) -> float:
    """Twice the most that one slope can lower the cost."""
    gains = [c * c / g for c, g in zip(cost.target.column(), cost.gram.diagonal()) if g > 0]
    return float(
        max(gains[1:], default=0.0) + 1e-6 * gains[0] * bool(sum(cost.gram[1:, 0].column()))
    )


def _polished(gram: Matrix, target: Matrix, l1: list[float], beta: Matrix) -> Matrix:
    """Head for the optimum with these signs, and drop each coefficient that reaches zero first."""
    values, targets = list(beta.column()), target.column()
    while active := [j for j, value in enumerate(values) if value or not l1[j]]:
        pulls = Matrix([targets[j] - math.copysign(l1[j], values[j]) for j in active])
        solved = _solved(gram[active, active], pulls)
        if solved is None:
            break
        goals = dict(zip(active, solved.column()))
        crossings = [
            (values[j] / (values[j] - goal), j)
            for j, goal in goals.items()
            if l1[j] and (goal > 0) != (values[j] > 0)
        ]
        share, zeroed = min(crossings, default=(1.0, None))
        for j, goal in goals.items():
            values[j] = goal if zeroed is None else values[j] + share * (goal - values[j])
        if zeroed is None:
            break
        values[zeroed] = 0.0
    return Matrix(values).on(gram.backend)


def _solved(gram: Matrix, target: Matrix) -> Matrix | None:
    root = gram.backend.factor(gram)
    if (
        root is None
        or max(w * w * g for w, g in zip(root.diagonal(), gram.diagonal())) > _MOST_INFLATION
    ):
        return None
    return root @ (root.T @ target)


def _unsettled() -> PureregError:
    return PureregError(
        "The penalty is too small to settle terms that depend on each other. "
        "Raise --alpha, or leave it out so that dependent terms are dropped."
    )
