"""The lines that the user leaves out or vouches for, and the gaps that they leave in a file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from numbers import Integral
from typing import Any, NamedTuple

from purereg.errors import UsageError, option

_LINE = r"-?[1-9][0-9]{0,17}"
_SPAN = rf"(?P<keep>keep:)?(?:(?P<file>.+):)?(?P<first>{_LINE})(?P<range> *- *(?P<last>{_LINE})?)?"
_LAST_LINE = -1


class Span(NamedTuple):
    """Lines from the first to the last, counted from 1, or back from -1."""

    first: int
    last: int
    file: str = ""  # the one file that it applies to, if not to all
    keep: bool = False  # they are observations, whatever they look like

    @classmethod
    def of(cls, item: Any) -> Span:
        text = str(item).strip() if isinstance(item, str | Integral) else ""
        if match := re.fullmatch(_SPAN, text):
            first = int(match["first"])
            last = int(match["last"] or _LAST_LINE) if match["range"] else first
            if first <= last or last < 0 < first or last > 0 > first:
                return cls(first, last, match["file"] or "", bool(match["keep"]))
        raise UsageError(
            f"{option('skip_lines')} takes line numbers and ranges such as 2,5-9,120- or -1, "
            f"not {item!r}. The first line is 1."
        )

    def resolved(self, count: int) -> range:
        """The lines in a file of so many, counted from 0."""
        first, last = (line if line > 0 else count + 1 + line for line in (self.first, self.last))
        return range(max(first - 1, 0), min(last, count))

    def __str__(self) -> str:
        lines = str(self.first)
        if self.last != self.first:
            lines += "-" if self.last == _LAST_LINE else f"-{self.last}"
        return ":".join(filter(None, ["keep" if self.keep else "", self.file, lines]))


class LineChoice(NamedTuple):
    """The value of the option `skip_lines`."""

    spans: tuple[Span, ...] = ()

    @classmethod
    def of(cls, given: Any) -> LineChoice:
        if isinstance(given, LineChoice):
            return given
        if isinstance(given, str):
            given = given.split(",")
        return cls(tuple(map(Span.of, given if isinstance(given, Iterable) else [given])))

    def option_with(self, span: Span) -> str:
        """The option as it was given and one more span, since a second one would replace it."""
        if not self.spans and str(span) == str(span.first):
            return option("skip_lines", span.first)
        return option("skip_lines", ",".join(map(str, (*self.spans, span))))


class Gaps:
    """Ranges of lines or bytes that are cut out, and where the remaining ones were before."""

    def __init__(self, ranges: Iterable[range] = ()) -> None:
        self.ranges: list[range] = []
        for gap in sorted(filter(None, ranges), key=lambda gap: gap.start):
            if self.ranges and gap.start <= self.ranges[-1].stop:
                before = self.ranges.pop()
                gap = range(before.start, max(before.stop, gap.stop))
            self.ranges.append(gap)
        self._cut_before = list(accumulate(map(len, self.ranges), initial=0))
        self._seams = [gap.start - cut for gap, cut in zip(self.ranges, self._cut_before)]
        self.total = self._cut_before[-1]

    def original(self, position: int) -> int:
        return position + self._cut_before[bisect_right(self._seams, position)]

    def unbroken(self, position: int, most: int) -> int:
        """How many follow a position before the next gap."""
        following = bisect_right(self._seams, position)
        if following == len(self._seams):
            return most
        return min(self._seams[following] - position, most)
