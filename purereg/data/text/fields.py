"""Splitting a block of text into fields, and refusing rows that do not fit."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import itemgetter

from purereg import limits
from purereg.data.text.blocks import Block
from purereg.data.text.lines import Span
from purereg.data.text.stream import TextStream
from purereg.errors import PureregError, counted, option

# Aligned columns: any run of spaces separates, or only longer runs where values hold spaces.
SPACES, WIDE_SPACES = " ", "  "
_GAPS = {SPACES: r"[ \t]+", WIDE_SPACES: r"[ \t]{2,}|\t"}


def unaligned(text: str, delimiter: str) -> tuple[str, str]:
    """The text with plain line ends and one character between fields, and that character."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if delimiter not in _GAPS:
        return text, delimiter
    text = "\n".join(line.strip(" \t") for line in text.split("\n"))
    if '"' not in text:
        return re.sub(_GAPS[delimiter], "\t", text), "\t"
    pattern = rf'(?<![^ \t\n])("(?:[^"]|"")*")|{_GAPS[delimiter]}'
    return re.sub(pattern, lambda match: match[1] or "\t", text), "\t"


def records(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record's fields, with the number of lines that come before it."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    # Before Python 3.11 the csv module refuses NUL.
    lines = io.StringIO(text.replace("\0", "\ufffd"))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 0
    for fields in reader:
        yield line, fields
        line = reader.line_num


class Grid:
    """The rows and columns of one block."""

    def __init__(self, stream: TextStream, block: Block, delimiter: str, width: int) -> None:
        text = stream.decoded(block.data, block.offset)
        self._text, self._delimiter = unaligned(text, delimiter)
        self._stream, self._offset, self._width = stream, block.offset, width
        self.bare_rows = 0  # of separators alone, which were skipped

    def columns(self, positions: Sequence[int]) -> tuple[int, list[list[str]]]:
        """The number of rows, and the fields of the columns at the given positions."""
        text = self._text.rstrip("\n")
        has_empty_row = re.search(rf'\n[\s"{re.escape(self._delimiter)}]*?\n', f"\n{text}\n")
        rows = None
        if self._width > 1 and not has_empty_row:
            if '"' in text:
                rows = self._quoted_rows(text)
            elif found := self._split_at_once(text, positions):
                return found
        if rows is None:
            rows = [fields for _, fields in self._rows()]
        return len(rows), [list(map(itemgetter(position), rows)) for position in positions]

    def lines_of(self, row: int) -> tuple[int, int]:
        """The row's first and last line in the stream."""
        return self._lines_of(*next(islice(self._rows(), row, None)))

    def _split_at_once(
        self, text: str, positions: Sequence[int]
    ) -> tuple[int, list[list[str]]] | None:
        """Line ends become fields of their own: if all fall into one column, no row is ragged."""
        delimiter, width = self._delimiter, self._width
        fields = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
        size = text.count("\n") + 1
        stride, remainder = divmod(len(fields) + 1, size)
        if remainder or stride <= width or fields[stride - 1 :: stride].count("\n") != size - 1:
            return None
        if any(any(fields[surplus::stride]) for surplus in range(width, stride - 1)):
            return None
        return size, [fields[position::stride] for position in positions]

    def _quoted_rows(self, text: str) -> list[list[str]] | None:
        """None unless all rows are regular."""
        try:
            rows = list(map(itemgetter(1), records(text, self._delimiter, strict=True)))
        except csv.Error:
            return None
        return rows if set(map(len, rows)) == {self._width} else None

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The careful way, which skips empty rows and comments and knows each row's line."""
        width, line, has_quotes = self._width, 0, '"' in self._text
        try:
            for line, fields in records(self._text.rstrip("\n"), self._delimiter):
                if not "".join(fields).strip():
                    if width == 1:
                        yield line, [""]
                    self.bare_rows += len(fields) == width > 1
                    continue
                if has_quotes and any("\n" in field for field in fields):
                    self._check_quoting(line, fields)
                if len(fields) >= width and not "".join(fields[width:]).strip():
                    yield line, fields
                elif not fields[0].startswith("#") or fields[0].startswith("#N/A"):
                    raise self._ragged(line, fields)
        except csv.Error as error:
            first, _ = self._lines_of(line, [])
            raise PureregError(
                f"{self._stream.place(first)}: a quoted field starts here and does not end "
                f"properly ({error}).\nClose the quote, or leave the line out with "
                f"{self._stream.skipping(first)}."
            ) from None

    def _lines_of(self, line: int, fields: list[str]) -> tuple[int, int]:
        first = self._stream.line_at(self._offset) + line
        return first, first + "".join(fields).count("\n")

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def _check_quoting(self, line: int, fields: list[str]) -> None:
        """A stray quote swallows the rows up to the next one, which then stands in mid-field."""
        record = "\n".join(self._lines[line : line + "".join(fields).count("\n") + 1])
        record = re.sub(rf'" +(?={re.escape(self._delimiter)}|$)', '"', record)
        next(records(record, self._delimiter, strict=True))

    def _ragged(self, line: int, fields: list[str]) -> PureregError:
        stream, (first, last) = self._stream, self._lines_of(line, fields)
        if len(fields) < self._width:
            cause = "The line may be cut short, or be a note."
        else:
            cause = (
                "A value may hold the separator, as a decimal comma or thousands separator does, "
                f"and need quotes. If the separator is another, pass {option('delimiter')}."
            )
        the_rest = stream.choosing(Span(stream.number(first), -1))
        return PureregError(
            f"{stream.place(first)}: the row has {counted(len(fields), 'field')}, and the table "
            f"{counted(self._width, 'column')}.\n{cause}\nTo leave the row out, pass "
            f"{stream.skipping(first, last)}. If the table ends above it, pass {the_rest}."
        )
