"""Splitting a block of text into fields, and refusing rows that are not observations."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from purereg import limits
from purereg.data.cells import is_number
from purereg.data.text.totals import TAIL_ROWS, total_row
from purereg.errors import PureregError, counted, quoted

# Aligned columns: any run of spaces separates, or only longer runs where values hold spaces.
SPACES, WIDE_SPACES = " ", "  "
_GAPS = {SPACES: r"[ \t]+", WIDE_SPACES: r"[ \t]{2,}|\t"}
_TAIL_CHARACTERS = 1 << 17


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


class Table:
    """The rows of one block. `place` names a line of the block, counted from 0, for a message."""

    def __init__(self, text: str, delimiter: str, width: int, place: Callable[[int], str]) -> None:
        self._text, self._delimiter = unaligned(text, delimiter)
        self._width, self._place = width, place
        self.bare_rows = 0  # of separators alone, which were skipped

    def columns(self, positions: Sequence[int]) -> tuple[int, list[list[str]]]:
        """The number of rows, and the fields of the columns at the given positions."""
        text, delimiter, width = self._text.rstrip("\n"), self._delimiter, self._width
        rows: list[list[str]] | None = None
        has_empty_row = re.search(rf'\n[\s"{re.escape(delimiter)}]*?\n', f"\n{text}\n")
        if width > 1 and not has_empty_row and '"' not in text:
            # Line ends become fields of their own: if all fall into one column, no row is ragged.
            fields = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
            size = text.count("\n") + 1
            stride = (len(fields) + 1) // size
            if (
                stride > width
                and len(fields) + 1 == stride * size
                and fields[stride - 1 :: stride].count("\n") == size - 1
                and not any(any(fields[j::stride]) for j in range(width, stride - 1))
            ):
                return size, [fields[position::stride] for position in positions]
        elif width > 1 and not has_empty_row:
            try:
                rows = list(map(itemgetter(1), records(text, delimiter, strict=True)))
            except csv.Error:
                rows = None
        if rows is None or set(map(len, rows)) != {width}:
            rows = [fields for _, fields in self._rows()]
        return len(rows), [list(map(itemgetter(position), rows)) for position in positions]

    def locate(self, row: int) -> str:
        return self._place([line for line, _ in self._rows()][row])

    def check_totals(self, whole: bool) -> None:
        """`whole` says that the block is the whole table. Of a long one, only the end is read."""
        tail = self._text[-_TAIL_CHARACTERS:]
        lines = tail.rstrip("\n").split("\n")
        whole = whole and len(tail) == len(self._text)
        if all(is_number(cell) for line in lines[-8:] for cell in line.split(self._delimiter)):
            return  # a total has a label, or a gap in place of one
        end = "\n".join(lines if whole else lines[1:][-TAIL_ROWS:])
        try:
            rows = [row for _, row in records(end, self._delimiter) if "".join(row).strip()]
        except csv.Error:  # the tail starts inside quotes
            return
        rows = [(row + [""] * self._width)[: self._width] for row in rows if row[0][:1] != "#"]
        if found := total_row(rows, whole):
            label = f"is labelled {quoted(found[1])} and " if found[1] else ""
            raise PureregError(
                f"{self.locate(found[0])}: this last row {label}looks like a total, not an "
                "observation. Remove the row, or if it is one, move it up."
            )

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
                    raise PureregError(f"{self._place(line)}: {_ragged(len(fields), width)}")
        except csv.Error as error:
            raise PureregError(
                f"{self._place(line)}: a quoted field starts here and does not end properly "
                f"({error}). Close the quote or remove it."
            ) from None

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def _check_quoting(self, line: int, fields: list[str]) -> None:
        """A stray quote swallows the rows up to the next one, which then stands in mid-field."""
        record = "\n".join(self._lines[line : line + "".join(fields).count("\n") + 1])
        record = re.sub(rf'" +(?={re.escape(self._delimiter)}|$)', '"', record)
        next(records(record, self._delimiter, strict=True))


def _ragged(found: int, width: int) -> str:
    remedy = (
        "The line may be cut short, or be a note: complete it or remove it."
        if found < width
        else "A value may hold the separator, as a decimal comma or thousands separator does: "
        "put it in quotes, or pass --delimiter."
    )
    sizes = f"{counted(found, 'field')}, and the table {counted(width, 'column')}"
    return f"the row has {sizes}.\n{remedy}"
