"""A purereg backend that adds up cross-products with `math.fsum`."""

import math
from operator import mul

import pluggy

from purereg.backend_kit import Backend, Matrix, Panels, PythonBackend, Shift


class FsumBackend(PythonBackend):
    name = "fsum"

    def moments(self, panels: Panels, shift: Shift, weights: Matrix | None) -> Matrix:
        x = self.stack(panels)  # lists of floats, whatever the panels hold
        z = [[1.0] * len(x)]
        z += [[value - centre for value in column] for column, centre in zip(x.columns(), shift)]
        weighted = z
        if weights is not None:
            factors = weights.column()
            weighted = [list(map(mul, column, factors)) for column in z]
        return Matrix.from_columns([[_dot(a, b) for a in weighted] for b in z], self)


def _dot(a: list[float], b: list[float]) -> float:
    try:
        return math.fsum(map(mul, a, b))
    except (OverflowError, ValueError):  # the core expects a non-finite result, not an error
        return math.nan


@pluggy.HookimplMarker("purereg")
def purereg_backend(device: str | None) -> Backend:
    return FsumBackend(device)
