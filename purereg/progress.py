"""Telling whoever listens how far a long job has come."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)


def tracked(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, and report after each how many of `total` are done."""
    report = listener.get()
    for done, item in enumerate(items, 1):
        yield item
        if report and total > 1:
            report(label, min(done, total), total)
