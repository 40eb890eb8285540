"""Sums by key, for keys so many that a Python object for each would cost more than the sums."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from purereg.algebra.double import Double
from purereg.algebra.matrix import Matrix

# Up to this many sums only pile up, as grouping them at each merge would repeat the work.
_MOST_UNGROUPED = 1 << 19


class KeyedSums(NamedTuple):
    """Rows of sums, each under a key. Two of them add up."""

    keys: Matrix
    sums: Double
    is_grouped: bool = False  # each key occurs once, in rising order

    @classmethod
    def of(cls, keys: Matrix, values: Double) -> KeyedSums:
        backend = keys.backend
        distinct, codes = backend.unique(keys)
        parts = backend.group_sums([values.high], codes, len(distinct), values.precise)
        if values.low is not None:
            parts += backend.group_sums([values.low], codes, len(distinct), False)
        sums = (Double(part[:, 1:], None, values.precise) for part in parts)
        return cls(distinct, reduce(Double.plus, sums), True)

    def grouped(self) -> KeyedSums:
        return self if self.is_grouped else KeyedSums.of(self.keys, self.sums)

    def __add__(self, other: KeyedSums) -> KeyedSums:  # type: ignore[override]
        keys = Matrix.vstack([self.keys, other.keys])
        both = KeyedSums(keys, joined(Matrix.vstack, [self.sums, other.sums]))
        return both if len(keys) * both.sums.width <= _MOST_UNGROUPED else both.grouped()


def joined(join: Callable[[list[Matrix]], Matrix], parts: Sequence[Double]) -> Double:
    """The parts beside or below each other, as `join` puts matrices."""
    high = join([part.high for part in parts])
    if not parts[0].precise:
        return Double(high, None, False)
    return Double(high, join([h * 0.0 if low is None else low for h, low, _ in parts]), True)
