"""Minimizing a quadratic cost plus alpha · (l1_ratio · ‖β‖₁ + (1 − l1_ratio) / 2 · ‖β‖₂²)."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.design.model_matrix import ModelMatrix
from purereg.errors import PureregError, option
from purereg.solvers.normalization import Quadratic, plus_diagonal
from purereg.solvers.ties import prefer_earlier

# Sweeps of coordinate descent: more in each round between two linear solves, or all in one run.
_SWEEPS, _ROUNDS, _ROUGH_SWEEPS = 30, 200, 2_000
# Relative to the cost at stake: a coordinate's move that is rounding, and one too small to rank by.
_SETTLED, _ROUGHLY_SETTLED = 1e-24, 1e-6
# With fewer columns than this, sweeps are cheap enough to settle further.
_COSTLY_COLUMNS = 250
# Past this, a solve in floats keeps fewer than six digits.
_MOST_INFLATION = 1e10


class Penalty(NamedTuple):
    """Σ l1 |β| + ½ Σ l2 β², with a weight for each coefficient."""

    l1: list[float]
    l2: list[float]

    @classmethod
    def of(
        cls, alpha: float, l1_ratio: float, matrix: ModelMatrix, units: list[float] | None = None
    ) -> Penalty:
        """The penalty is on each coefficient times its unit, and never on an intercept."""
        units = [1.0] * matrix.size if units is None else list(units)
        for position in matrix.positions([0]):
            units[position] = 0.0
        l1 = [alpha * l1_ratio * unit for unit in units]
        l2 = [alpha * (1 - l1_ratio) * unit * unit for unit in units]
        return cls(l1, l2)

    @property
    def ridge(self) -> Penalty:
        """The smooth part alone."""
        return Penalty([0.0] * len(self.l1), self.l2)

    def at(self, beta: Matrix) -> float:
        terms = zip(self.l1, self.l2, beta.column())
        return float(sum(l1 * abs(b) + l2 * b * b / 2 for l1, l2, b in terms))


def minimize(cost: Quadratic, penalty: Penalty, origin: Matrix) -> Matrix:
    """β with the least cost(β − origin) + penalty(β).

    Coordinate descent finds which coefficients are zero, and a linear solve then gives the rest.
    That solves for the way from the origin, so a short way is found to all its digits.
    """
    gram, backend = plus_diagonal(cost.gram, penalty.l2), cost.gram.backend
    smooth = Quadratic(gram, cost.target - Matrix(penalty.l2) * origin)
    if not any(penalty.l1):
        way = _solved(gram, smooth.target)
        if way is None:
            raise _unsettled()
        return origin + way
    target, l1, beta = smooth.target + gram @ origin, Matrix(penalty.l1), origin
    tolerance = _SETTLED * _at_stake(Quadratic(cost.gram, target))
    for attempt in range(1, _ROUNDS + 1):
        beta, settled = backend.sweep(gram, target, l1, beta, _SWEEPS * attempt, tolerance)
        beta = _polished(smooth, penalty.l1, origin, beta)
        if settled or backend.sweep(gram, target, l1, beta, 1, tolerance)[1]:
            break
    else:
        raise _unsettled()
    earlier = None if any(penalty.l2) else prefer_earlier(gram, target, penalty.l1, beta)
    return beta if earlier is None else _polished(smooth, penalty.l1, origin, earlier)


def minimize_roughly(cost: Quadratic, penalty: Penalty, start: Matrix, scale: float) -> Matrix:
    """Close enough to compare penalties by. `scale` is about the size of the remaining cost."""
    gram, l1 = plus_diagonal(cost.gram, penalty.l2), Matrix.from_columns([penalty.l1])
    tolerance = _ROUGHLY_SETTLED * scale * min(len(gram) / _COSTLY_COLUMNS, 1) ** 2
    return gram.backend.sweep(gram, cost.target, l1, start, _ROUGH_SWEEPS, tolerance)[0]


def _at_stake(cost: Quadratic) -> float:
    """Twice the most that one slope can lower the cost."""
    gains = [c * c / g for c, g in zip(cost.target.column(), cost.gram.diagonal()) if g > 0]
    # Where columns are not centred, the intercept's rounding reaches the slopes.
    is_coupled = any(cost.gram[1:, 0].column())
    return float(max(gains[1:], default=0.0) + (1e-6 * gains[0] if is_coupled else 0.0))


def _polished(cost: Quadratic, l1: list[float], origin: Matrix, beta: Matrix) -> Matrix:
    """Head for the optimum with these signs, and drop each coefficient that reaches zero first."""
    values, origins = list(beta.column()), origin.column()
    while active := [j for j, value in enumerate(values) if value or not l1[j]]:
        to_zeros = Matrix([0.0 if v or not a else -o for v, a, o in zip(values, l1, origins)])
        pulls = (cost.target - cost.gram @ to_zeros).column()
        right = Matrix([pulls[j] - math.copysign(l1[j], values[j]) for j in active])
        way = _solved(cost.gram[active, active], right)
        if way is None:
            break
        goals = {j: origins[j] + step for j, step in zip(active, way.column())}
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
    return Matrix(values).on(cost.gram.backend)


def _solved(gram: Matrix, target: Matrix) -> Matrix | None:
    root = gram.backend.factor(gram)
    if root is None:
        return None
    inflation = max(w * w * g for w, g in zip(root.diagonal(), gram.diagonal()))
    return None if inflation > _MOST_INFLATION else root @ (root.T @ target)


def _unsettled() -> PureregError:
    return PureregError(
        "The penalty is too small to settle terms that depend on each other. "
        f"Raise {option('alpha')}, or leave it out so that dependent terms are dropped."
    )
