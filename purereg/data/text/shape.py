"""Records of a file, and the shape that most of them share."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from purereg.data import cells
from purereg.data.chunk import MISSING
from purereg.data.dates import looks_like_date, to_days
from purereg.data.names import folded
from purereg.data.notation import dressing
from purereg.data.text.fields import records, unaligned

_YEAR = r"(19|20)\d\d"
_TYPED_ROWS, _TYPED_COLUMNS = 20, 200  # enough to tell which columns hold numbers
_MOST_TITLE_LINES = 20
_SHORTEST_WORDY_VALUE = 8  # Jan-2020 is a value, and Q1 or x12 a name


class Record(NamedTuple):
    line: int  # counted from 0
    last_line: int
    fields: list[str]

    @property
    def is_comment(self) -> bool:
        return self.fields[0].startswith("#") and self.fields[0] not in MISSING

    @property
    def is_lone(self) -> bool:
        """Whether only its first cell is filled."""
        return not any(self.fields[1:])

    @property
    def has_values(self) -> bool:
        return any(map(is_value, self.fields))

    def cells_at(self, positions: Sequence[int]) -> list[str]:
        return [self.fields[j] for j in positions if j < len(self.fields)]

    def fits(self, width: int) -> bool:
        return len(self.fields) >= width and not any(self.fields[width:])

    def is_set_off_from(self, above: "Record") -> bool:
        return self.line > above.last_line + 1

    def names_all(self, wanted: set[str]) -> bool:
        found = {folded(self.fields[0].lstrip("#")), *map(folded, self.fields)}
        return bool(wanted) and wanted <= found


def filled_records(text: str, delimiter: str) -> list[Record]:
    """The records that are not empty, without spaces around their fields."""
    found, has_quotes = [], '"' in text
    try:
        for line, row in records(*unaligned(text, delimiter)):
            fields = list(map(str.strip, row))
            if any(fields):
                line_breaks = "".join(row).count("\n") if has_quotes else 0
                found.append(Record(line, line + line_breaks, fields))
    except csv.Error:
        return []
    return found


def is_value(text: str) -> bool:
    """Whether a cell is a number, an amount or a date, as a column's name seldom is."""
    if cells.is_number(text):
        return True
    if not any(map(str.isdigit, text)):
        return False
    if text[0].isalpha() and len(text) < _SHORTEST_WORDY_VALUE:
        return False
    is_date = to_days(text) is not None or looks_like_date(text)
    return is_date or cells.is_number(text, ",") or dressing(text) in ("", "unit")


class Shape:
    """The table's usual width, and which of its columns hold numbers."""

    def __init__(self, table: list[Record]) -> None:
        body = [row for row in table if not row.is_comment] or table
        self.width = _usual_width(body)
        self._rows = [row.fields for row in body if len(row.fields) == self.width]
        # Titles and notes may be padded to the table's width.
        filled = [row for row in self._rows[1:] if any(row[1:]) or is_value(row[0])]
        columns = zip(*((filled or self._rows[1:])[-_TYPED_ROWS:] or self._rows))
        self.numeric = [
            j for j, column in zip(range(_TYPED_COLUMNS), columns) if _holds_values(column)
        ]

    def is_title(self, row: Record) -> bool:
        if row.is_comment:
            return not (self.width > 1 and row.fits(self.width) and self._values_only(row))
        is_sparse_row = len(row.fields) > 1 and is_value(row.fields[0])
        return self.width > 1 and row.is_lone and not is_sparse_row

    def is_data(self, row: Record) -> bool:
        valued = len(row.fields) >= self.width and self._values_only(row)
        return valued and not self.is_title(row) and not self._names_years(row)

    def label_among_numbers(self, row: Record) -> str | None:
        """Text without digits in every column of numbers is no typing slip."""
        labels = [text for text in row.cells_at(self.numeric) if text not in MISSING]
        if self._names_years(row):
            return labels[0]
        if row.is_comment or not labels:
            return None
        if any(text[0].isdigit() or is_value(text) for text in labels):
            return None
        could_be_a_marker = len(set(labels)) == 1 and labels[0][0] not in "(["
        return None if could_be_a_marker else labels[0]

    def _names_years(self, row: Record) -> bool:
        """Whether it has years in all its columns of numbers, and no other row has."""
        texts = row.cells_at(self.numeric)
        if len(texts) < 2 or not all(re.fullmatch(_YEAR, text) for text in texts):
            return False
        others = [other[j] for other in self._rows if other is not row.fields for j in self.numeric]
        return len(others) > 4 and not any(re.fullmatch(_YEAR, text) for text in others)

    def _values_only(self, row: Record) -> bool:
        texts = row.cells_at(self.numeric)
        return any(texts) and all(text in MISSING or is_value(text) for text in texts)


def _usual_width(rows: list[Record]) -> int:
    """Lines of one field are titles or notes, unless they far outnumber the rest."""
    widths = Counter(len(row.fields) for row in reversed(rows))
    width = max(widths, key=lambda width: (width > 1, widths[width]))
    return 1 if widths[1] > 2 * widths[width] + _MOST_TITLE_LINES else width


def _holds_values(column: tuple[str, ...]) -> bool:
    present = [text for text in column if text not in MISSING]
    return bool(present) and 2 * sum(map(is_value, present)) >= len(present)
