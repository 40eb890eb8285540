"""Work on the k × k summary, where the interpreter's overhead would outweigh the arithmetic."""

import math
from typing import Any

import numpy as np

from purereg.backend_kit import shrink
from purereg_numba.compiler import exact, vectorized

_shrink = exact(shrink)


@vectorized
def _dot(a: Any, i: int, b: Any, j: int, start: int, end: int) -> float:
    total = 0.0
    for m in range(np.uint64(start), np.uint64(end)):
        total += a[i, m] * b[j, m]
    return total


@exact
def factor(gram: Any) -> Any:
    """W = L⁻ᵀ for the Cholesky factor L, and whether G is positive definite."""
    size = len(gram)
    lower, root = np.zeros((size, size)), np.zeros((size, size))
    for j in range(size):
        for i in range(j + 1):
            rest = gram[j, i] - _dot(lower, j, lower, i, 0, i)
            lower[j, i] = rest / lower[i, i] if i < j else np.sqrt(rest)
        if not 0 < lower[j, j] < math.inf:
            return root, False
        for i in range(j + 1):
            root[i, j] = ((i == j) - _dot(root, i, lower, j, i, j)) / lower[j, j]
    return root, True


@vectorized
def times(matrix: Any, vectors: Any) -> Any:
    """The vectors and their products are rows. Four at a time share each reading of the matrix."""
    products, whole = np.zeros((len(vectors), len(matrix))), len(vectors) & -4
    for k in range(0, whole, 4):
        for i in range(len(matrix)):
            s = t = u = v = 0.0
            for j in range(matrix.shape[1]):
                x = matrix[i, j]
                s, t = s + x * vectors[k, j], t + x * vectors[k + 1, j]
                u, v = u + x * vectors[k + 2, j], v + x * vectors[k + 3, j]
            products[k, i], products[k + 1, i], products[k + 2, i], products[k + 3, i] = s, t, u, v
    for k in range(whole, len(vectors)):
        _gradient(matrix, products[k], vectors[k], products[k])
    return products


@vectorized
def transposed_times(matrix: Any, vectors: Any) -> Any:
    products = np.zeros((len(vectors), matrix.shape[1]))
    for k in range(len(vectors)):
        for i in range(len(matrix)):
            factor = vectors[k, i]
            for j in range(matrix.shape[1]):
                products[k, j] += matrix[i, j] * factor
    return products


@exact
def solve(rows: Any) -> bool:
    """Gauss's elimination turns the right part of [A, B] into A⁻¹B, unless a pivot is zero."""
    size = len(rows)
    for j in range(size):
        pivot = j + np.argmax(np.abs(rows[j:, j]))
        if rows[pivot, j] == 0:
            return False
        for m in range(j, rows.shape[1]):
            rows[j, m], rows[pivot, m] = rows[pivot, m], rows[j, m]
        _eliminate(rows, j, j + 1, size, j + 1)
    for j in range(size - 1, -1, -1):
        _eliminate(rows, j, 0, j, size)
        rows[j, size:] /= rows[j, j]
    return True


@vectorized
def _eliminate(rows: Any, j: int, top: int, bottom: int, left: int) -> None:
    """Take from some rows the multiples of row j that would clear their column j."""
    own = rows[j, left:].copy()
    for i in range(top, bottom):
        multiple = rows[i, j] / rows[j, j]
        for m in range(len(own)):
            rows[i, np.uint64(left + m)] -= multiple * own[m]


@vectorized
def _gradient(gram: Any, target: Any, beta: Any, gradient: Any) -> None:
    for j in range(len(gram)):
        total = 0.0
        for i in range(len(beta)):
            total += gram[j, i] * beta[i]
        gradient[j] = total - target[j]


@exact
def descend(
    gram: Any, target: Any, l1: Any, anchor: Any, rate: float, steps: int, tolerance: float
) -> Any:
    size = len(target)
    beta, moved, costs = np.zeros(size), np.zeros(size), np.zeros(steps)
    gradient, anchor_gradient = np.zeros(size), np.zeros(size)
    _gradient(gram, target, anchor, anchor_gradient)
    _gradient(gram, target, beta, gradient)
    for step in range(steps):
        squared_slope = 0.0
        for j in range(size):
            moved[j] = _shrink(beta[j] - rate * gradient[j], rate * l1[j])
            slope = (moved[j] - beta[j]) / rate if l1[j] else gradient[j]
            squared_slope += slope * slope
        if math.sqrt(squared_slope) < tolerance:
            return beta, costs[:step]
        for j in range(size):
            beta[j] = moved[j]
        _gradient(gram, target, beta, gradient)
        cost = 0.0
        for j in range(size):
            # Measured from the anchor, a cost near the optimum does not cancel.
            slope = 0.5 * (gradient[j] + anchor_gradient[j])
            cost += (beta[j] - anchor[j]) * slope + l1[j] * abs(beta[j])
        costs[step] = cost
        if not math.isfinite(cost):
            return beta, costs[: step + 1]
    return beta, costs


@vectorized
def sweep(gram: Any, target: Any, l1: Any, start: Any, sweeps: int, tolerance: float) -> Any:
    beta = start.copy()
    for _ in range(sweeps):
        largest = 0.0
        for j in range(len(beta)):
            if gram[j, j] > 0:
                pull = target[j] + gram[j, j] * beta[j]
                for i in range(len(beta)):
                    pull -= gram[j, i] * beta[i]
                value = _shrink(pull, l1[j]) / gram[j, j]
                largest = max(largest, gram[j, j] * (value - beta[j]) * (value - beta[j]))
                beta[j] = value
        if largest <= tolerance:
            return beta, True
    return beta, False
