"""Tails of the normal, t, F and χ² distributions. `df` None means the normal."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

_TINY = 1e-300
_SETTLED = 5e-16  # two roundings
_TERMS = range(1, 100_000)  # of a continued fraction, at most


def two_sided_p(statistic: float, df: int | None) -> float:
    if df is None:
        return math.erfc(abs(statistic) / math.sqrt(2))
    return f_tail(statistic * statistic, 1, df)


@lru_cache(maxsize=64)
def critical_value(level: float, df: int | None) -> float:
    """The multiple of a standard error that a two-sided interval spans."""
    # The tail is convex, so Newton's method rises to the answer without passing it.
    t = 0.0 if df is None else critical_value(level, None)
    for _ in range(200):
        if df is None:
            density = math.exp(-t * t / 2) / math.sqrt(2 * math.pi)
        else:
            density = math.exp(
                -(df + 1) / 2 * math.log1p(t * t / df) - _log_beta(df / 2, 0.5)
            ) / math.sqrt(df)
        step = (two_sided_p(t, df) - (1 - level)) / (2 * density)
        t += step
        if step < 1e-10 * t:
            break
    return t


def f_tail(f: float, df1: int, df2: int) -> float:
    ratio = f * df1 / df2
    if ratio <= 0 or math.isinf(ratio):
        return float(ratio <= 0)
    a, b = df2 / 2, df1 / 2
    x, y = 1 / (1 + ratio), ratio / (1 + ratio)
    # The regularized incomplete beta function, from whichever side converges.
    front = math.exp(-a * math.log1p(ratio) - b * math.log1p(1 / ratio) - _log_beta(a, b))
    if x < (a + 1) / (a + b + 2):
        return front / _beta_fraction(a, b, x, y)
    return 1 - front / _beta_fraction(b, a, y, x)


def chi_squared_tail(statistic: float, df: int) -> float:
    a, x = df / 2, statistic / 2
    if x <= 0:
        return 1.0
    if x == math.inf:
        return 0.0
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x > a + 1:
        return front / _fraction(x + 1 - a, ((n * (a - n), x + 2 * n + 1 - a) for n in _TERMS))
    term = total = 1 / a
    while term > 1e-17 * total:
        a += 1
        term *= x / a
        total += term
    return 1 - front * total


def _beta_fraction(a: float, b: float, x: float, y: float) -> float:
    """xᵃ yᵇ / (B(a, b) Iₓ(a, b)) for y = 1 − x, by DiDonato and Morris's continued fraction."""
    gap = a * y - b * x + 1.0

    def terms() -> Iterator[tuple[float, float]]:
        for m in map(float, _TERMS):
            odd = a + m + m - 1.0
            share = m * (b - m) * x / odd
            numerator = (odd - m) * (odd - m + b) * x * share / odd
            yield numerator, m + share + (a + m) * (gap + m * (1.0 + y)) / (odd + 2.0)

    return _fraction(a * gap / (a + 1.0), terms())


def _fraction(first: float, terms: Iterable[tuple[float, float]]) -> float:
    """first + a₁ / (b₁ + a₂ / (b₂ + ...)), by Lentz's method."""
    value, c, d = first, first, 0.0
    for numerator, denominator in terms:
        d = 1.0 / (denominator + numerator * d or _TINY)
        c = denominator + numerator / c or _TINY
        factor = c * d
        value *= factor
        if abs(factor - 1.0) < _SETTLED:
            break
    return value


@lru_cache(maxsize=64)
def _log_beta(a: float, b: float) -> float:
    a, b = max(a, b), min(a, b)
    if a < 100:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # Stirling's series for lgamma(a) − lgamma(a + b), whose two large terms would cancel.
    main = b - b * math.log(a + b) - (a - 0.5) * math.log1p(b / a)
    return math.lgamma(b) + main + _stirling_rest(a) - _stirling_rest(a + b)


def _stirling_rest(x: float) -> float:
    return 1 / (12 * x) - 1 / (360 * x**3) + 1 / (1260 * x**5)
