"""Exact quantiles of a stream's variable, in bounded memory, by Floyd and Rivest's selection.

A sample tells between which two values a rank most likely lies. The next pass counts the rows on
either side, and samples only those between, until a sample holds them all.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.sparse import sums_by
from purereg.design.batch import Batch
from purereg.design.stream import Stream

# For each window. A pass then leaves 30 times fewer rows in question, so a billion take five.
SAMPLE_SIZE = 8192
# Of a rank's place in a sample. A window that misses its rank costs one more pass.
_DEVIATIONS = 3
# Its multiples spread evenly, and fall in with no period of the rows.
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class _Window(NamedTuple):
    """The values strictly between two others."""

    low: float
    high: float
    rows: float  # about how many


class _Census(NamedTuple):
    """Cell 2i is edge i itself, and cell 2i + 1 lies between it and the next."""

    sizes: Matrix
    sample: list[float]

    def __add__(self, other: Any) -> _Census:
        return _Census(self.sizes + other.sizes, self.sample + other.sample)


class StreamValues:
    """The values of one of the variables of a stream that has rows."""

    def __init__(self, stream: Stream, variable: int) -> None:
        self._stream, self._variable = stream, variable

    def quantiles(self, probabilities: Sequence[Fraction]) -> list[float]:
        """R's type 7, which interpolates between the sorted values at 1 + (n − 1) p."""
        places = [1 + (self._stream.tally.used - 1) * p for p in probabilities]
        ranked = self._ranked({*map(math.floor, places), *map(math.ceil, places)})
        quantiles = []
        for place in places:
            low, high = (Fraction(ranked[rank(place)]) for rank in (math.floor, math.ceil))
            quantiles.append(float(low + (high - low) * (place % 1)))
        return quantiles

    def _ranked(self, ranks: Collection[int]) -> dict[int, float]:
        """The values that stand at these places in rising order, counted from 1."""
        found: dict[int, float] = {}
        sought = dict.fromkeys(ranks, _Window(-math.inf, math.inf, self._stream.tally.used))
        while sought:
            windows = set(sought.values())
            edges = sorted({-math.inf, math.inf, *(end for w in windows for end in w[:2])})
            is_sampled = [any(w.low <= edge < w.high for w in windows) for edge in edges]
            share = SAMPLE_SIZE * len(windows) / sum(window.rows for window in windows)
            census = self._stream.reduce(partial(_census, self._variable, edges, is_sampled, share))
            census.sample.sort()
            results = {rank: _narrowed(census, edges, rank) for rank in sought}
            sought = {rank: r for rank, r in results.items() if isinstance(r, _Window)}
            found |= {rank: r for rank, r in results.items() if not isinstance(r, _Window)}
        return found


def _census(
    variable: int, edges: list[float], is_sampled: list[bool], share: float, batch: Batch
) -> _Census:
    x, take = batch.variable(variable), batch.backend.take
    last = _last_edge(x, edges[:-1])
    is_between = take(Matrix(edges), last).apply("less", x)
    sizes = sums_by(2.0 * last + is_between, 2 * len(edges))
    rows = batch.backend.nonzero(take(Matrix(is_sampled), last) * is_between)
    if share < 1 and (count := len(rows)):
        chosen = {int(i * _GOLDEN_RATIO % 1 * count) for i in range(math.ceil(share * count))}
        rows = take(rows, Matrix(sorted(chosen)))
    return _Census(sizes, take(x, rows).column())


def _last_edge(x: Matrix, edges: list[float]) -> Matrix:
    """For each row, the position of the last edge that is not above it: a binary search."""
    halvings = (len(edges) - 1).bit_length()
    padded = Matrix(edges + [math.inf] * (2**halvings - len(edges)))
    position = x * 0.0
    for step in (2**power for power in reversed(range(halvings))):
        position += step
        position -= step * x.apply("less", x.backend.take(padded, position))
    return position


def _narrowed(census: _Census, edges: list[float], rank: int) -> _Window | float:
    """The value of this rank, or else a window that most likely holds it."""
    sizes = census.sizes.column()
    below = list(accumulate(sizes, initial=0.0))
    cell = bisect_left(below, rank) - 1
    edge, is_between = divmod(cell, 2)
    if not is_between:
        return edges[edge]
    low, high, size = edges[edge], edges[edge + 1], sizes[cell]
    sample = census.sample[bisect_right(census.sample, low) : bisect_left(census.sample, high)]
    if len(sample) == size:
        return sample[int(rank - below[cell]) - 1]
    values, p = [low, *sample, high], (rank - below[cell]) / (size + 1)
    gaps = len(values) - 1
    reach = _DEVIATIONS * (1 + math.sqrt(gaps * p * (1 - p)))
    first, last = max(math.floor(gaps * p - reach), 0), min(math.ceil(gaps * p + reach), gaps)
    return _Window(values[first], values[last], size * (last - first) / gaps)
