"""Adding up the results of a task."""

import math
from collections.abc import Iterable
from typing import Any

from purereg.algebra import Matrix
from purereg.design.design import Design
from purereg.design.tally import Tally


class Merger:
    """Adds results in pairs of equal size, so that rounding grows with the log of their number."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, Any]] = []

    def add(self, result: Any) -> None:
        if result is None:
            return
        size = 1
        while self._waiting and self._waiting[-1][0] == size:
            size, result = 2 * size, _added(self._waiting.pop()[1], result)
        self._waiting.append((size, result))

    def total(self) -> Any:
        """None if nothing was added."""
        result = None
        for _, earlier in reversed(self._waiting):
            result = earlier if result is None else _added(earlier, result)
        return result


def merged(results: Iterable[Any]) -> Any:
    merger = Merger()
    for result in results:
        merger.add(result)
    return merger.total()


def merged_with_tally(
    results: Iterable[tuple[Any, Tally | None]], design: Design
) -> tuple[Any, Tally | None]:
    """A limit on levels is checked as they add up, so that going past it stops the pass early."""
    merger, total = Merger(), None
    for result, tally in results:
        merger.add(result)
        if tally is not None and total is not None:
            tally = total + tally
            tally.check_limits(design)
        total = tally or total
    return merger.total(), total


def _added(a: Any, b: Any) -> Any:
    """Plain tuples add entry by entry, and None is nothing."""
    if a is None or b is None:
        return b if a is None else a
    return tuple(map(_added, a, b)) if type(a) is tuple else a + b


def is_finite(result: Any) -> bool:
    """A result of another type says so itself, if it can tell."""
    if isinstance(result, float):
        return math.isfinite(result)
    if type(result) is tuple:
        return all(map(is_finite, result))
    if isinstance(result, Matrix):
        return math.isfinite(result.sum())
    return not hasattr(result, "is_finite") or bool(result.is_finite())
