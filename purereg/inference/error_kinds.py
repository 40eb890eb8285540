"""The kinds of robust standard errors. Each knows its own meat, and its small-sample factor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import add

from purereg.algebra import Matrix
from purereg.algebra.keyed_sums import joined
from purereg.algebra.precision import FEW_CLUSTERS, AnyMatrix
from purereg.design.stream import Stream
from purereg.errors import PureregError, counted, option, quoted
from purereg.inference.cluster_sums import Clusters, summed_by_cell
from purereg.inference.covariance import Covariance
from purereg.inference.meat import FactorMeat, Meat, SquareMeat
from purereg.inference.score_sums import (
    Scores,
    outer_products,
    summed_squares,
    without_constant,
)
from purereg.inference.window_sums import summed_windows
from purereg.options.inference import InferenceOptions, same_cluster_twice
from purereg.solvers.estimate import Estimate


class ErrorKind:
    lags: int | None = None
    ways: Sequence[Clusters] = ()  # of clustering
    why_zero = "the terms fit all the rows that bear on them exactly"

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores) -> Meat:
        raise NotImplementedError

    def correction(self, rows: int, rank: int) -> float:
        return rows / (rows - rank)


class Heteroskedastic(ErrorKind):
    """hc1: Σ u uᵀ over the rows."""

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores) -> SquareMeat:
        return SquareMeat.of(summed_squares(stream, scores, None, 0.0)[0], scores.precision)


@dataclass
class LeverageAdjusted(ErrorKind):
    """hc2 and hc3: each u is first divided by (1 − leverage)^power."""

    power: float

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores) -> Meat:
        assert estimate.inverse is not None
        precise = scores.precision.extended or estimate.cancels
        leverage = Covariance.of_inverse(estimate.inverse, precise).on(stream.backend)
        matrix, cancellation = summed_squares(stream, scores, leverage, self.power)
        return SquareMeat.of(matrix, scores.precision, cancellation)

    def correction(self, rows: int, rank: int) -> float:
        return 1.0


@dataclass
class NeweyWest(Heteroskedastic):
    """hac: Σ (1 − |s − t| / (lags + 1)) uₛ uₜᵀ over the pairs of rows at most `lags` apart."""

    lags: int = 0

    @classmethod
    def of(cls, lags: int | None, rows: int) -> NeweyWest:
        if lags is None:  # ⌊4 (n / 100)^(2/9)⌋, in whole numbers, which do not round down
            lags = next(n for n in count() if (n + 1) ** 9 * 100**2 > 4**9 * rows**2)
        if lags >= rows:
            raise PureregError(
                f"{option('lags', lags)} reaches past the {counted(rows, 'row')} fitted. "
                "Choose far fewer lags than rows."
            )
        return cls(lags)

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores) -> SquareMeat:
        if not self.lags:
            return super().meat(stream, estimate, scores)
        precision, windows = scores.precision, summed_windows(stream, scores, self.lags)
        length = precision.matrix([[precision.number(self.lags + 1)] * len(windows)])
        return SquareMeat.of(windows / length, precision)


@dataclass
class Clustered(ErrorKind):
    """Σ u uᵀ, where u is summed over each cluster."""

    ways: Sequence[Clusters] = ()
    why_zero = "the terms fit every cluster's mean exactly"

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores) -> Meat:
        if self.ways[0].total > max(estimate.matrix.size, FEW_CLUSTERS):
            return SquareMeat.of(_by_cell(stream, estimate, scores, self.ways), scores.precision)
        sums = list(summed_by_cell(stream, scores, estimate.rows, self.ways))
        return FactorMeat(joined(Matrix.vstack, sums).map(lambda part: part.T))

    def correction(self, rows: int, rank: int) -> float:
        fewest = min(way.total for way in self.ways)
        return fewest / (fewest - 1) * (rows - 1) / (rows - rank)


class TwiceClustered(Clustered):
    """Cameron, Gelbach and Miller's: by each column, less by the cells that both have counted."""

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores) -> Meat:
        first, second = (_by_cell(stream, estimate, scores, [way]) for way in self.ways)
        shared = _by_cell(stream, estimate, scores, self.ways)
        gross = SquareMeat.of(first + second + shared, scores.precision)
        return gross._replace(matrix=first + second - shared, is_difference=True)


def _by_cell(
    stream: Stream, estimate: Estimate, scores: Scores, ways: Sequence[Clusters]
) -> AnyMatrix:
    slabs = summed_by_cell(stream, scores, estimate.rows, ways)
    return without_constant(reduce(add, map(outer_products, slabs)))


_BY_ROW = {"hc1": Heteroskedastic(), "hc2": LeverageAdjusted(0.5), "hc3": LeverageAdjusted(1.0)}


def error_kind(options: InferenceOptions, stream: Stream, rows: int) -> ErrorKind:
    if options.kind == "hac":
        return NeweyWest.of(options.lags, rows)
    if options.kind == "cluster":
        return _clustered(stream)
    return _BY_ROW[options.kind]


def _clustered(stream: Stream) -> Clustered:
    names = {side: name for side, name in stream.design.sides.items() if side.holds_clusters}
    if len(set(names.values())) < len(names):
        raise same_cluster_twice()
    ways = [Clusters.of(stream, side) for side in names]
    for way in ways:
        if way.total < 2:
            name = quoted(names[way.side])
            raise PureregError(f"{option('cluster')} needs two clusters or more in {name}.")
    return Clustered(ways) if len(ways) == 1 else TwiceClustered(ways)
