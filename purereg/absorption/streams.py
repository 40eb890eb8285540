"""Streams for a fit that makes many passes over rows that took work to prepare."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

from purereg.design.batch import Batch
from purereg.design.stream import Stream, Task
from purereg.design.tally import Tally
from purereg.execution.merging import merged
from purereg.threads import available_threads, map_in_threads

# Up to this many entries are held in memory. Plain Python has fewer, as it needs processes to use
# more than one core.
MOST_HELD_VECTORIZED, MOST_HELD_IN_PYTHON = 1 << 25, 1 << 21
# A batch whose columns are written out has this many entries, which stay in the cache. It may have
# up to the most, so that its rows outnumber the levels.
_SLAB_ENTRIES, _MOST_SLAB_ENTRIES = 1 << 19, 1 << 22


class _Derived(Stream):
    """The same rows as another stream."""

    def __init__(self, whole: Stream, tally: Tally | None) -> None:
        """Without a tally, the rows are counted when they need to be."""
        self.design, self.backend = whole.design, whole.backend
        self._whole, self._tally = whole, tally

    @cached_property
    def tally(self) -> Tally:
        return self._tally or self.where(_itself).tally

    def reduce(self, task: Task) -> Any:
        return self._whole.reduce(task)

    def first_rows(self) -> Batch | None:
        return self._whole.first_rows()


class _InMemory(_Derived):
    def __init__(self, whole: Stream, tally: Tally | None) -> None:
        super().__init__(whole, tally)
        self._batches: list[Batch] = whole.reduce(_listed)

    def reduce(self, task: Task) -> Any:
        threads = min(available_threads(), len(self._batches)) if self.backend.vectorized else 1
        if threads == 1:
            return merged(map(task, self._batches))
        bounds = [len(self._batches) * thread // threads for thread in range(threads + 1)]
        shares = (map(task, self._batches[start:end]) for start, end in pairwise(bounds))
        return merged(map_in_threads(merged, shares, threads))


class InSlabs(_Derived):
    """Batches that are short enough for so many columns to be written out."""

    def __init__(self, whole: Stream, width: int, counts: Sequence[int]) -> None:
        super().__init__(whole, whole.tally)
        entries = min(max(_SLAB_ENTRIES, 2 * max(counts) * width), _MOST_SLAB_ENTRIES)
        self._rows = max(entries // width, 16 * width)

    def reduce(self, task: Task) -> Any:
        return self._whole.reduce(partial(_on_slabs, self._rows, task))


def held(stream: Stream, rows: int, tally: Tally | None = None) -> Stream:
    """A stream of up to so many rows: in memory if they are few enough, and else where they are."""
    most = MOST_HELD_VECTORIZED if stream.backend.vectorized else MOST_HELD_IN_PYTHON
    width = len(stream.design.request.kinds) + len(stream.design.variables)
    return _InMemory(stream, tally) if rows * width <= most else _Derived(stream, tally)


def _itself(batch: Batch) -> Batch:
    return batch


def _listed(batch: Batch) -> list[Batch]:
    return [batch]


def _on_slabs(rows: int, task: Task, batch: Batch) -> Any:
    step = math.ceil(batch.size / math.ceil(batch.size / rows))
    return merged(task(batch.sliced(start, start + step)) for start in range(0, batch.size, step))
