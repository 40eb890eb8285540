"""A file's last bytes: where its table ends, and whether a total stands at either end of it.

These are the same bytes however the file is cut into blocks, and so is the verdict.
"""

from collections.abc import Iterator
from functools import cached_property

from purereg.data.cells import is_number
from purereg.data.notation import Notation
from purereg.data.text.blocks import Block, open_quote
from purereg.data.text.layout import Layout
from purereg.data.text.lines import Span
from purereg.data.text.shape import Record, filled_records
from purereg.data.text.skipping import named_lines
from purereg.data.text.stream import TextStream
from purereg.data.text.totals import SUSPECT_FIRST, SUSPECT_LAST, Totals
from purereg.errors import PureregError, quoted

TAIL_BYTES = 1 << 17
_TAIL_LINES = 300  # that are looked at, unless the bytes hold the whole table


class Ending:
    """`end` is the offset at which the rows end, and `notes` says what follows them."""

    def __init__(self, stream: TextStream, layout: Layout, notation: Notation, tail: Block) -> None:
        self._stream, self._layout, self._notation = stream, layout, notation
        self.end = tail.offset + len(tail.data)
        self.notes: list[str] = []
        self._is_whole = self.end - layout.start <= TAIL_BYTES
        self._lines = self._last_lines(tail.data[-TAIL_BYTES:])
        self._offset = self.end - sum(map(len, self._lines))
        self._rows = [] if self._holds_only_numbers() else self._records()
        self._cut_off_notes()

    def refuse_totals(self) -> None:
        width, is_whole = len(self._layout.names), self._is_whole
        last = Totals(self._rows, width, is_whole, self._notation)
        for row, label in last.at_the_bottom():
            self._refuse(row, label, self._first_line, from_end=True)
        first = last if is_whole else Totals(self._layout.sample, width, False, self._notation)
        for row, label in first.at_the_top():
            self._refuse(row, label, self._first_line if is_whole else 0, from_end=False)

    def _last_lines(self, data: bytes) -> list[bytes]:
        """From a line on which a record starts."""
        lines = data.splitlines(keepends=True)
        if self._is_whole:
            return lines
        lines = lines[1:][-_TAIL_LINES:]
        start = len(data) - sum(map(len, lines))
        while lines and open_quote(data, start, self._layout.delimiter)[0] is not None:
            start += len(lines.pop(0))
        return lines

    def _holds_only_numbers(self) -> bool:
        """A shortcut: a note has words, and a total has a label or a gap in place of one."""
        suspects = self._lines[-SUSPECT_LAST:]
        if self._is_whole:
            suspects += self._lines[:SUSPECT_FIRST]
        lines = (line.decode(errors="replace").strip("\r\n") for line in suspects)
        cells = (cell for line in lines for cell in line.split(self._layout.delimiter))
        return all(is_number(cell, self._notation.decimal) for cell in cells)

    def _records(self) -> list[Record]:
        text = b"".join(self._lines).decode(errors="replace")
        return filled_records(text, self._layout.delimiter)

    @cached_property
    def _first_line(self) -> int:
        return self._stream.line_at(self._offset)

    def _is_kept(self, line: int) -> bool:
        return bool(self._stream.skipped.kept) and self._stream.is_kept(self._first_line + line)

    def _cut_off_notes(self) -> None:
        start = self._layout.footer.start(self._rows, self._is_kept)
        notes, data = self._rows[start:], b"".join(self._lines)
        # A quote that is never closed may have swallowed rows, which reading will report.
        if notes and open_quote(data, len(data), self._layout.delimiter)[0] is None:
            del self._rows[start:]
            self.end = self._offset + sum(map(len, self._lines[: self._rows[-1].last_line + 1]))
            first = self._stream.number(self._first_line + notes[0].line)
            last = self._stream.number(self._first_line + notes[-1].last_line)
            self.notes = [f"{named_lines([Span(first, last)])} taken as notes below the table"]

    def _refuse(self, row: Record, label: str, lines_before: int, from_end: bool) -> None:
        stream, line = self._stream, lines_before + row.line
        if stream.is_kept(line):
            return
        span = Span(stream.number(line), stream.number(lines_before + row.last_line))
        if from_end:  # which still holds when the table has grown
            beyond = stream.line_count() + 1
            span = Span(span.first - beyond, span.last - beyond)
        labelled = f"is labelled {quoted(label)} and " if label else ""
        raise PureregError(
            f"{stream.place(line)}: this row {labelled}looks like a total, not an observation.\n"
            f"Leave it out with {stream.choosing(span)}, or if it is one, keep it with "
            f"{stream.keeping(line)}."
        )


def last_bytes(stream: TextStream, start: int) -> Block:
    """Of a seekable stream only these are read."""
    offset = max(stream.size - TAIL_BYTES, start) if stream.seekable else start
    data = b""
    for piece in stream.pieces(offset):
        data += piece
        surplus = max(len(data) - TAIL_BYTES, 0)
        offset, data = offset + surplus, data[surplus:]
    return Block(offset, data)


def marking_the_tail(blocks: Iterator[Block]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether it is the last, into which all the last bytes are joined."""
    held: list[Block] = []
    for block in blocks:
        held.append(block)
        end = block.offset + len(block.data)
        while len(held) > 1 and end - held[1].offset >= TAIL_BYTES:
            yield held.pop(0), False
    yield Block(held[0].offset, b"".join(block.data for block in held)), True
