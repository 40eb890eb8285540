"""Ridge for many penalties at the price of about one.

Lanczos's process writes G = Q T Qᵀ with T tridiagonal and Q starting from the target. Adding a
penalty to G only adds it to T, which is solved in one sweep.
"""

import math
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from purereg.algebra import Matrix

_RESIDUAL = 1e-8
# Where so little of a vector is new, rounding brings back the directions that were taken out.
_CANCELLED = 0.1


class Combinations(NamedTuple):
    """The columns of `vectors @ weights`. A linear map is cheaper on the few vectors."""

    vectors: Matrix
    weights: Matrix


def ridge_path(gram: Matrix, target: Matrix, alphas: list[float]) -> Combinations:
    """A column (G + α I)⁻¹ target for each α."""
    backend, length = gram.backend, _norm(target)
    known = Matrix.zeros(len(target), 0).on(backend)
    diagonal: list[float] = []
    beside: list[float] = []
    vector, norm, pivot, residual = target, length, math.inf, 1.0
    while norm and residual > _RESIDUAL and len(diagonal) < len(target):
        known = backend.stack([known, vector / norm])
        vector = gram @ known[:, -1]
        shares = vector.T @ known
        diagonal.append(shares[0, -1])
        vector -= known @ shares.T
        pivot = diagonal[-1] + min(alphas) - norm * norm / pivot
        if (norm := _norm(vector)) < _CANCELLED * abs(diagonal[-1]):
            vector -= known @ (vector.T @ known).T
            norm = _norm(vector)
        beside.append(norm)
        residual *= norm / pivot
    if not diagonal:
        return Combinations(target, Matrix.zeros(1, len(alphas)))
    weights = [_tridiagonal_solve(diagonal, beside, alpha, length) for alpha in alphas]
    return Combinations(known, Matrix.from_columns(weights).on(backend))


def _tridiagonal_solve(
    diagonal: list[float], beside: list[float], alpha: float, first: float
) -> list[float]:
    """(T + α I)⁻¹ times `first` followed by zeros. Eliminating upwards leaves only ratios."""
    ratios, ratio = [], 0.0
    for entry, below, above in zip(diagonal[::-1], beside[::-1], [*beside[-2::-1], -first]):
        ratio = -above / (entry + alpha + below * ratio)
        ratios.append(ratio)
    return list(accumulate(reversed(ratios), mul))


def _norm(vector: Matrix) -> float:
    return math.hypot(*vector.column())
