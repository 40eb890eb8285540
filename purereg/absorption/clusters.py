"""Clusters summed as the levels of effects are, which is quicker where there are many of them."""

import math
from collections.abc import Sequence
from functools import partial

from purereg.absorption.cells import Cells
from purereg.absorption.level_sums import LevelSums
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.precision import FEW_CLUSTERS, AnyMatrix, Precision
from purereg.design.batch import Batch
from purereg.design.stream import Stream
from purereg.inference.cluster_sums import Clusters, passes_for
from purereg.inference.error_kinds import Clustered, ErrorKind, Meat, TwiceClustered
from purereg.inference.meat import SquareMeat
from purereg.inference.score_sums import Scores, dense_scores, outer_products, without_constant
from purereg.solvers.estimate import Estimate


def by_level(kind: ErrorKind) -> ErrorKind:
    """The same kind of errors, for columns that are all dense and not shifted."""
    if not kind.ways:
        return kind
    return _Clustered(kind.ways) if len(kind.ways) == 1 else _TwiceClustered(kind.ways)


class _Clustered(Clustered):
    def meat(self, stream: Stream, estimate: Estimate, scores: Scores, compact: bool) -> Meat:
        (way,) = self.ways
        if scores.precision.extended or way.total <= max(estimate.matrix.size, FEW_CLUSTERS):
            return super().meat(stream, estimate, scores, compact)
        sums = stream.reduce(partial(_by_cluster, scores, way)).total()
        # The roundings of a plain sum grow as the root of its rows, and average out over the sums.
        roundings = 1 + math.sqrt(estimate.rows) / way.total
        return SquareMeat.of(_squared(sums), Precision.FAST, roundings)


class _TwiceClustered(TwiceClustered):
    def squares(self, stream: Stream, estimate: Estimate, scores: Scores) -> list[AnyMatrix]:
        """The sums by cell give those by each column too."""
        if scores.precision.extended or passes_for(estimate.matrix, estimate.rows, self.ways) > 1:
            return super().squares(stream, estimate, scores)
        cells: Cells = stream.reduce(partial(_by_cell, scores, self.ways)).distinct()
        return list(map(_squared, (*cells.by_level, cells.sums)))


def _by_cluster(scores: Scores, way: Clusters, batch: Batch) -> LevelSums:
    batch, rows, (own,) = scores.by_output(batch)
    return LevelSums.of(rows.panels, own.high, own.high, way.of_rows(batch), way.total)


def _by_cell(scores: Scores, ways: Sequence[Clusters], batch: Batch) -> Cells:
    batch, rows, by_output = scores.by_output(batch)
    codes, counts = [way.of_rows(batch) for way in ways], [way.total for way in ways]
    return Cells.of(codes, counts, dense_scores(rows, by_output).high)


def _squared(sums: Matrix) -> AnyMatrix:
    return without_constant(outer_products(Double(sums, None, False)))
