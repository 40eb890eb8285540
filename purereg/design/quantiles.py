"""Exact quantiles of a stream's variable, in bounded memory.

A pass sums up the values in a sketch of known accuracy. That tells between which two values a rank
lies, and the next pass sketches only what is between those, until a sketch holds every value.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from purereg.design.batch import Batch
from purereg.design.cells import sizes_of
from purereg.design.stream import Stream

# Each pass leaves some hundred times fewer rows in question, so a billion take about four.
SKETCH_POINTS = 4096


class _Bracket(NamedTuple):
    """The values strictly between two others."""

    low: float = -math.inf
    high: float = math.inf


class _Sketch(NamedTuple):
    """Some of a bracket's values, each counting also the rows of those left out just below it."""

    values: list[float]
    counts: list[float]
    below: float  # the rows below the bracket
    slack: float = 0  # how many more rows than counted may lie at or below any value

    def __add__(self, other: Any) -> _Sketch:
        merged = Counter(dict(zip(self.values, self.counts)))
        merged.update(dict(zip(other.values, other.counts)))
        values = sorted(merged)
        counts: list[float] = [merged[value] for value in values]
        return _Sketch(values, counts, self.below + other.below, self.slack + other.slack).thinned()

    def thinned(self) -> _Sketch:
        if len(self.values) <= SKETCH_POINTS:
            return self
        ranks = list(accumulate(self.counts))
        total = int(ranks[-1])
        step = math.ceil(total / SKETCH_POINTS)
        kept = sorted({bisect_left(ranks, rank) for rank in range(total, 0, -step)})
        counts = [rank - before for before, rank in pairwise([0, *(ranks[i] for i in kept)])]
        return _Sketch([self.values[i] for i in kept], counts, self.below, self.slack + step)

    def narrowed(self, bracket: _Bracket, rank: int) -> _Bracket | float:
        """The value of this rank, or else a bracket that holds it, unless it is its upper end."""
        ranks = [self.below + rows for rows in accumulate(self.counts)]
        high = bisect_left(ranks, rank)
        if high == len(ranks):
            return bracket.high
        if not self.slack:
            return self.values[high]
        low = bisect_left(ranks, rank - self.slack) - 1
        return _Bracket(self.values[low] if low >= 0 else bracket.low, self.values[high])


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
        sought = dict.fromkeys(ranks, _Bracket())
        while sought:
            brackets = list(set(sought.values()))
            task = partial(_sketches, self._variable, brackets)
            sketches = dict(zip(brackets, self._stream.reduce(task)))
            results = {rank: sketches[b].narrowed(b, rank) for rank, b in sought.items()}
            sought = {rank: r for rank, r in results.items() if isinstance(r, _Bracket)}
            found |= {rank: r for rank, r in results.items() if not isinstance(r, _Bracket)}
        return found


def _sketches(variable: int, brackets: list[_Bracket], batch: Batch) -> tuple[_Sketch, ...]:
    distinct, codes = batch.backend.unique(batch.variable(variable))
    values, counts = distinct.column(), sizes_of(codes, len(distinct))
    below = list(accumulate(counts, initial=0.0))
    sketches = []
    for low, high in brackets:
        start, end = bisect_right(values, low), bisect_left(values, high)
        sketches.append(_Sketch(values[start:end], counts[start:end], below[start]).thinned())
    return tuple(sketches)
