"""Matrices held as the sum of two floats, for about 32 digits on any backend."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from purereg.algebra.matrix import Matrix
from purereg.algebra.protocol import Backend

_SPLITTER = 2.0**27 + 1


def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum and its exact error (Knuth), for floats, arrays or matrices."""
    total = a + b
    b_share = total - a
    return total, (a - (total - b_share)) + (b - b_share)


def two_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded product and its exact error (Dekker), for floats, arrays or matrices."""
    product = a * b
    (a_head, a_tail), (b_head, b_tail) = _halves(a), _halves(b)
    error = ((a_head * b_head - product) + a_head * b_tail + a_tail * b_head) + a_tail * b_tail
    return product, error


def _halves(a: Any) -> tuple[Any, Any]:
    scaled = a * _SPLITTER
    head = scaled - (scaled - a)
    return head, a - head


class Double(NamedTuple):
    """`high + low`. Without `precise`, low parts are dropped and this is plain float arithmetic."""

    high: Matrix
    low: Matrix | None
    precise: bool

    @property
    def parts(self) -> list[Matrix]:
        return [self.high] if self.low is None else [self.high, self.low]

    @property
    def width(self) -> int:
        return self.high.shape[1]

    def map(self, change: Callable[[Matrix], Matrix]) -> Double:
        """With a change that adds no rounding made to both parts."""
        low = None if self.low is None else change(self.low)
        return Double(change(self.high), low, self.precise)

    def on(self, backend: Backend) -> Double:
        return self.map(lambda part: part.on(backend))

    def rows(self, positions: list[int]) -> Double:
        return self.map(lambda part: part[positions, :])

    def column(self, position: int) -> Double:
        return self.map(lambda part: part[:, position])

    def taken(self, backend: Backend, rows: Matrix) -> Double:
        return self.map(lambda part: backend.take(part, rows))

    def minus(self, shift: Matrix | float) -> Double:
        if not self.precise:
            return Double(self.high - shift, None, False)
        return self._with(*two_sum(self.high, -shift), self.low)

    def plus(self, other: Double) -> Double:
        if not self.precise:
            return Double(self.high + other.high, None, False)
        return self._with(*two_sum(self.high, other.high), self.low, other.low)

    def times(self, other: Double) -> Double:
        if not self.precise:
            return Double(self.high * other.high, None, False)
        first = None if self.low is None else self.low * other.high
        second = None if other.low is None else self.high * other.low
        return self._with(*two_product(self.high, other.high), first, second)

    def rounded(self) -> Matrix:
        return self.high if self.low is None else self.high + self.low

    @staticmethod
    def _with(high: Matrix, low: Matrix, *corrections: Matrix | None) -> Double:
        for correction in corrections:
            if correction is not None:
                low = low + correction
        return Double(high, low, True)
