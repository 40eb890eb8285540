"""A uniform, seeded sample of the usable rows, drawn in one pass."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from purereg.algebra import PYTHON, Matrix
from purereg.data.chunk import Categories, Chunk
from purereg.data.convert import encode
from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.design.tally import Tally
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Shard
from purereg.model.predictor import Predictor, Results
from purereg.model.row_results import RowJob, usable_rows

SAMPLE_ROWS = 5_000
Values = dict[str, list[Any]]  # by column: numbers, or labels


class Sample(NamedTuple):
    values: Values
    size: int
    population: int  # the usable rows that it was drawn from

    @property
    def remark(self) -> str:
        shown = f"Points are a random sample of {self.size:,} of {self.population:,} rows."
        return shown if self.size < self.population else ""


class _Draw(NamedTuple):
    """Each row has a random key, and those with the least keys are kept. So two draws merge."""

    rows: list[tuple[float, tuple[Any, ...]]]

    def __add__(self, other: Any) -> _Draw:
        return _Draw(sorted(self.rows + other.rows, key=lambda row: row[0])[:SAMPLE_ROWS])


def sample_rows(predictor: Predictor, data: Dataset, with_parts: bool) -> Sample:
    """`with_parts` adds each row's part of the split."""
    names = [*data.preparation.request.kinds, *([Side.PART.hidden] if with_parts else [])]
    draw, tally = merged(data.each(partial(_draw, predictor, names))) or (None, Tally())
    if draw is None or not tally.used:
        raise PureregError(" ".join(["There are no rows to plot.", *tally.left_out()]))
    columns = map(list, zip(*(row for _, row in draw.rows)))
    return Sample(dict(zip(names, columns)), len(draw.rows), tally.used)


def evaluate(predictor: Predictor, values: Values, compute: Callable[[Batch], Results]) -> Values:
    """The results for some rows: NaN for a combination of levels that the model has not seen."""
    labelled = {name for name, kind in predictor.design.request.kinds.items() if not kind.numeric}
    columns = {n: encode(v, PYTHON) if n in labelled else Matrix(v) for n, v in values.items()}
    chunk = Chunk(len(next(iter(values.values()))), columns, lambda _: "In the plot")
    results = RowJob(predictor, compute).results(chunk, PYTHON)[0]
    return {name: column.column() for name, column in results.items()}


def _draw(predictor: Predictor, names: list[str], shard: Shard) -> Iterator[tuple[_Draw, Tally]]:
    backend = shard.preparation.backend
    generator, draw, total = random.Random(shard.index), _Draw([]), Tally()
    for chunk in shard.chunks():
        batch, tally = usable_rows(predictor, chunk, backend)
        total += tally
        # The least keys among these rows, in rising order, without drawing one for every row.
        keys, key = [], 0.0
        bar = draw.rows[-1][0] if len(draw.rows) == SAMPLE_ROWS else float("inf")
        for remaining in range(batch.size, max(batch.size - SAMPLE_ROWS, 0), -1):
            if (key := key + generator.expovariate(remaining)) > bar:
                break
            keys.append(key)
        if keys:
            rows = Matrix(generator.sample(range(batch.size), len(keys))).on(backend)
            picked = chunk.take(rows if batch.kept is None else backend.take(batch.kept, rows))
            columns = (_listed(picked.columns[name]) for name in names)
            draw += _Draw(list(zip(keys, zip(*columns))))
    yield draw, total


def _listed(column: Matrix | Categories) -> list[Any]:
    if isinstance(column, Matrix):
        return column.column()
    return [column.labels[int(code)] for code in column.codes.column()]
