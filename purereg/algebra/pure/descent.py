"""Gradient and coordinate descent on the cost ½ βᵀG β − cᵀβ + Σ l1 |β|."""

import math
from collections.abc import Callable, Sequence
from itertools import repeat
from operator import add, sub
from typing import Any

from purereg.algebra.pure.systems import dot

Vector = list[float]


def shrink(value: float, amount: float) -> float:
    """Move towards zero by `amount`, and stop there."""
    return value - amount if value > amount else 0.0 if value >= -amount else value + amount


def gradient_step(beta: Vector, gradient: Vector, rate: float, l1: Vector) -> Vector:
    """β ← β − rate · gradient. The lasso part of a penalty then shrinks each coefficient."""
    moved = [b - rate * g for b, g in zip(beta, gradient)]
    return [shrink(b, rate * amount) for b, amount in zip(moved, l1)] if any(l1) else moved


def descend(
    gram: list[Vector], target: Vector, l1: Vector, anchor: Vector,
    rate: float, steps: int, tolerance: float,
) -> tuple[Vector, Vector]:  # fmt: skip
    """Descend ½ βᵀGβ − cᵀβ + Σ l1 |β| from zero, for the `gram` G and the `target` c.

    Gives β, and after each step the cost, with its smooth part measured from the point `anchor`.
    """

    def gradient_at(point: Vector) -> Vector:
        return list(map(sub, map(dot, gram, repeat(point)), target))

    beta = [0.0] * len(target)
    gradient, anchor_gradient = gradient_at(beta), gradient_at(anchor)
    is_lasso = any(l1)
    costs = []
    for _ in range(steps):
        moved = gradient_step(beta, gradient, rate, l1)
        if tolerance:
            slope = math.dist(moved, beta) / rate if is_lasso else math.hypot(*gradient)
            if slope < tolerance:
                break
        beta, gradient = moved, gradient_at(moved)
        # Measured from the anchor, a cost near the optimum does not cancel.
        cost = dot(map(sub, beta, anchor), map(add, gradient, anchor_gradient)) / 2
        costs.append(cost + dot(l1, map(abs, beta)) if is_lasso else cost)
        if not math.isfinite(cost):
            break
    return beta, costs


def sweep(
    rows: Sequence[Any], target: Vector, l1: Vector, beta: Any, sweeps: int, tolerance: float,
    dot: Callable[[Any, Any], Any] = dot,
) -> bool:  # fmt: skip
    """Improve `beta` in place. Rows and `beta` may be of any type that `dot` multiplies."""
    diagonal = [float(row[j]) for j, row in enumerate(rows)]
    for _ in range(sweeps):
        largest = 0.0
        for j, (row, curvature) in enumerate(zip(rows, diagonal)):
            if curvature > 0:
                before = beta[j]
                pull = target[j] - dot(row, beta) + curvature * before
                beta[j] = after = shrink(pull, l1[j]) / curvature
                largest = max(largest, curvature * (after - before) * (after - before))
        if largest <= tolerance:
            return True
    return False
