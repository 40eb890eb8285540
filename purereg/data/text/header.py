"""Finding the header among a file's first records."""

import re
from collections import Counter
from typing import NamedTuple

from purereg.data import cells
from purereg.data.chunk import MISSING
from purereg.data.names import folded, tidy
from purereg.errors import PureregError, counted, quoted

_YEAR = r"(19|20)\d\d"
_TYPED_ROWS, _TYPED_COLUMNS = 20, 200


class Record(NamedTuple):
    line: int  # counted from 0
    fields: list[str]

    @property
    def is_comment(self) -> bool:
        return self.fields[0].startswith("#") and self.fields[0] not in MISSING

    def fits(self, width: int) -> bool:
        return len(self.fields) >= width and not any(self.fields[width:])

    def names_all(self, wanted: set[str]) -> bool:
        found = {folded(self.fields[0].lstrip("#")), *map(folded, self.fields)}
        return bool(wanted) and wanted <= found


def is_value(text: str) -> bool:
    """Whether a cell is a number, an amount or a date, as a column's name seldom is."""
    if cells.is_number(text):
        return True
    if not any(map(str.isdigit, text)) or (text[0].isalpha() and len(text) < 8):
        return False
    is_date = cells.to_days(text) is not None or cells.looks_like_date(text)
    return is_date or cells.is_number(text, ",") or cells.dressing(text) in ("", "unit")


def split_header(
    file: str, table: list[Record], has_header: bool | None, wanted: set[str]
) -> tuple[Record | None, list[Record]]:
    """The header, if there is one, and the rows below it."""
    shape = _Shape(table)
    first = next((i for i, row in enumerate(table) if not shape.is_title(row)), 0)
    if has_header is False:
        return None, table[first:]
    first_data = next((i for i, row in enumerate(table) if shape.is_data(row)), len(table) - 1)
    above = range(first_data + 1)
    # Notes above a table may be as wide as it is, but then a blank line sets them off.
    candidates = [i for i in above if not shape.is_title(table[i]) and not shape.is_data(table[i])]
    set_off = [i for i in candidates[1:] if table[i].line > table[i - 1].line + 1]
    set_off = [i for i in set_off if shape.numeric and not any(map(is_value, table[i].fields))]
    wide = [i for i in candidates if len(table[i].fields) >= shape.width - 1]
    exact = [i for i in wide[:2] if table[i].fits(shape.width) and shape.numeric]
    wordy = [i for i in exact if not any(map(is_value, table[i].fields))]
    # A header in a comment is how some programs write it.
    commented = [i for i in above[-2:-1] if table[i].is_comment and table[i].fits(shape.width)]
    commented = [i for i in commented if not any(map(is_value, table[i].fields))]
    top = sorted(range(len(table))[: first_data + 30], key=lambda i: table[i].is_comment)
    named = [
        i for i in top if len(table[i].fields) >= shape.width - 1 and table[i].names_all(wanted)
    ]
    if wanted and not named and all(re.fullmatch(r"x\d+", name) for name in wanted):
        commented = []
        if not (shape.numeric or has_header):
            return None, table[first:]
    at = next(
        iter(named or set_off or wordy or exact or wide or commented or candidates[-1:]), None
    )
    if at is None and not has_header:
        return None, table[first:]
    header, rows = table[first if at is None else at], table[(first if at is None else at) + 1 :]
    if header.is_comment and folded(header.fields[0]) not in wanted:
        name = header.fields[0].lstrip("# ") or header.fields[0]
        header = Record(header.line, [name, *header.fields[1:]])
    if len(rows) > 1 and (label := shape.label_among_numbers(rows[0])):
        raise PureregError(
            f"{file}, line {rows[0].line + 1}: {quoted(label)} stands where numbers should, so "
            "this looks like a row of units or a second header row.\n"
            f"Remove the line, or pass --skip {rows[0].line} if it holds the names."
        )
    return header, rows


def column_names(
    file: str, header: Record | None, rows: list[Record], delimited: bool
) -> list[str]:
    """Trailing separators make no columns, and row names have an empty name.

    `delimited` says that a row's first field cannot be part of a number that a comma has split.
    """
    rows = [row for row in rows if not row.is_comment] or rows
    used = max(
        (len("".join("x" if f else " " for f in row.fields).rstrip()) for row in rows), default=0
    )
    if header is None:
        return [f"x{j + 1}" for j in range(min(used, len(rows[0].fields)))]
    names = list(map(tidy, header.fields))
    while len(names) > max(used, 1) and not names[-1]:
        names.pop()
    if used > len(names) and all(len(row.fields) > len(names) and row.fields[-1] for row in rows):
        first = [row.fields[0] for row in rows]
        counts_up = delimited and any(
            first == list(map(str, range(i, i + len(rows)))) for i in (0, 1)
        )
        distinct_text = len(set(first)) == len(first) and not any(map(is_value, first))
        if (
            used == len(names) + 1
            and len(rows) > 1
            and (counts_up or (delimited and distinct_text))
        ):
            return ["", *names]  # R's write.table leaves the row names without a heading
        raise PureregError(
            f"{file}, line {header.line + 1}: the header has {counted(len(names), 'name')}, and "
            f"line {rows[0].line + 1} has {counted(len(rows[0].fields), 'field')}.\nIf values hold "
            "the separator, as decimal commas do, quote them. If the line is a title, pass --skip."
        )
    return names


class _Shape:
    """The table's usual width, and which of its columns hold numbers."""

    def __init__(self, table: list[Record]) -> None:
        body = [row for row in table if not row.is_comment] or table
        widths = Counter(len(row.fields) for row in reversed(body))
        self.width = max(widths, key=lambda width: (width > 1, widths[width]))
        if widths[1] > 2 * widths[self.width] + 20:
            self.width = 1
        full = [row.fields for row in body if len(row.fields) == self.width]
        self._rows = full
        self.numeric = [
            j
            for j, column in zip(range(_TYPED_COLUMNS), zip(*(full[1:][-_TYPED_ROWS:] or full)))
            if (present := [text for text in column if text not in MISSING])
            and 2 * sum(map(is_value, present)) >= len(present)
        ]

    def is_title(self, row: Record) -> bool:
        if row.is_comment:
            return not (row.fits(self.width) and self._values_only(row) and self.width > 1)
        lone = self.width > 1 and not any(row.fields[1:])
        return lone and not (is_value(row.fields[0]) and len(row.fields) > 1)

    def is_data(self, row: Record) -> bool:
        valued = len(row.fields) >= self.width and self._values_only(row)
        return valued and not self.is_title(row) and not self._names_years(row)

    def label_among_numbers(self, row: Record) -> str | None:
        """Text without digits in every column of numbers is no typing slip."""
        labels = [text for text in self._numeric_cells(row) if text not in MISSING]
        if self._names_years(row):
            return labels[0]
        if (
            row.is_comment
            or not labels
            or any(text[0].isdigit() or is_value(text) for text in labels)
        ):
            return None
        return labels[0] if len(set(labels)) > 1 or labels[0][0] in "([" else None

    def _names_years(self, row: Record) -> bool:
        """Whether it has years in all its columns of numbers, and no other row has."""
        texts = self._numeric_cells(row)
        if len(texts) < 2 or not all(re.fullmatch(_YEAR, text) for text in texts):
            return False
        others = [other[j] for other in self._rows if other is not row.fields for j in self.numeric]
        return len(others) > 4 and not any(re.fullmatch(r"\d{4}", text) for text in others)

    def _numeric_cells(self, row: Record) -> list[str]:
        return [row.fields[j] for j in self.numeric if j < len(row.fields)]

    def _values_only(self, row: Record) -> bool:
        texts = self._numeric_cells(row)
        return any(texts) and all(text in MISSING or is_value(text) for text in texts)
