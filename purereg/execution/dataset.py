"""A source, a recipe for its rows, and the means to run passes over them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, TypeVar

from purereg.data.chunk import Source
from purereg.data.convert import convert
from purereg.design.batch import Batch
from purereg.design.tally import Tally
from purereg.errors import PureregError
from purereg.execution.executors import Executor, Job
from purereg.execution.feed import Feed, Merger, Recipe, Reduction, Spool
from purereg.progress import tracked
from purereg.threads import available_threads

T = TypeVar("T")


class Unchecked(Exception):
    """Arrays were taken on trust and gave NaN. The source now checks them: start again."""


class Dataset:
    def __init__(self, source: Source, recipe: Recipe, several_passes: bool = False) -> None:
        self.source, self.recipe = source, recipe
        self.design, self.backend = recipe.design, recipe.backend
        self.tallies: dict[int, Tally] = {}  # by role, once a pass has counted it
        self._keep = several_passes
        self._positions: list[int] | None = None
        self._spool: Spool | None = None
        self._executor = self._start()

    def __enter__(self) -> Dataset:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()
        if self._spool:
            self._spool.close()

    def first_batch(self) -> Batch | None:
        """The first training rows, which suggest how to shift the columns."""
        for chunk in self.source.head(self.recipe.request, self.backend):
            return self.recipe.prepared(convert(chunk, self.recipe.request, self.backend), 0)[0][0]
        return None

    def each(self, job: Job) -> Iterator[Any]:
        for results in tracked(self._executor.run(job), "Reading", len(self._executor.feeds)):
            yield from results

    def merged(self, job: Job) -> tuple[Any, Tally]:
        """The sum of the results and tallies that a job yields."""
        results = Merger()
        for result in self.each(job):
            results.add(result)
        total: tuple[Any, Tally] = results.total() or (None, Tally())
        return total

    def reduce(self, task: Callable[[Batch], Any] | None, role: int = 0) -> Any:
        """The sum of the task's results over all batches, or None if there are no rows."""
        dealing, counting = self.recipe.dealing, role not in self.tallies
        if (
            (dealing.shares or dealing.folds)
            and len(self._executor.feeds) > 1
            and not self._positions
        ):
            self._positions = list(accumulate(self.each(Feed.count_rows), initial=0))
        results, tally = Merger(), None
        for result, counts in self.each(
            Reduction(task, role, self._keep, self._positions, counting)
        ):
            results.add(result)
            if tally is not None and counting:
                counts = tally + counts
                counts.check_limits(self.design)
            tally = counts
        if counting:
            self.tallies[role] = tally or Tally()
        self._keep = True  # who comes back once may come back again
        return results.total()

    def suspect(self) -> None:
        """Call on a sum that is not finite. Returns only if the input is known to be."""
        if self.source.recheck():
            raise Unchecked

    def checked(self, work: Callable[[Dataset], T]) -> T:
        """Redo some work on arrays that were taken on trust, now looking at each value."""
        self.source.recheck()
        with Dataset(self.source, self.recipe) as data:
            return work(data)

    def _start(self) -> Executor:
        source, backend = self.source, self.backend
        if source.lazy or source.scheduler is not None:
            from purereg.execution.cluster import DaskExecutor, cluster_threads

            threads = cluster_threads(source.scheduler)
            parts = source.parts(backend, threads)
            if source.local:
                raise PureregError("Workers cannot read standard input. Save it as a file first.")
            return DaskExecutor(parts, self.recipe, source.scheduler, threads)
        jobs = available_threads()
        parts = source.parts(backend, jobs)
        if source.large and not (source.in_memory and backend.vectorized):
            self._spool = Spool()
        feeds = [Feed(part, i, self.recipe, self._spool) for i, part in enumerate(parts)]
        workers = min(jobs, len(feeds)) if source.large and not source.local else 1
        if workers > 1 and not (backend.vectorized and source.threadable):
            from purereg.execution.processes import ProcessExecutor, can_start

            return ProcessExecutor(feeds, workers) if can_start(backend) else Executor(feeds, 1)
        return Executor(feeds, max(workers, 1))
