"""Kernels that a backend may provide for speed. Each has a default here, over the required ones."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from purereg.algebra.matrix import Matrix
from purereg.algebra.protocol import Backend, Panels, Shift

# From here on erfc nears its underflow, and six terms of the asymptotic series are exact.
_ASYMPTOTIC_FROM, _ASYMPTOTIC_TERMS = 25.0, 6


def kernel(backend: Backend, name: str) -> Callable[..., Any]:
    """The backend's own method of that name, or else the default."""
    return getattr(backend, name, None) or partial(DEFAULTS[name], backend)


def transposed_linear(backend: Backend, panels: Panels, shift: Shift, values: Matrix) -> Matrix:
    """Zᵀ V, for Z = [1, panels − shift] and a matrix V with the same rows."""
    vectors = [values[:, j].with_backend(backend) for j in range(values.shape[1])]
    columns = (panel[:, j].with_backend(backend) for panel in panels for j in range(panel.shape[1]))
    shifted = (column - centre for column, centre in zip(columns, shift))
    sums = [[(z * v).sum() for v in vectors] for z in shifted]
    return Matrix([[v.sum() for v in vectors], *sums]).on(backend)


def derivatives(
    backend: Backend, panels: Panels, shift: Shift, scores: Matrix, curvatures: Matrix
) -> tuple[Matrix, Matrix]:
    """Zᵀ scores, and side by side Zᵀ diag(c) Z for each column c of the curvatures."""
    gradients = kernel(backend, "transposed_linear")(panels, shift, scores)
    weights = (curvatures[:, j] for j in range(curvatures.shape[1]))
    return gradients, backend.stack([backend.moments(panels, shift, c) for c in weights])


def group_moments(
    backend: Backend, panels: Panels, codes: Matrix, centres: Matrix, weights: Matrix | None
) -> Matrix:
    """For each code, the upper triangle of ZᵀWZ by rows, with Z = [1, panels − its centres]."""
    columns = [panel[:, j].with_backend(backend) for panel in panels for j in range(panel.shape[1])]
    z = [column - backend.take(centres[:, j], codes) for j, column in enumerate(columns)]
    wz = z if weights is None else [column * weights for column in z]
    products = [z[i] * wz[j] for i in range(len(z)) for j in range(i, len(z))]
    if weights is None:
        return backend.group_sums([*z, *products], codes, len(centres), False)[0]
    return backend.group_sums([weights, *wz, *products], codes, len(centres), False)[0][:, 1:]


def erfcx(backend: Backend, column: Matrix) -> Matrix:
    """exp(x²) erfc(x), of numbers from 0 up."""
    return Matrix.from_columns([list(map(_erfcx, column.column()))]).on(backend)


def _erfcx(x: float) -> float:
    if x < _ASYMPTOTIC_FROM:
        return math.exp(x * x) * math.erfc(x)
    series = 1.0
    for n in range(_ASYMPTOTIC_TERMS, 0, -1):
        series = 1 - (2 * n - 1) / (2 * x * x) * series
    return series / (x * math.sqrt(math.pi))


def sparse_times(
    backend: Backend, rows: Matrix, columns: Matrix, values: Matrix, count: int, matrix: Matrix
) -> Matrix:
    """S B, for the matrix S of `count` rows that has each value at its row and column."""
    products = backend.elementwise("multiply", backend.take(matrix, columns), values)
    return backend.group_sums([products], rows, count, False)[0][:, 1:]


def level_sums(
    backend: Backend, panels: Panels, weights: Matrix | None, scores: Matrix | None,
    codes: Matrix, count: int,
) -> Matrix:  # fmt: skip
    """For each code, the sums of [scores, weights ∘ panels] over its rows."""
    if weights is not None:
        panels = [backend.elementwise("multiply", panel, weights) for panel in panels]
    summed = panels if scores is None else [scores, *panels]
    return backend.group_sums(summed, codes, count, False)[0][:, 1:]


def within_levels(
    backend: Backend, panels: Panels, shift: Shift, codes: Panels, tables: Panels
) -> Matrix:
    """panels − shift, less the row of each table that its column of the codes picks."""
    within = backend.stack(panels) - Matrix([list(shift)])
    columns = (panel[:, j] for panel in codes for j in range(panel.shape[1]))
    for column, table in zip(columns, tables):
        within -= backend.take(table, column)
    return within


def components(backend: Backend, starts: Matrix, ends: Matrix, count: int) -> Matrix:
    """For each of `count` nodes, the lowest one that the edges connect it to (union-find)."""
    parents = list(range(count))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for start, end in zip(map(int, starts.column()), map(int, ends.column())):
        if parents[start] != parents[end]:
            a, b = root(start), root(end)
            parents[max(a, b)] = min(a, b)
    return Matrix.from_columns([[float(root(node)) for node in range(count)]]).on(backend)


def lasso_path(
    backend: Backend, matrix: Matrix, weights: Matrix | None, target: Matrix, l1: Matrix,
    start: Matrix, alphas: Sequence[float],
) -> Matrix:  # fmt: skip
    """For each α, the β with the least ½ ΔᵀG Δ − gᵀΔ + α Σ l1 |β|, where Δ = β − start.

    Without weights, G is the matrix and g the target. With them, for the matrix Z, G is
    Zᵀ diag(weights) Z and g is Zᵀ target.
    """
    from purereg.algebra.active_set import ActiveSet
    from purereg.algebra.costs import GramCost, RowCost, not_zero

    matrix, target = matrix.on(backend), target.on(backend)
    cost = GramCost(matrix, target) if weights is None else RowCost(matrix, weights, target)
    amounts, origin = (list(map(float, vector.column())) for vector in (l1, start))
    return ActiveSet(cost, amounts, not_zero(origin)).path(list(map(float, alphas)))


DEFAULTS: dict[str, Callable[..., Any]] = {
    "transposed_linear": transposed_linear,
    "derivatives": derivatives,
    "group_moments": group_moments,
    "erfcx": erfcx,
    "sparse_times": sparse_times,
    "components": components,
    "lasso_path": lasso_path,
    "level_sums": level_sums,
    "within_levels": within_levels,
}
