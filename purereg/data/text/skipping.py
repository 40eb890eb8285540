"""Cutting the lines that the user names out of a stream, so that no reader ever sees them."""

import os
import sys
from collections.abc import Iterable
from itertools import accumulate

from purereg.data.format import Format
from purereg.data.text.lines import Gaps, LineChoice, Span
from purereg.data.text.stream import Skipped, TextStream, line_ends
from purereg.errors import listed


def without_skipped(stream: TextStream, given: Format) -> tuple[TextStream, list[str]]:
    """The stream less those lines, and the clauses of a note that says which they are."""
    choice = LineChoice.of(given.skip_lines or ())
    if not (choice.spans or given.skip):
        return stream, []
    spans = [span for span in choice.spans if applies(span, stream)]
    from_end = any(span.first < 0 or span.last < 0 for span in spans)
    count = stream.line_count() if from_end else sys.maxsize
    lines = {span: span.resolved(count) for span in spans}
    left_out = Gaps(lines[span] for span in spans if not span.keep)
    all_gaps = Gaps([range(given.skip or 0), *left_out.ranges])
    edges = {line for gap in (*all_gaps.ranges, *lines.values()) for line in (gap.start, gap.stop)}
    offsets, size = _line_offsets(stream, edges)
    in_bytes = Gaps(range(offsets[gap.start], offsets[gap.stop]) for gap in all_gaps.ranges)
    kept = tuple(lines[span] for span in spans if span.keep)

    def exist(lines: range) -> bool:
        return bool(lines) and offsets[lines.start] < size

    notes = []
    if found := [Span(gap.start + 1, gap.stop) for gap in left_out.ranges if exist(gap)]:
        notes.append(f"{named_lines(found)} skipped")
    if absent := [span for span in spans if not exist(lines[span])]:
        notes.append(f"{named_lines(absent)} not in the file")
    return stream._replace(skipped=Skipped(choice, all_gaps, in_bytes, kept)), notes


def applies(span: Span, stream: TextStream) -> bool:
    return span.file in ("", stream.name, os.path.basename(stream.name))


def named_lines(spans: list[Span]) -> str:
    """The start of a clause: "line 2 is", "lines 2, 5-9 are"."""
    numbers = listed([str(Span(span.first, span.last)) for span in spans])
    is_one = len(spans) == 1 and spans[0].first == spans[0].last
    return f"line {numbers} is" if is_one else f"lines {numbers} are"


def _line_offsets(stream: TextStream, lines: Iterable[int]) -> tuple[dict[int, int], int]:
    """Where each line starts, counting from 0, and how many bytes were read to find them.

    Lines past the end start at the end.
    """
    waiting, offsets = sorted(lines, reverse=True), {}
    line = offset = 0
    for piece in stream.pieces():
        after = line + line_ends(piece)
        if waiting and waiting[-1] <= after:
            starts = list(accumulate(map(len, piece.splitlines(keepends=True)), initial=offset))
            while waiting and waiting[-1] <= after:
                wanted = waiting.pop()
                offsets[wanted] = starts[wanted - line]
        line, offset = after, offset + len(piece)
        if not waiting:
            break
    return offsets | dict.fromkeys(waiting, offset), offset
