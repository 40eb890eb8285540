"""Functions of columns that families need, each written so that it keeps its digits."""

import math
from collections.abc import Callable

from purereg.algebra import Matrix

_ROUNDING = 2.0**-53
# From here on, five terms of Stirling's series are exact to rounding.
STIRLING_FROM = 20.0


def on_distinct(function: Callable[[float], float], column: Matrix) -> Matrix:
    """A function that no backend has. Counts repeat, so it is called once for each value."""
    values, codes = column.backend.unique(column)
    return column.backend.take(Matrix.from_columns([list(map(function, values.column()))]), codes)


def y_log1p(y: Matrix, excess: Matrix) -> Matrix:
    """y log(1 + excess), where the excess is −1 only if y is too small to matter."""
    return y * (excess + excess.apply("equal", -1.0) * _ROUNDING).apply("log1p")


def y_log_ratio(y: Matrix, mean: Matrix) -> Matrix:
    """y log(y / μ), which is 0 at y = 0."""
    return y_log1p(y, (y - mean) / mean)


def factorial_excess(x: Matrix) -> Matrix:
    return on_distinct(log_factorial_excess, x)


def log_factorial_excess(x: float) -> float:
    """log x! − (x log x − x), whose two parts would cancel for a large x."""
    if x < STIRLING_FROM:
        return math.lgamma(x + 1) - x * math.log(x) + x if x else 0.0
    u = 1 / (x * x)
    series = 1 / 12 - u * (1 / 360 - u * (1 / 1260 - u * (1 / 1680 - u / 1188)))
    return math.log(2 * math.pi * x) / 2 + series / x
