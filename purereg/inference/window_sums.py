"""The pass behind Newey and West's errors: squares of the scores' moving sums.

Rows l apart share L + 1 − l windows of L + 1 rows. So with L rows of zeros at both ends,
Σ (window's sum)(window's sum)ᵀ / (L + 1) has Bartlett's weights, and is a plain sum of squares.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import joined
from purereg.algebra.precision import AnyMatrix
from purereg.design.batch import Batch
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.inference.score_sums import (
    Scores,
    dense_scores,
    outer_products,
    without_constant,
)

# Rows times columns of scores that are written out at once, and the fewest rows.
_SLAB, _FEWEST_ROWS = 1 << 18, 1 << 10


class Stretch(NamedTuple):
    """Consecutive rows. Adding the next stretch brings in the windows across their seam."""

    lags: int
    squares: Moments | None  # of the windows that lie wholly inside
    head: Double  # the scores of the first `lags` rows, or of all if there are fewer
    tail: Double  # and of the last

    @classmethod
    def of(cls, u: Double, lags: int) -> Stretch:
        squares = outer_products(_moving_sums(u, lags + 1)) if len(u.high) > lags else None
        return cls(lags, squares, _first(u, lags), _last(u, lags))

    def __add__(self, later: Stretch) -> Stretch:  # type: ignore[override]
        seam = Stretch.of(_followed(self.tail, later.head), self.lags)
        squares = [part.squares for part in (self, seam, later) if part.squares]
        return Stretch(
            self.lags,
            reduce(add, squares) if squares else None,
            _first(_followed(self.head, later.head), self.lags),
            _last(_followed(self.tail, later.tail), self.lags),
        )


def summed_windows(stream: Stream, scores: Scores, lags: int) -> AnyMatrix:
    """L + 1 times the weighted sum. There must be at least one lag, and more rows than lags."""
    rows: Stretch = stream.reduce(partial(_stretch, scores, lags))
    zeros = Stretch.of(rows.head.map(lambda part: part * 0.0), lags)
    squares = (zeros + rows + zeros).squares
    assert squares is not None
    return without_constant(squares)


def _stretch(scores: Scores, lags: int, batch: Batch) -> Stretch:
    return reduce(add, (Stretch.of(u, lags) for u in _written_out(scores, batch)))


def _written_out(scores: Scores, batch: Batch) -> Iterator[Double]:
    """The rows' u at every position, a slab at a time."""
    columns, step = scores.matrix.columns, max(_SLAB // scores.matrix.size, _FEWEST_ROWS)
    for start in range(0, batch.size, step):
        _, rows, by_output = scores.by_output(batch.sliced(start, start + step))
        if rows.indicators:
            identity = Matrix.identity(columns.size).on(rows.backend)
            z = rows.times(columns, Double(identity, None, False))
            yield joined(rows.backend.stack, [s.times(z) for s in by_output])
        else:
            yield dense_scores(rows, by_output)


def _moving_sums(u: Double, length: int) -> Double:
    """By doubling the windows. Differences of a running total would lose the small rows."""
    if length == 1:
        return u
    count, half = len(u.high) - length + 1, length // 2
    halves = _moving_sums(u, half)
    sums = _rows(halves, 0, count).plus(_rows(halves, half, count))
    return sums.plus(_rows(u, length - 1, count)) if length % 2 else sums


def _rows(u: Double, start: int, count: int) -> Double:
    return u.map(lambda part: part[start : start + count])


def _first(u: Double, count: int) -> Double:
    """A copy, as a view would keep all rows in memory."""
    return _rows(u, 0, min(count, len(u.high))).map(lambda part: part + 0.0)


def _last(u: Double, count: int) -> Double:
    return u.map(lambda part: part[-count:] + 0.0)


def _followed(earlier: Double, later: Double) -> Double:
    return joined(Matrix.vstack, [earlier, later])
