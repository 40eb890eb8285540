"""Functions of columns that families need, each written so that it keeps its digits."""

import math
from collections.abc import Callable

from purereg.algebra import Matrix

_JUST_UNDER_ONE = 1 - 2.0**-53
# From here on, five terms of Stirling's series are exact to rounding.
STIRLING_FROM = 20.0
# Below this, nine terms of the series of log(1 + u) are too.
_SERIES_BELOW, _SERIES_TERMS = 0.01, 9


def on_distinct(function: Callable[[float], float], column: Matrix) -> Matrix:
    """A function that no backend has. Counts repeat, so it is called once for each value."""
    values, codes = column.backend.unique(column)
    return column.backend.take(Matrix.from_columns([list(map(function, values.column()))]), codes)


def chosen(mask: Matrix, a: Matrix | float, b: Matrix | float) -> Matrix:
    """a where the mask is 1, and b where it is 0. Both must be finite everywhere."""
    return mask * a + (1.0 - mask) * b


def y_log1p(y: Matrix, excess: Matrix) -> Matrix:
    """y log(1 + excess), where the excess is −1 only if y is too small to matter."""
    return y * (excess * _JUST_UNDER_ONE).apply("log1p")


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


def log_ratio(a: Matrix, b: Matrix, difference: Matrix) -> Matrix:
    """log(a / b), given a − b, however close together or far apart they are."""
    is_less = difference.apply("less", 0.0)
    return (1.0 - 2.0 * is_less) * (abs(difference) / chosen(is_less, a, b)).apply("log1p")


def log1p_excess(a: Matrix, b: Matrix, difference: Matrix) -> Matrix:
    """log(1 + u) − u, for 1 + u = a / b."""
    u = difference / b
    is_small = abs(u).apply("less", _SERIES_BELOW)
    small = u * is_small
    negated = -small
    series = negated / _SERIES_TERMS
    for power in range(_SERIES_TERMS - 1, 1, -1):
        series = negated * (series + 1 / power)
    return chosen(is_small, series * small, log_ratio(a, b, difference) - u)


def digamma_excess(x: float) -> float:
    """ψ(x) − log x + 1 / 2x, which falls as 1 / x²."""
    steps = 0.0
    while x < STIRLING_FROM:  # ψ(x) = ψ(x + 1) − 1 / x
        steps += math.log1p(1 / x) - 1 / (2 * x) - 1 / (2 * x + 2)
        x += 1
    u = 1 / (x * x)
    return steps - u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u * (1 / 240 - u / 132))))
