"""A uniform, seeded sample of the usable rows, and the worst rows of all, drawn in one pass."""

from __future__ import annotations

import heapq
import math
import os
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from purereg.access import unapplied_condition
from purereg.algebra import Matrix
from purereg.data.chunk import Chunk
from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.design.tally import UNFITTED, Tally
from purereg.errors import PureregError, counted, listed, one_line
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Shard
from purereg.model.caveats import separated_rows
from purereg.model.predictor import Predictor, Results
from purereg.model.row_results import usable_rows
from purereg.plots.values import Values

SAMPLE_ROWS = 5_000  # more points would only hide each other
_WORST_ROWS = 3  # more labels would cover each other
Row = tuple[Any, ...]


class Sampling(NamedTuple):
    size: int = SAMPLE_ROWS
    separated: bool = False  # whether to keep the rows of levels that have only one outcome
    parts: bool = False  # whether to add each row's part of the split
    badness: Callable[[Batch], Results] | None = None  # measures by which to find the worst rows


class Worst(NamedTuple):
    values: Values
    places: list[str]  # such as "line 12"


class Sample(NamedTuple):
    values: Values
    size: int
    population: int  # the usable rows that it was drawn from
    worst: dict[str, Worst]  # by measure, from all the rows
    remarks: list[str]  # on the rows that are not in it


class _Suspect(NamedTuple):
    badness: float
    row: Row
    place: Any  # a function that names it, until a shard is done: finding a line is slow


class _Reservoir(NamedTuple):
    """Each row has a random key, and those with the least keys are kept. So two of these merge."""

    rows: list[tuple[float, Row]]
    suspects: dict[str, list[_Suspect]]
    tally: Tally

    def merged(self, other: _Reservoir, size: int) -> _Reservoir:
        suspects = dict(self.suspects)
        for measure, found in other.suspects.items():
            both = suspects.get(measure, []) + found
            suspects[measure] = heapq.nlargest(_WORST_ROWS, both, key=attrgetter("badness"))
        rows = sorted(self.rows + other.rows, key=itemgetter(0))[:size]
        return _Reservoir(rows, suspects, self.tally + other.tally)


def sample_rows(predictor: Predictor, data: Dataset, sampling: Sampling) -> Sample:
    names = list(data.preparation.request.kinds)
    if sampling.parts:
        names.append(Side.PART.hidden)
    kept = _Reservoir([], {}, Tally())
    for more in data.each(partial(_of_shard, predictor, sampling, names)):
        kept = kept.merged(more, sampling.size)
    tally, size = kept.tally, len(kept.rows)
    if not size:
        raise PureregError(" ".join(["There are no rows to plot.", *tally.left_out()]))
    population, remarks = tally.used - (0 if sampling.separated else tally.separated_rows), []
    if size < population:
        remarks.append(f"Drawn from a random sample of {size:,} of {population:,} rows.")
    remarks += _remarks_on_rows(predictor, tally, sampling)
    remarks += unapplied_condition(predictor.design, data.source)
    worst = {
        measure: _worst(names, found, data) for measure, found in kept.suspects.items() if found
    }
    values = _by_column(names, [row for _, row in kept.rows])
    return Sample(values, size, population, worst, remarks)


def _worst(names: list[str], suspects: list[_Suspect], data: Dataset) -> Worst:
    values = _by_column(names, [suspect.row for suspect in suspects])
    return Worst(values, [_short(suspect.place, data) for suspect in suspects])


def _remarks_on_rows(predictor: Predictor, tally: Tally, sampling: Sampling) -> Iterator[str]:
    one_outcome = f"with only one outcome ({listed(predictor.columns.certain_names, 4)})"
    left_out = {
        **{f"outside {one_line(condition)}": rows for condition, rows in tally.outside.items()},
        "with missing values": tally.incomplete,
        one_outcome: 0 if sampling.separated else tally.separated_rows,
        "with unseen levels": tally.unseen_rows,
        UNFITTED: tally.unfitted_rows,
    }
    for reason, rows in left_out.items():
        if rows:
            yield f"Left out: {counted(rows, 'row')} {reason}."
    if sampling.separated and tally.separated_rows:
        rows = tally.separated_rows
        yield f"Included: {counted(rows, 'row')} {one_outcome}, which is also their prediction."


def _of_shard(
    predictor: Predictor, sampling: Sampling, names: list[str], shard: Shard
) -> Iterator[_Reservoir]:
    backend = shard.preparation.backend
    generator, kept = random.Random(shard.index), _Reservoir([], {}, Tally())
    for chunk in shard.chunks():
        batch, tally = usable_rows(predictor, chunk, backend)
        if tally.separated_rows and not sampling.separated:
            separated = separated_rows(batch, predictor.columns)
            assert separated is not None
            batch = batch.where(1.0 - separated)
        pick = partial(_picked, chunk, batch, names)
        cutoff = kept.rows[-1][0] if len(kept.rows) == sampling.size else math.inf
        keys = _least_keys(generator, batch.size, sampling.size, cutoff)
        rows = [row for row, _ in pick(generator.sample(range(batch.size), len(keys)))]
        suspects = {}
        measures = sampling.badness(batch) if sampling.badness and batch.size else {}
        for measure, values in measures.items():
            worst = _worse_than(kept.suspects.get(measure, []), values)
            picked = pick([position for _, position in worst])
            suspects[measure] = [_Suspect(bad, *found) for (bad, _), found in zip(worst, picked)]
        kept = kept.merged(_Reservoir(list(zip(keys, rows)), suspects, tally), sampling.size)
    placed = {m: [s._replace(place=s.place()) for s in found] for m, found in kept.suspects.items()}
    yield kept._replace(suspects=placed)


def _least_keys(generator: random.Random, rows: int, most: int, cutoff: float) -> list[float]:
    """The least of so many rows' keys, in rising order, without drawing one for every row."""
    keys, key = [], 0.0
    for remaining in range(rows, max(rows - most, 0), -1):
        key += generator.expovariate(remaining)
        if key > cutoff:
            break
        keys.append(key)
    return keys


def _worse_than(known: list[_Suspect], values: Matrix) -> list[tuple[float, int]]:
    """The largest values that could join those known, each with its position."""
    cutoff = known[-1].badness if len(known) == _WORST_ROWS else 0.0
    rows = values.backend.nonzero((-values).apply("less", -cutoff))
    found = zip(values.backend.take(values, rows).column(), map(int, rows.column()))
    return heapq.nlargest(_WORST_ROWS, found, key=itemgetter(0))


def _picked(
    chunk: Chunk, batch: Batch, names: list[str], positions: Sequence[int]
) -> list[tuple[Row, Callable[[], str]]]:
    """Some of the batch's rows as they were read, each with a function that names its place."""
    if not positions:
        return []
    rows = Matrix(list(positions)).on(batch.backend)
    picked = chunk.take(rows if batch.kept is None else batch.backend.take(batch.kept, rows))
    columns = (picked.columns[name].column() for name in names)
    return [(row, partial(picked.locate, i)) for i, row in enumerate(zip(*columns))]


def _by_column(names: list[str], rows: list[Row]) -> Values:
    return dict(zip(names, map(list, zip(*rows))))


def _short(place: str, data: Dataset) -> str:
    """A place starts with its file or partition, which matters only if there are several."""
    if len(data.source.files) > 1 or data.source.lazy:
        return os.path.basename(place)
    return place.rpartition(", ")[2]
