"""One value that stands for all the entries of a large output (SPEC.md, section 6.3)."""

import hashlib
import math
import struct
from array import array
from collections.abc import Sequence
from operator import mul, sub

from purereg.algebra.pure.sums import total
from purereg.conformance.recipes import Columns, drawn

_ROW_SEED, _COLUMN_SEED, _LEAST_FACTOR = 1, 2, 2.0**20


def digest(columns: Columns) -> str:
    """SHA-256 of the entries as they are."""
    hashed = hashlib.sha256()
    for column in columns:
        if hasattr(column, "astype"):
            hashed.update(column.astype("<f8"))
        else:
            hashed.update(struct.pack(f"<{len(column)}d", *column))
    return hashed.hexdigest()


def canonical(columns: Columns) -> Columns:
    """With one spelling for zero and one for NaN."""
    return [[x + 0.0 if x == x else math.nan for x in column] for column in columns]


def checksum(columns: Columns) -> float:
    """rᵀ X c. Every row and column has a factor of its own, so entries cannot trade places."""
    r, c = _factors(len(columns[0]), _ROW_SEED), _factors(len(columns), _COLUMN_SEED)
    return _dot([_dot(column, r) for column in columns], c)


def _dot(values: Sequence[float], factors: Sequence[float]) -> float:
    if hasattr(values, "astype"):  # NumPy adds pairwise, which errs far less than is allowed for
        return float((values.astype(float) * factors).sum())
    return total(list(map(mul, values, factors)))


def exact_checksum(parts: list[Columns]) -> list[float]:
    """Two floats that add up to the checksum of the parts' sum, to 31 digits."""
    r, c = _factors(len(parts[0][0]), _ROW_SEED), _factors(len(parts[0]), _COLUMN_SEED)
    terms = []
    for columns in parts:
        highs, lows = zip(*(_exact_sum(_exact_products(column, r)) for column in columns))
        terms += _exact_products(highs, c) + _exact_products(lows, c)
    return _exact_sum(terms)


def _exact_products(values: Sequence[float], factors: Sequence[float]) -> list[float]:
    """A float's first 24 bits, and its other 29, multiply a factor of 21 without rounding."""
    if hasattr(values, "astype"):
        values = values.astype(float).tolist()
    heads = array("f", values)
    return [*map(mul, heads, factors), *map(mul, map(sub, values, heads), factors)]


def _exact_sum(terms: list[float]) -> list[float]:
    rounded = total(terms)
    return [rounded, total([*terms, -rounded])]


def _factors(count: int, seed: int) -> Sequence[float]:
    return drawn(count, seed, _LEAST_FACTOR, _LEAST_FACTOR, 1)
