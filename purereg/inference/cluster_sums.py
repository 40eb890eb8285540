"""The passes behind clustered errors: Σ u over each cluster, or each cell of two kinds of them."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import KeyedSums, joined
from purereg.design.batch import Batch
from purereg.design.indexes import Distinct, Index, distinct, index_of
from purereg.design.levels import Levels
from purereg.design.model_matrix import ModelMatrix
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.inference.score_sums import Scores, dense_scores

# About this many sums are held at once. More cells than that take several passes.
_MOST_SUMS = 1 << 22
# Cells that are written out with all their positions at once.
_CELLS_AT_ONCE = 4096
# Keys are floats, which count exactly up to here.
_LARGEST_KEY = 1 << 53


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
        return self.levels.codes(batch.sides[self.side])


def _distinct(side: Side, batch: Batch) -> Distinct:
    return distinct(batch.sides[side])


def summed_by_cell(
    stream: Stream, scores: Scores, rows: int, ways: Sequence[Clusters]
) -> Iterator[Double]:
    """Σ u as a row for each combination of the ways' clusters that occurs, a slab at a time."""
    ways = sorted(ways, key=lambda way: -way.total)
    total, matrix = ways[0].total, scores.matrix
    cells = math.prod(way.total for way in ways)
    held = min(cells, rows) * matrix.outputs * len(matrix.columns.dense_slots)
    passes = math.ceil(max(held / _MOST_SUMS, 2 * cells * matrix.size / _LARGEST_KEY))
    step = math.ceil(total / passes)
    for start in range(0, total, step):
        share = range(start, min(start + step, total))
        found = stream.reduce(partial(_by_cell, scores, ways, share))
        dense, *indicators = map(KeyedSums.grouped, found)
        if indicators:
            yield from _written_out(matrix, dense, indicators)
        else:
            yield dense.sums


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


def _written_out(
    matrix: ModelMatrix, dense: KeyedSums, indicators: list[KeyedSums]
) -> Iterator[Double]:
    cells, size = dense.keys.column(), matrix.columns.size
    keys = [sums.keys.column() for sums in indicators]
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        slab = cells[start : start + _CELLS_AT_ONCE]
        row_of = {cell: row for row, cell in enumerate(slab)}
        parts = [[[0.0] * len(slab) for _ in range(matrix.size)] for _ in dense.sums.parts]
        for columns, sums in zip(parts, dense.sums.parts):
            own = sums[start : start + len(slab)].columns()
            for position, column in zip(matrix.positions(matrix.columns.dense_slots), own):
                columns[position] = column
        for own_keys, entries in zip(keys, indicators):
            first, end = (bisect_left(own_keys, cell * size) for cell in (slab[0], slab[-1] + 1))
            places = [divmod(int(key), size) for key in own_keys[first:end]]
            for columns, sums in zip(parts, entries.sums.parts):
                for output, values in enumerate(sums[first:end].columns()):
                    for (cell, slot), value in zip(places, values):
                        if slot:  # a baseline has no column
                            columns[output * size + slot][row_of[cell]] = value
        high, *low = (Matrix.from_columns(columns).on(dense.keys.backend) for columns in parts)
        yield Double(high, low[0] if low else None, dense.sums.precise)
