"""Work on the k × k summary: the inverse Cholesky factor, and gradient descent."""

import math
from collections.abc import Callable
from typing import Any

from purereg_arrays.library import Library, unless_singular

_SMALL_TRIANGLE = 64
# A step is one array call, as the costs are worked out for a run of this many steps at once.
_RUN = 512


def factor(library: Library, gram: Any) -> Any:
    """W = L⁻ᵀ for the Cholesky factor L, or None unless G is positive definite."""
    xp = library.xp
    lower = unless_singular(xp.linalg.cholesky, gram)
    if lower is None or not math.isfinite(float(xp.sum(xp.linalg.diagonal(lower)))):
        return None
    return unless_singular(_triangular_inverse, library, lower.T)


def _triangular_inverse(library: Library, upper: Any) -> Any:
    """By halves, as the standard has only the general inverse, at eight times the work."""
    xp, size = library.xp, upper.shape[0]
    if size <= _SMALL_TRIANGLE:
        return xp.linalg.inv(upper)
    half = size // 2
    first = _triangular_inverse(library, upper[:half, :half])
    last = _triangular_inverse(library, upper[half:, half:])
    top = xp.concat([first, -first @ upper[:half, half:] @ last], axis=1)
    bottom = xp.concat([library.zeros(size - half, half), last], axis=1)
    return xp.concat([top, bottom])


def descend(
    library: Library, gram: Any, target: Any, l1: Any, anchor: Any,
    rate: float, steps: int, tolerance: float,
) -> tuple[Any, list[float]]:  # fmt: skip
    xp, size = library.xp, target.shape[0]
    # With a 1 appended to β, the step β − rate (G β − c) is one product.
    slope = xp.concat([xp.concat([gram, -target[:, None]], axis=1), library.zeros(1, size + 1)])
    step = library.identity(size + 1) - rate * slope
    penalized = bool(xp.any(l1 != 0))
    shrink = _shrinker(xp, xp.concat([rate * l1, library.zeros(1)])) if penalized else None
    walk = library.walker(step, shrink, min(steps, _RUN))
    anchor_gradient = gram @ anchor - target
    point = library.floats([0.0] * size + [1.0])
    costs: list[float] = []
    while len(costs) < steps:
        run = min(steps - len(costs), _RUN)
        points = walk(point, run)
        betas = points[:, :size]
        gradients = betas @ gram - target
        # Measured from the anchor, a cost near the optimum does not cancel.
        cost = xp.sum((betas - anchor) * (gradients + anchor_gradient), axis=1) / 2
        cost += xp.abs(betas) @ l1
        slopes = (betas[1:, :] - betas[:-1, :]) / rate if penalized else gradients[:-1, :]
        ended = (xp.sqrt(xp.sum(slopes * slopes, axis=1)) < tolerance) | ~xp.isfinite(cost[:-1])
        taken = int(xp.nonzero(ended)[0][0]) if bool(xp.any(ended)) else run
        costs += library.numbers(cost)[1 : taken + 1]
        point = points[taken, :]
        if taken < run:
            break
    return point[:size] + 0.0, costs  # a copy, which lets go of the trail


def _shrinker(xp: Any, amounts: Any) -> Callable[[Any], Any]:
    """A function that moves a point towards zero by these amounts, and stops there."""
    lowest = -amounts

    def shrunk(point: Any) -> Any:
        point -= xp.minimum(xp.maximum(point, lowest), amounts)
        return point

    return shrunk
