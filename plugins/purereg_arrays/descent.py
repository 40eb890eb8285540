"""Gradient descent with one array call per step: costs are worked out for a whole run at once."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from purereg_arrays.backend import ArrayBackend

_RUN = 512


def descend(
    backend: ArrayBackend, gram: Any, target: Any, l1: Any, anchor: Any,
    rate: float, steps: int, tolerance: float,
) -> tuple[Any, list[float]]:  # fmt: skip
    xp, size = backend.xp, len(target)
    # With a 1 appended to β, the step β − rate (G β − c) is one product.
    step = xp.eye(size + 1, dtype=xp.float64, device=backend.device)
    step[:size, :size] -= rate * gram
    step[:size, size] = rate * target
    shrinkage = xp.concatenate([rate * l1, backend.zeros(1)]) if bool(l1.any()) else None
    anchor_gradient = gram @ anchor - target
    trail = backend.zeros(min(steps, _RUN) + 1, size + 1)
    trail[0, size] = 1.0
    points, multiply = list(trail), getattr(xp, "mv", xp.dot)
    costs: list[float] = []
    while len(costs) < steps:
        run = min(steps - len(costs), _RUN)
        for point, moved in pairwise(points[: run + 1]):
            multiply(step, point, out=moved)
            if shrinkage is not None:
                moved -= xp.minimum(xp.maximum(moved, -shrinkage), shrinkage)
        betas = trail[: run + 1, :size]
        gradients = betas @ gram - target
        # Measured from the anchor, a cost near the optimum does not cancel.
        cost = ((betas - anchor) * (gradients + anchor_gradient)).sum(1) / 2 + xp.abs(betas) @ l1
        slopes = gradients[:-1] if shrinkage is None else (betas[1:] - betas[:-1]) / rate
        ended = (xp.sqrt((slopes * slopes).sum(1)) < tolerance) | ~xp.isfinite(cost[:-1])
        taken = int(xp.where(ended)[0][0]) if bool(ended.any()) else run
        costs += cost[1 : taken + 1].tolist()
        trail[0] = trail[taken]
        if taken < run:
            break
    return trail[0, :size] + 0.0, costs
