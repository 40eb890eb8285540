"""Running jobs with Dask. Workers read their own parts, and Dask redoes what a lost one held."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from purereg.errors import PureregError, one_line
from purereg.execution.executors import Executor, outcome, raised
from purereg.execution.shard import Job, Preparation, Shard
from purereg.libraries import require
from purereg.threads import available_threads

_CONNECT_SECONDS, _WORKER_SECONDS = 4, 30
_PARTS_PER_THREAD = 16


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address. A client that the caller passes stays open."""
    distributed = require("distributed", "dask", "Running on a cluster")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise PureregError(
            f"Cannot reach a Dask scheduler at {one_line(str(scheduler))}: {one_line(str(error))}\n"
            "Check the address, as in tcp://host:8786, and that the scheduler is running."
        ) from None
    try:
        yield client
    finally:
        client.close()


def cluster_threads(client: Any) -> int:
    if client is None:
        return 1
    if not client.nthreads():
        _await_worker(client)
    return int(sum(client.nthreads().values())) or 1


def _await_worker(client: Any) -> None:
    """An adaptive cluster starts workers only once a task waits, so it is given one."""
    task = client.submit(int, pure=False)
    while True:
        try:
            task.result(timeout=_WORKER_SECONDS)
            return
        except asyncio.TimeoutError:
            # Workers that have been asked for may stand in a batch queue for any time.
            if not getattr(client.cluster, "plan", None):
                task.cancel()
                raise PureregError(
                    "The Dask scheduler has no workers. Start some, and try again."
                ) from None


class _Sealed:
    """Dask takes tuples apart and tokenizes what it finds. This it passes on as it is."""

    def __init__(self, value: Any) -> None:
        self.value = value


class DaskExecutor(Executor):
    def __init__(
        self, parts: Iterable[Any], preparation: Preparation, client: Any, threads: int
    ) -> None:
        import dask

        shared = dask.delayed(_Sealed(preparation), traverse=False)
        shards = [dask.delayed(_shard)(part, i, shared) for i, part in enumerate(parts)]
        super().__init__(shards, threads)
        self._client, self._loaded = client, False
        self._here: Executor | None = None

    def run(self, job: Job) -> Iterator[Iterable[Any]]:
        import dask

        shared = dask.delayed(_Sealed(job), traverse=False)
        try:
            if job.keeps and not self._loaded:
                self._load(shared)
            if self._here:
                yield from self._here.run(job)
                return
            step = _PARTS_PER_THREAD * max(self.workers, 4)
            for start in range(0, len(self.shards), step):
                tasks = [dask.delayed(_run)(shared, f) for f in self.shards[start : start + step]]
                yield from map(raised, dask.compute(*tasks, scheduler=self._client))
        except PureregError:
            raise
        except Exception as error:  # a cluster fails in more ways than it has classes for
            if self._client is None:
                raise
            raise PureregError(
                f"The Dask cluster could not do the work: {type(error).__name__}: "
                f"{one_line(str(error))}\nEvery worker needs purereg, the backend and the files."
            ) from error

    def close(self) -> None:
        self.shards, self._here = [], None

    def _load(self, job: Any) -> None:
        """Without a scheduler, Dask holds the rows in this process, and a pass needs no graph."""
        import dask.base

        loads = [dask.delayed(_loaded)(job, shard) for shard in self.shards]
        if dask.base.get_scheduler(scheduler=self._client):
            self.shards = list(dask.persist(*loads, scheduler=self._client))
        else:
            self._here = Executor(list(map(raised, dask.compute(*loads))), available_threads())
        self._loaded = True


def _shard(part: Any, index: int, preparation: _Sealed) -> Shard:
    return Shard(part, index, preparation.value, None)


def _loaded(job: _Sealed, shard: Shard) -> Shard | PureregError:
    """A shard that holds its parsed rows. Dask moves it to disk when memory runs short."""
    result = outcome(lambda shard: [None for _ in job.value.applied_to(shard).prepared()], shard)
    return result if isinstance(result, PureregError) else shard


def _run(job: _Sealed, shard: Shard | PureregError) -> Any:
    return shard if isinstance(shard, PureregError) else outcome(job.value.run, shard)
