"""Some rows of a table in random order, the same for a seed however the table is split up."""

import random
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from typing import Any

from purereg.algebra import Matrix
from purereg.data.chunk import Categories, Chunk
from purereg.data.convert import encode
from purereg.design.preparation import prepare
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Shard

_Row = tuple[Any, ...]  # of numbers and labels


def shuffled_rows(data: Dataset, most: int, seed: int) -> Chunk:
    """The usable ones among up to `most` rows, which are picked by their positions."""
    starts, kinds = data.row_positions, data.preparation.request.kinds
    positions = random.Random(seed).sample(range(starts[-1]), min(most, starts[-1]))
    found = dict(data.each(partial(_rows_at, sorted(positions), starts)))
    rows = [found[position] for position in positions if position in found]
    columns: dict[str, Matrix | Categories] = {}
    for index, (name, kind) in enumerate(kinds.items()):
        values = [row[index] for row in rows]
        if kind.numeric:
            columns[name] = Matrix.from_columns([values]).on(data.backend)
        else:
            columns[name] = encode(values, data.backend)
    return Chunk(len(rows), columns, lambda _: "In a sampled row")


def _rows_at(positions: list[int], starts: list[int], shard: Shard) -> Iterator[tuple[int, _Row]]:
    preparation, end = shard.preparation, starts[shard.index]
    for chunk in shard.chunks():
        start, end = end, end + chunk.size
        wanted = positions[bisect_left(positions, start) : bisect_left(positions, end)]
        if not wanted:
            continue
        picked = chunk.take(Matrix([p - start for p in wanted]).on(preparation.backend))
        kept = prepare(picked, preparation.design, preparation.backend)[0].kept
        rows = list(zip(*(picked.columns[name].column() for name in preparation.request.kinds)))
        for row in range(len(rows)) if kept is None else map(int, kept.column()):
            yield wanted[row], rows[row]
