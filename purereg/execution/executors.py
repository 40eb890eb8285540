"""Running a job on every feed, here or elsewhere. Results come back in the order of the feeds."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from purereg.errors import PureregError
from purereg.execution.feed import Feed
from purereg.threads import map_in_threads, thread_limit


class Job(Protocol):
    def __call__(self, feed: Feed, /) -> Iterable[Any]: ...


class Executor:
    """Runs in this process, on one thread or several."""

    def __init__(self, feeds: list[Any], workers: int) -> None:
        self.feeds, self.workers = feeds, workers

    def run(self, job: Job) -> Iterator[Iterable[Any]]:
        if self.workers == 1:
            return map(job, self.feeds)
        return map_in_threads(lambda feed: list(job(feed)), self.feeds, self.workers)

    def close(self) -> None:
        pass


def outcome(job: Job, feed: Feed) -> list[Any] | PureregError:
    """Errors travel as values, so that the one reported is always the first in the data."""
    try:
        with thread_limit(1):
            return list(job(feed))
    except PureregError as error:
        return error


def raised(result: list[Any] | Exception) -> list[Any]:
    if isinstance(result, Exception):
        raise result
    return result
