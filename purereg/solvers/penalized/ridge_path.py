"""Ridge for many penalties at the price of about one.

Lanczos's process writes G = Q T Qᵀ with T tridiagonal and Q starting from the target. Adding a
penalty to G only adds it to T, which is solved in one sweep.
"""

import math

from purereg.algebra import Matrix

_RESIDUAL = 1e-8
# Where so little of a vector is new, rounding brings back the directions that were taken out.
_CANCELLED = 0.1


def ridge_path(gram: Matrix, target: Matrix, alphas: list[float]) -> Matrix:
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
        if _norm(vector) < _CANCELLED * abs(diagonal[-1]):
            vector -= known @ (vector.T @ known).T
        pivot = diagonal[-1] + min(alphas) - norm * norm / pivot
        beside.append(norm := _norm(vector))
        residual *= norm / pivot
    if not diagonal:
        return Matrix.zeros(len(target), len(alphas)).on(backend)
    weights = [
        _tridiagonal_solve([d + alpha for d in diagonal], beside, length) for alpha in alphas
    ]
    return known @ Matrix.from_columns(weights)


def _tridiagonal_solve(diagonal: list[float], beside: list[float], first: float) -> list[float]:
    """The solution for a right side that is `first` followed by zeros."""
    pivots, right = [diagonal[0]], [first]
    for entry, off in zip(diagonal[1:], beside):
        right.append(-off * right[-1] / pivots[-1])
        pivots.append(entry - off * off / pivots[-1])
    solution = [0.0]
    for pivot, value, off in zip(pivots[::-1], right[::-1], beside[::-1]):
        solution.append((value - off * solution[-1]) / pivot)
    return solution[:0:-1]


def _norm(vector: Matrix) -> float:
    return math.hypot(*vector.column())
