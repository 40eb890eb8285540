"""Sums by key, for keys so many that a Python object for each would cost more than the sums."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from purereg.algebra import arrays
from purereg.algebra.double import Double
from purereg.algebra.matrix import Matrix

# Up to this many sums only pile up, as grouping them at each merge would repeat the work.
_MOST_UNGROUPED = 1 << 19
_ROUNDER = 1.5 * 2.0**52  # adding and subtracting it leaves the nearest whole number


class KeyedSums(NamedTuple):
    """Rows of sums, each under a key. Two of them add up."""

    keys: Matrix
    sums: Double
    is_grouped: bool = False  # each key occurs once, in rising order

    @classmethod
    def of(cls, keys: Matrix, values: Double, count: int | None = None) -> KeyedSums:
        """Keys that are known to be below a small `count` need not be searched for."""
        if count is not None and count <= len(keys):
            sums = sums_by_code([values], keys, count, counted=True)
            found = keys.backend.nonzero(sums.high[:, 0])
            return cls(found, sums.map(lambda part: part[:, 1:]).taken(keys.backend, found), True)
        distinct, codes = keys.backend.unique(keys)
        return cls(distinct, sums_by_code([values], codes, len(distinct)), True)

    def grouped(self) -> KeyedSums:
        return self if self.is_grouped else KeyedSums.of(self.keys, self.sums)

    def __add__(self, other: KeyedSums) -> KeyedSums:  # type: ignore[override]
        keys = Matrix.vstack([self.keys, other.keys])
        both = KeyedSums(keys, joined(Matrix.vstack, [self.sums, other.sums]))
        return both if len(keys) * both.sums.width <= _MOST_UNGROUPED else both.grouped()


def sums_by_code(
    parts: Sequence[Double], codes: Matrix, count: int, counted: bool = False
) -> Double:
    """For each code, the sum of each column of the parts, and if `counted` first its rows."""
    backend, precise = parts[0].high.backend, parts[0].precise
    sums = backend.group_sums([part.high for part in parts], codes, count, precise)
    if any(part.low is not None for part in parts):
        lows = backend.group_sums(list(map(_low, parts)), codes, count, False)[0]
        sums.append(backend.stack([Matrix.zeros(count), lows[:, 1:]]))
    wanted = sums if counted else [part[:, 1:] for part in sums]
    return reduce(Double.plus, (Double(part, None, precise) for part in wanted))


def split_keys(keys: Matrix, width: int) -> tuple[Matrix, Matrix]:
    """i and j, for keys i · width + j with j below the width."""
    i = (keys - (width - 1) / 2) / width + _ROUNDER - _ROUNDER
    return i, keys - i * width


def as_table(column: Matrix, height: int) -> Matrix:
    """A column cut into pieces of this height, which stand side by side."""
    shape = (height, len(column) // height)
    if column.in_lists:
        entries = column.column()
        pieces = [entries[start : start + height] for start in range(0, len(column), height)]
        return Matrix.wrap(pieces, shape, column.backend)
    return Matrix.wrap(arrays.reshaped(column.data, shape[::-1]).T, shape, column.backend)


def joined(join: Callable[[list[Matrix]], Matrix], parts: Sequence[Double]) -> Double:
    """The parts beside or below each other, as `join` puts matrices."""
    high = join([part.high for part in parts])
    if not parts[0].precise:
        return Double(high, None, False)
    return Double(high, join(list(map(_low, parts))), True)


def _low(values: Double) -> Matrix:
    return values.high * 0.0 if values.low is None else values.low
