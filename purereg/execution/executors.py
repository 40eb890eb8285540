"""Running a job on every shard, here or elsewhere. Results come back in the order of the shards."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from purereg.errors import PureregError
from purereg.execution.shard import Job, Shard
from purereg.threads import map_in_threads, thread_limit


class Executor:
    """Runs in this process, on one thread or several."""

    def __init__(self, shards: list[Any], workers: int) -> None:
        self.shards, self.workers = shards, workers

    def run(self, job: Job) -> Iterator[Iterable[Any]]:
        if self.workers == 1:
            return map(job.run, self.shards)
        return map_in_threads(lambda shard: list(job.run(shard)), self.shards, self.workers)

    def close(self) -> None:
        pass


def outcome(job: Callable[[Shard], Iterable[Any]], shard: Shard) -> list[Any] | PureregError:
    """Errors travel as values, so that the one reported is always the first in the data."""
    try:
        with thread_limit(1):
            return list(job(shard))
    except PureregError as error:
        return error


def raised(result: list[Any] | Exception) -> list[Any]:
    if isinstance(result, Exception):
        raise result
    return result
