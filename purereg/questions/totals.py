"""One pass over the data that adds up predictions and slopes, within each group of its rows."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple

from purereg.access import Access, reading
from purereg.algebra import Backend, Matrix
from purereg.data.cells import number_label
from purereg.data.chunk import MISSING, Chunk
from purereg.design.levels import Levels
from purereg.design.preparation import prepare
from purereg.design.tally import Tally
from purereg.errors import PureregError, option
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Holdout, Shard
from purereg.model.predictor import Predictor
from purereg.model.row_results import usable_rows
from purereg.model.saved import Saved
from purereg.questions.inputs import Input, Value
from purereg.questions.sample import Sample, Total

Key = tuple[str, Value | None]  # an input, and the value that it is set to, or None for its slope
# A column with more values than this is a measurement or an identifier.
MOST_GROUPS = 1000


class Wanted(NamedTuple):
    input: Input
    values: Sequence[Value] = ()
    slope: bool = False
    if_binary: bool = False  # set it to the values only in rows that hold nothing but 0 and 1


class Totals:
    """By group, where all rows are in the group "" if there is no column to go by."""

    def __init__(self, groups: dict[str, dict[Key, Total]], checksum: float) -> None:
        self.groups = groups
        self._checksum = checksum  # in which a missing input would show

    def __add__(self, other: Totals) -> Totals:
        groups = dict(self.groups)
        for label, totals in other.groups.items():
            own = groups.get(label, {})
            groups[label] = own | {k: own[k] + t if k in own else t for k, t in totals.items()}
        _check_count(len(groups))
        return Totals(groups, self._checksum + other._checksum)

    def is_finite(self) -> bool:
        return math.isfinite(self._checksum)

    def by_level(self) -> Totals:
        """In order, and with spellings such as 1 and 1.0 joined."""
        levels = Levels.of(self.groups)
        found = Totals({label: {} for label in levels.labels}, 0.0)
        for label, totals in self.groups.items():
            found += Totals({levels.labels[levels.position(label) or 0]: totals}, 0.0)
        return found


def reading_inputs(
    saved: Saved, data: Any, access: Access, by: str | None = None
) -> AbstractContextManager[Dataset]:
    """The model's inputs, its weights if the data has them, and the column to group by.

    The fit's condition holds, but all parts of its split count alike.
    """
    verbatim = [] if by is None else [by]
    return reading(
        saved.predictor.design,
        data,
        access,
        weighted=None,
        verbatim=verbatim,
        by_column=bool(verbatim),
        split=Holdout(),
    )


def totals_of(
    predictor: Predictor, data: Dataset, wanted: Sequence[Wanted], by: str | None
) -> tuple[dict[str, dict[Key, Total]], Tally]:
    work = partial(_of_shard, predictor.on(data.backend), wanted, by)
    totals, tally = merged(data.each(work)) or (None, Tally())
    if totals is None:
        why = " ".join(tally.left_out()) or "The data has none."
        raise PureregError(f"There are no rows to average over. {why}")
    return data.verified(totals).by_level().groups, tally


def _of_shard(
    predictor: Predictor, wanted: Sequence[Wanted], by: str | None, shard: Shard
) -> Iterator[tuple[Totals | None, Tally]]:
    backend, markers = shard.preparation.backend, shard.preparation.request.na
    missing = MISSING if markers is None else frozenset(["", *markers])

    def of_chunk(chunk: Chunk) -> tuple[Totals | None, Tally]:
        samples, tally = _samples(predictor, chunk, backend, by, missing)
        return merged(_totals(label, sample, wanted) for label, sample in samples), tally

    if found := merged(map(of_chunk, shard.chunks())):
        yield found


def _samples(
    predictor: Predictor, chunk: Chunk, backend: Backend, by: str | None, missing: frozenset[str]
) -> tuple[Iterator[tuple[str, Sample]], Tally]:
    batch, tally = usable_rows(predictor, chunk, backend)
    if not batch.size:
        return iter([]), tally
    if by is None:
        usable = chunk if batch.kept is None else chunk.take(batch.kept)
        return iter([("", Sample(predictor, usable, batch))]), tally

    labels, groups = _labels(chunk, by), dict[str, list[float]]()
    for row in range(chunk.size) if batch.kept is None else map(int, batch.kept.column()):
        groups.setdefault(labels[row].strip(), []).append(float(row))
    _check_count(len(groups))
    if ungrouped := sum(len(groups.pop(marker, ())) for marker in missing):
        tally.missing = tally.missing + Counter({by: ungrouped})
        tally.incomplete += ungrouped
        tally.used -= ungrouped

    def sample(rows: list[float]) -> Sample:
        own = chunk.take(Matrix.from_columns([rows]).on(backend))
        return Sample(predictor, own, prepare(own, predictor.design, backend)[0])

    return ((label, sample(rows)) for label, rows in groups.items()), tally


def _labels(chunk: Chunk, name: str) -> list[str]:
    """An array has no text of its own."""
    if name in chunk.verbatim:
        return chunk.verbatim[name]
    return ["" if math.isnan(x) else number_label(x) for x in chunk.columns[name].column()]


def _totals(label: str, sample: Sample, wanted: Sequence[Wanted]) -> Totals:
    found: dict[Key, Total] = {}
    for input, values, slope, if_binary in wanted:
        if slope:
            found[input.name, None] = sample.slopes(input)
        if not if_binary or sample.holds_only_0_and_1(input.name):
            for value in values:
                found[input.name, value] = sample.with_input(input.name, value).predictions()
    return Totals({label: found}, sample.eta.sum())


def _check_count(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise PureregError(
            f"The column of {option('by')} has more than the limit of {MOST_GROUPS:,} values. "
            "Group by a category."
        )
