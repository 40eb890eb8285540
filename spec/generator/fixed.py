"""Exact sums over millions of rows, in integers that count units of 2⁻¹²⁰.

A number that is no multiple of the unit, or is not finite, becomes a decimal count of units.
Decimals are several times slower, and mix with the integers in any arithmetic.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from operator import mul
from typing import Any

from .tables import Table

Count = int | Decimal
Counts = list[Count]

SCALE = 2**120


def counts(values: Iterable[float]) -> Counts:
    scale = float(SCALE)
    return [int(y) if (y := x * scale).is_integer() else Decimal(x) * SCALE for x in values]


def columns_of(*panels: Table) -> list[Counts]:
    return [counts(xs) for panel in panels for xs in panel.columns]


def design(panels: Sequence[Table], shift: Sequence[float]) -> list[Counts]:
    """Z = [1, panels − shift]."""
    shifted = [[x - centre for x in xs] for xs, centre in zip(columns_of(*panels), counts(shift))]
    return [[SCALE] * panels[0].height, *shifted]


def dot(a: Iterable[Count], b: Iterable[Count]) -> Count:
    result: Count = sum(map(mul, a, b))
    return result


def sizes(values: Iterable[Any]) -> Counts:
    return list(map(abs, values))


def times(columns: list[Counts], factors: Sequence[Count]) -> Counts:
    return [dot(row, factors) for row in zip(*columns)]


def number(count: Count, degree: int = 1) -> Decimal:
    """What a count stands for, if it is a product of `degree` counts."""
    return Decimal(count) / int(SCALE**degree)
