"""A source, how its rows are prepared, and the means to run passes over them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar

from purereg.data.chunk import Source
from purereg.design.sides import Side
from purereg.errors import PureregError
from purereg.execution.executors import Executor
from purereg.execution.merging import is_finite
from purereg.execution.shard import Holdout, Job, Preparation, Shard
from purereg.progress import tracked
from purereg.threads import available_threads

if TYPE_CHECKING:
    from purereg.execution.spool import Spool

T = TypeVar("T")


class _Unchecked(Exception):
    """Arrays were taken on trust, and gave a sum that is not finite."""


class Dataset:
    """With `several_passes`, parsed rows are kept from the first pass on, and else the second."""

    def __init__(
        self, source: Source, preparation: Preparation, several_passes: bool = False
    ) -> None:
        self.source = source
        self._asked = preparation
        self.preparation = _with_groups(source, preparation)
        self.design = preparation.design
        self.backend = preparation.backend
        self.several_passes = several_passes
        self._spool: Spool | None = None
        self._executor = self._start()

    def __enter__(self) -> Dataset:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()
        if self._spool:
            self._spool.close()

    @property
    def is_small(self) -> bool:
        """Whether its batches can simply be held in a list."""
        return not (self.source.large or self.source.scheduler) and len(self._executor.shards) == 1

    @cached_property
    def row_positions(self) -> list[int]:
        """The number of rows before each shard, and last of all rows. It takes a pass."""
        return list(accumulate(self._results(Job(Shard.count_rows)), initial=0))

    def each(self, work: Callable[[Shard], Iterable[Any]], keep: bool = False) -> Iterator[Any]:
        """All that the work yields for each shard, in the order of the rows."""
        placed = self.preparation.holdout.is_by_position and len(self._executor.shards) > 1
        return self._results(Job(work, self.row_positions if placed else None, keep))

    def verified(self, result: T) -> T:
        """Arrays are read without looking at each value, as any NaN in them shows in a result."""
        if self.source.whole and not is_finite(result):
            raise _Unchecked
        return result

    def run(self, work: Callable[[Dataset], T]) -> T:
        """Do work that calls `verified`. If that fails, do it again, now looking at each value."""
        try:
            return work(self)
        except _Unchecked:
            self.source.recheck()
        with Dataset(self.source, self._asked, self.several_passes) as checked:
            return work(checked)

    def _results(self, job: Job) -> Iterator[Any]:
        for results in tracked(self._executor.run(job), "Reading", len(self._executor.shards)):
            yield from results

    def _start(self) -> Executor:
        source, backend = self.source, self.backend
        if source.lazy or source.scheduler is not None:
            from purereg.execution.cluster import DaskExecutor, cluster_threads

            threads = cluster_threads(source.scheduler)
            parts = source.parts(backend, threads)
            if source.local:
                raise PureregError(
                    "Workers cannot read a stream or a workbook. Save it as a CSV file first."
                )
            return DaskExecutor(parts, self.preparation, source.scheduler, threads)
        jobs = available_threads()
        parts = source.parts(backend, jobs)
        if source.large and not (source.in_memory and backend.vectorized):
            from purereg.execution.spool import Spool

            self._spool = Spool()
        shards = [Shard(part, i, self.preparation, self._spool) for i, part in enumerate(parts)]
        workers = min(jobs, len(shards)) if source.large and not source.local else 1
        if workers > 1 and not (backend.vectorized and source.threadable):
            from purereg.execution.processes import ProcessExecutor, can_start

            return ProcessExecutor(shards, workers) if can_start(backend) else Executor(shards, 1)
        if workers > 1 and not source.in_memory:
            workers += 1  # as some thread is always waiting, for the file or for its parser
        return Executor(shards, max(workers, 1))


def _with_groups(source: Source, preparation: Preparation) -> Preparation:
    """Where groups are to stay together, a pass counts their rows, and they are dealt by that."""
    column = preparation.design.sides.get(Side.FOLD_BY)
    if column is None or not preparation.holdout.is_by_position:
        return preparation
    from purereg.execution.grouping import group_sizes, with_groups

    with Dataset(source, preparation._replace(holdout=Holdout())) as data:
        holdout = with_groups(preparation.holdout, data.each(group_sizes), column)
    return preparation._replace(holdout=holdout)
