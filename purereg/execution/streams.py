"""A dataset's rows as the streams that solvers see: the training rows, and each held-out part."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from purereg.algebra.scipy_sparse import densified, is_sparse
from purereg.data.chunk import HEAD_ROWS, PYTHON_CELLS, VECTORIZED_CELLS
from purereg.data.convert import convert
from purereg.design.batch import Batch
from purereg.design.stream import Stream, Task
from purereg.design.tally import Tally
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged, merged_with_tally
from purereg.execution.shard import Prepared, Shard

# One core reads the first chunks, so past this many a pass by all of them is quicker.
_HEAD_CHUNKS = 16
# Each thread may copy most of the held cells, to leave out a fold.
_MOST_HELD = 1 << 23


def streams_of(data: Dataset, opened: ExitStack) -> list[Stream]:
    """`opened` takes charge of any further dataset that a stream needs."""
    parts = range(len(data.preparation.holdout.shares) or 1)
    if not data.is_small:
        return [_Passes(data, part, opened) for part in parts]
    chunks: list[Prepared] = list(data.each(Shard.prepared))
    return [_Held(data, [chunk[part] for chunk in chunks], opened) for part in parts]


class _DatasetStream(Stream):
    def __init__(self, data: Dataset, opened: ExitStack) -> None:
        self.design = data.design
        self.backend = data.backend
        self._data = data
        self._opened = opened

    def first_rows(self) -> Batch | None:
        batch = self._first_batch()
        batch = batch and _dense(batch)
        if batch and self._data.source.whole:
            self._data.verified((*batch.numbers, batch.response, *batch.sides.values()))
        return batch

    def thinned(self, stride: int) -> Stream | None:
        source, preparation = self._data.source, self._data.preparation
        if source.in_memory and not preparation.holdout.shares:
            thin = Dataset(source.thinned(stride, self.backend), preparation, several_passes=True)
            return streams_of(self._opened.enter_context(thin), self._opened)[0]
        cells = self.tally.used // stride * len(preparation.request.kinds)
        if source.whole or cells > (VECTORIZED_CELLS if self.backend.vectorized else PYTHON_CELLS):
            return None
        return _Picked(self.where(partial(_every, stride)))

    def _first_batch(self) -> Batch | None:
        raise NotImplementedError


class _Held(_DatasetStream):
    """The batches of a small table, which are prepared once and held."""

    def __init__(self, data: Dataset, prepared: Prepared, opened: ExitStack) -> None:
        super().__init__(data, opened)
        self._prepared = prepared
        self._batches = [batch for batch, _ in prepared if batch.size]

    def reduce(self, task: Task) -> Any:
        batches = self._batches
        if len(batches) == 1:
            return self._data.verified(_applied(task, batches[0]))
        return self._data.verified(merged(_applied(task, batch) for batch in batches))

    def fold(self, number: int, inside: bool) -> Stream:
        """Its rows are picked once, and not in every pass."""
        selection = super().fold(number, inside)
        return _Picked(selection) if self.held() else selection

    def held(self) -> Stream | None:
        return None if any(is_sparse(batch.numbers[0]) for batch in self._batches) else self

    @cached_property
    def tally(self) -> Tally:
        tallies = ((None, tally) for _, tally in self._prepared)
        return merged_with_tally(tallies, self.design)[1] or Tally()

    def _first_batch(self) -> Batch | None:
        return self._batches[0].sliced(0, HEAD_ROWS) if self._batches else None


class _Picked(Stream):
    """Some rows that are few enough to be held, from their first use on."""

    def __init__(self, selection: Stream) -> None:
        self.design, self.backend = selection.design, selection.backend
        self._selection = selection

    def reduce(self, task: Task) -> Any:
        return merged(map(task, self._batches))

    @cached_property
    def tally(self) -> Tally:
        return self.where(lambda batch: batch).tally

    def first_rows(self) -> Batch | None:
        return self._batches[0].sliced(0, HEAD_ROWS) if self._batches else None

    @cached_property
    def _batches(self) -> list[Batch]:
        return self._selection.reduce(_listed) or []


class _Passes(_DatasetStream):
    """Each task is a pass over the shards. The first one also counts the rows."""

    def __init__(self, data: Dataset, part: int, opened: ExitStack) -> None:
        super().__init__(data, opened)
        self._part = part
        self._tally: Tally | None = None

    def reduce(self, task: Task | None) -> Any:
        data = self._data
        reduction = _Reduction(task, self._part, counting=self._tally is None)
        result, tally = merged_with_tally(
            data.each(reduction.run, data.several_passes), self.design
        )
        self._tally = self._tally or tally or Tally()
        data.several_passes = True  # who comes back once may come back again
        return data.verified(result)

    @property
    def tally(self) -> Tally:
        if self._tally is None:
            self.reduce(None)
        assert self._tally is not None
        return self._tally

    def held(self) -> Stream | None:
        data, cells = self._data, self.tally.used * len(self.design.variables)
        is_here = data.source.in_memory and not data.source.scheduler
        if not (is_here and self.backend.vectorized and cells <= _MOST_HELD):
            return None
        prepared = [chunk[self._part] for chunk in data.each(Shard.prepared)]
        return _Held(data, prepared, self._opened).held()

    def has_fewer_rows(self, count: int) -> bool:
        """A long table shows that in its first rows, unless so many of them are left out."""
        if self._tally is None and not self._data.source.in_memory:
            rows = 0
            for read, batch in enumerate(islice(self._head(), _HEAD_CHUNKS), 1):
                rows += batch.size
                if rows >= count:
                    return False
                if rows / read * _HEAD_CHUNKS < count:  # at this rate they will not show it
                    break
        self._data.several_passes = True
        return super().has_fewer_rows(count)

    def _first_batch(self) -> Batch | None:
        return next(self._head(), None)

    def _head(self) -> Iterator[Batch]:
        preparation, position = self._data.preparation, 0
        for chunk in self._data.source.head(preparation.request, self.backend):
            typed = convert(chunk, preparation.request, self.backend)
            yield preparation.prepared(preparation.assign(typed, position))[self._part][0]
            position += chunk.size


class _Reduction(NamedTuple):
    """Merges a task's results over one shard's batches of one part."""

    task: Task | None
    part: int
    counting: bool

    def run(self, shard: Shard) -> Iterable[tuple[Any, Tally | None]]:
        return [merged_with_tally(self._results(shard), shard.preparation.design)]

    def _results(self, shard: Shard) -> Iterator[tuple[Any, Tally | None]]:
        for prepared in shard.prepared():
            batch, tally = prepared[self.part]
            result = _applied(self.task, batch) if self.task and batch.size else None
            yield result, tally if self.counting else None


def _listed(batch: Batch) -> list[Batch]:
    return [batch]


def _every(stride: int, batch: Batch) -> Batch:
    """As a copy, which does not keep the other rows in memory."""
    return batch.map(lambda matrix: matrix[::stride] + 0.0, size=len(range(0, batch.size, stride)))


def _applied(task: Task, batch: Batch) -> Any:
    """A sparse batch is made dense for the time of a task, unless that says it needs none such."""
    if is_sparse(batch.numbers[0]) and not getattr(task, "takes_sparse", False):
        batch = _dense(batch)
    return task(batch)


def _dense(batch: Batch) -> Batch:
    if not is_sparse(batch.numbers[0]):
        return batch
    return batch._replace(numbers=[densified(batch.numbers[0]).on(batch.backend)])
