"""Kernels that a backend may provide for speed. Each has a default here, over the required ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

from purereg.algebra.matrix import Matrix
from purereg.algebra.protocol import Backend, Panels, Shift


def kernel(backend: Backend, name: str) -> Callable[..., Any]:
    """The backend's own method of that name, or else the default."""
    return getattr(backend, name, None) or partial(DEFAULTS[name], backend)


def transposed_linear(backend: Backend, panels: Panels, shift: Shift, values: Matrix) -> Matrix:
    """Zᵀ V, for Z = [1, panels − shift] and a matrix V with the same rows."""
    sums = [Matrix([values[:, j].sum() for j in range(values.shape[1])])]
    first = 0
    for panel in panels:
        if width := panel.shape[1]:
            shifted = backend.normalize(panel, shift[first : first + width], [1.0] * width)
            sums.append(backend.matmul(values.T, shifted))
        first += width
    return backend.stack(sums).T


DEFAULTS: dict[str, Callable[..., Any]] = {
    "transposed_linear": transposed_linear,
}
