"""The passes behind clustered errors: Σ u over each cluster, or each cell of two kinds of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import KeyedSums, as_table, joined, split_keys, sums_by_code
from purereg.design.batch import Batch
from purereg.design.indexes import Distinct, Index, distinct, index_of
from purereg.design.levels import Levels
from purereg.design.model_matrix import ModelMatrix
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.inference.score_sums import Scores, dense_scores

# About this many sums are held at once. More cells than that take several passes.
_MOST_SUMS = 1 << 22
# Keys are floats, which can be taken apart exactly up to a few times this.
_LARGEST_KEY = 1 << 49


class Clusters(NamedTuple):
    """The clusters of one column, numbered from 0."""

    side: Side
    total: int
    levels: Index
    notes: list[str]

    @classmethod
    def of(cls, stream: Stream, side: Side) -> Clusters:
        name = stream.design.sides[side]
        levels = index_of(name, stream.reduce(partial(_distinct, side)))
        notes = levels.notes(name) if isinstance(levels, Levels) else ()
        return cls(side, len(levels), levels, list(notes))

    def of_rows(self, batch: Batch) -> Matrix:
        return self.levels.codes(batch.sides[self.side], all_known=True)


def _distinct(side: Side, batch: Batch) -> Distinct:
    return distinct(batch.sides[side])


class Entries(NamedTuple):
    """Σ u for the levels of one effect: a row for each cell and slot that share rows, by cell."""

    cells: Matrix
    slots: Matrix
    values: Double  # a column for each output


class ClusterSums(NamedTuple):
    """Σ u over each of some cells, which are numbered from 0."""

    dense: Double  # a row for each cell
    sparse: list[Entries]  # for each effect with factors

    @classmethod
    def of(cls, size: int, dense: KeyedSums, *effects: KeyedSums) -> ClusterSums:
        sparse, backend = [], dense.keys.backend
        for keys, sums, _ in effects:
            # Every cell has rows of some level, so the cells here are those of the dense sums.
            cells, slots = split_keys(keys, size)
            cells, kept = backend.unique(cells)[1], backend.nonzero(slots)  # a baseline has none
            sparse.append(
                Entries(
                    backend.take(cells, kept), backend.take(slots, kept), sums.taken(backend, kept)
                )
            )
        return cls(dense.sums, sparse)

    def rounded(self) -> ClusterSums:
        """In floats."""
        sparse = [part._replace(values=_in_floats(part.values)) for part in self.sparse]
        return ClusterSums(_in_floats(self.dense), sparse)

    def written_out(self, matrix: ModelMatrix) -> Iterator[Double]:
        """With a column for each position, a slab of cells at a time."""
        if not self.sparse:
            yield self.dense
            return
        columns, count = matrix.columns, len(self.dense.high)
        cells = Matrix.vstack([entries.cells for entries in self.sparse])
        slots = Matrix.vstack([entries.slots for entries in self.sparse])
        values = joined(Matrix.vstack, [entries.values for entries in self.sparse])
        dense = {p: matrix.size + j for j, p in enumerate(matrix.positions(columns.dense_slots))}
        order = [dense.get(position, position) for position in range(matrix.size)]
        backend, step = cells.backend, max(_MOST_SUMS // matrix.size, 1)
        for start in range(0, count, step):
            height = min(step, count - start)
            inside = backend.nonzero(
                cells.apply("less", start + height) - cells.apply("less", start)
            )
            places = backend.take(slots * height + (cells - start), inside)
            entries = sums_by_code([values.taken(backend, inside)], places, columns.size * height)
            tables = [_table(entries.column(output), height) for output in range(matrix.outputs)]
            own = self.dense.map(itemgetter(slice(start, start + height)))
            yield joined(backend.stack, [*tables, own]).map(itemgetter((slice(None), order)))


def _in_floats(values: Double) -> Double:
    return Double(values.rounded(), None, False)


def _table(entries: Double, height: int) -> Double:
    return entries.map(partial(as_table, height=height))


def passes_for(matrix: ModelMatrix, rows: int, ways: Sequence[Clusters]) -> int:
    cells = math.prod(way.total for way in ways)
    held = min(cells, rows) * matrix.outputs * len(matrix.columns.dense_slots)
    return math.ceil(max(held / _MOST_SUMS, cells * matrix.size / _LARGEST_KEY))


def summed_by_cell(
    stream: Stream, scores: Scores, rows: int, ways: Sequence[Clusters]
) -> Iterator[ClusterSums]:
    """For each combination of the ways' clusters that occurs, a pass at a time."""
    ways = sorted(ways, key=lambda way: -way.total)
    total, matrix = ways[0].total, scores.matrix
    step = math.ceil(total / passes_for(matrix, rows, ways))
    for start in range(0, total, step):
        share = range(start, min(start + step, total))
        found = stream.reduce(partial(_by_cell, scores, ways, share))
        yield ClusterSums.of(matrix.columns.size, *map(KeyedSums.grouped, found))


def _by_cell(
    scores: Scores, ways: Sequence[Clusters], share: range, batch: Batch
) -> tuple[KeyedSums, ...] | None:
    """For a share of the first way's clusters: the dense columns by cell, and then each category.

    A category has sums only where a cell has rows of a level, under the key cell · size + slot.
    """
    first, *others = ways
    if len(share) < first.total:
        numbers = first.of_rows(batch)
        batch = batch.where(numbers.apply("less", share.stop) - numbers.apply("less", share.start))
        if not batch.size:
            return None
    batch, rows, by_output = scores.by_output(batch)
    cells, columns = first.of_rows(batch) - share.start, scores.matrix.columns
    for way in others:
        cells = cells * way.total + way.of_rows(batch)
    found = [KeyedSums.of(cells, dense_scores(rows, by_output))]
    for effect, codes, labels, values in rows.indicators:
        slots = Matrix([slot or 0 for slot in columns.slots_of(effect, labels)])
        keys = cells * columns.size + rows.backend.take(slots, codes)
        u = joined(rows.backend.stack, by_output)
        found.append(KeyedSums.of(keys, u if values is None else u.times(values)))
    return tuple(found)
