"""The kinds of robust standard errors. Each knows its own meat, and its small-sample factor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import add

from purereg.algebra import Matrix
from purereg.algebra.keyed_sums import joined
from purereg.algebra.precision import FEW_CLUSTERS, AnyMatrix, Precision
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.stream import Stream
from purereg.errors import PureregError, counted, option, quoted
from purereg.inference.cluster_sums import Clusters, ClusterSums, passes_for, summed_by_cell
from purereg.inference.covariance import Covariance
from purereg.inference.level_meat import LevelClusters, LevelMeat, LevelSquares
from purereg.inference.meat import FactorMeat, SquareMeat
from purereg.inference.score_sums import (
    Scores,
    outer_products,
    summed_squares,
    without_constant,
)
from purereg.inference.window_sums import summed_windows
from purereg.options.inference import InferenceOptions, same_cluster_twice
from purereg.solvers.estimate import Estimate

Meat = SquareMeat | FactorMeat | LevelMeat


class ErrorKind:
    lags: int | None = None
    ways: Sequence[Clusters] = ()  # of clustering
    why_zero = "the terms fit all the rows that bear on them exactly"

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        """With `compact`, a large category may be kept apart, as it is in the bread."""
        raise NotImplementedError

    def correction(self, rows: int, rank: int) -> float:
        return rows / (rows - rank)


class Heteroskedastic(ErrorKind):
    """hc1: Σ u uᵀ over the rows."""

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        return _of_rows(*summed_squares(stream, scores, None, 0.0, compact), scores.precision)


@dataclass
class LeverageAdjusted(ErrorKind):
    """hc2 and hc3: each u is first divided by (1 − leverage)^power."""

    power: float

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        assert estimate.inverse is not None
        precise = scores.precision.extended or estimate.cancels
        leverage = Covariance.of_inverse(estimate.inverse, precise).on(stream.backend)
        gram, cancellation = summed_squares(stream, scores, leverage, self.power, compact)
        return _of_rows(gram, cancellation, scores.precision)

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

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        if not self.lags:
            return super().meat(stream, estimate, scores, compact)
        precision, windows = scores.precision, summed_windows(stream, scores, self.lags)
        length = precision.matrix([[precision.number(self.lags + 1)] * len(windows)])
        return SquareMeat.of(windows / length, precision)


@dataclass
class Clustered(ErrorKind):
    """Σ u uᵀ, where u is summed over each cluster."""

    ways: Sequence[Clusters] = ()
    why_zero = "the terms fit every cluster's mean exactly"

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        matrix = estimate.matrix
        sums = summed_by_cell(stream, scores, estimate.rows, self.ways)
        if compact and passes_for(matrix, estimate.rows, self.ways) == 1:
            return LevelClusters(next(sums), matrix)
        if self.ways[0].total > max(matrix.size, FEW_CLUSTERS):
            return SquareMeat.of(_squared(sums, matrix), scores.precision)
        slabs = [slab for part in sums for slab in part.written_out(matrix)]
        return FactorMeat(joined(Matrix.vstack, slabs).map(lambda part: part.T))

    def correction(self, rows: int, rank: int) -> float:
        fewest = min(way.total for way in self.ways)
        return fewest / (fewest - 1) * (rows - 1) / (rows - rank)


class TwiceClustered(Clustered):
    """Cameron, Gelbach and Miller's: by each column, less by the cells that both have counted."""

    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        first, second, shared = self.squares(stream, estimate, scores)
        gross = SquareMeat.of(first + second + shared, scores.precision)
        return gross._replace(matrix=first + second - shared, is_difference=True)

    def squares(self, stream: Stream, estimate: Estimate, scores: Scores) -> list[AnyMatrix]:
        return [
            _squared(summed_by_cell(stream, scores, estimate.rows, ways), estimate.matrix)
            for ways in (self.ways[:1], self.ways[1:], self.ways)
        ]


def _of_rows(gram: Gram, cancellation: float, precision: Precision) -> Meat:
    if gram.apart:
        return LevelSquares(gram, precision, cancellation)
    return SquareMeat.of(gram.matrix, precision, cancellation)


def _squared(sums: Iterable[ClusterSums], matrix: ModelMatrix) -> AnyMatrix:
    slabs = (slab for part in sums for slab in part.written_out(matrix))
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
