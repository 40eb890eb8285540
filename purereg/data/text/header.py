"""Finding the header among a file's first records, and the columns' names in it."""

import re
from collections.abc import Iterator
from itertools import chain

from purereg.data.cells import to_number
from purereg.data.names import folded, tidy
from purereg.data.text.shape import Record, Shape, is_value
from purereg.data.text.stream import TextStream
from purereg.errors import PureregError, counted, option, quoted

_LOOK_BELOW_DATA = 30  # notes above a header may look like rows of data


class HeaderSearch:
    """Each piece of evidence yields the positions of the records that it takes for the header."""

    def __init__(self, table: list[Record], shape: Shape, wanted: set[str]) -> None:
        self._table, self._shape, self._wanted = table, shape, wanted
        positions = range(len(table))
        self.below_titles = next((i for i in positions if not shape.is_title(table[i])), 0)
        self._first_data = next((i for i in positions if shape.is_data(table[i])), positions[-1])
        self._candidates = [
            i
            for i in range(self._first_data + 1)
            if not shape.is_title(table[i]) and not shape.is_data(table[i])
        ]

    def position(self, has_header: bool | None) -> int | None:
        """By the strongest evidence there is. `has_header` is what the user has said."""
        if has_header is False:
            return None
        named = next(self._holds_the_wanted_names(), None)
        if named is not None:
            return named
        # Who asks for x1 and x2 has no header in mind, unless the file plainly shows one.
        by_number = bool(self._wanted) and all(re.fullmatch(r"x\d+", n) for n in self._wanted)
        if by_number and not (self._shape.numeric or has_header):
            return None
        evidence = chain(
            self._words_below_a_blank_line(),
            self._words_above_numbers(),
            self._as_wide_as_the_numbers(),
            self._nearly_as_wide_as_the_table(),
            self._counts_the_columns(),
            () if by_number else self._comment_above_the_data(),
            self._candidates[-1:],
        )
        return next(evidence, self.below_titles if has_header else None)

    def _holds_the_wanted_names(self) -> Iterator[int]:
        top = range(len(self._table))[: self._first_data + _LOOK_BELOW_DATA]
        for i in sorted(top, key=lambda i: self._table[i].is_comment):
            if self._is_wide(i) and self._table[i].names_all(self._wanted):
                yield i

    def _words_below_a_blank_line(self) -> Iterator[int]:
        """Notes above a table may be as wide as it is, but then a blank line sets them off."""
        for i in self._candidates[1:] if self._shape.numeric else ():
            row = self._table[i]
            if row.is_set_off_from(self._table[i - 1]) and self._is_wide(i) and not row.has_values:
                yield i

    def _words_above_numbers(self) -> Iterator[int]:
        return (i for i in self._as_wide_as_the_numbers() if not self._table[i].has_values)

    def _as_wide_as_the_numbers(self) -> Iterator[int]:
        first_two = list(self._nearly_as_wide_as_the_table())[:2] if self._shape.numeric else []
        return (i for i in first_two if self._table[i].fits(self._shape.width))

    def _nearly_as_wide_as_the_table(self) -> Iterator[int]:
        return filter(self._is_wide, self._candidates)

    def _counts_the_columns(self) -> Iterator[int]:
        """pandas heads an array's columns 0, 1, 2, ..., after an empty cell if it has an index."""
        row, *below = self._table[self.below_titles :]
        has_index = not row.fields[0]
        names = row.fields[1:] if has_index else row.fields
        if len(row.fields) < 2 or names != list(map(str, range(len(names)))):
            return
        below = [other for other in below if len(other.fields) == len(row.fields)]
        first_column = [to_number(other.fields[0]) or 0.0 for other in (row, *below)]
        starts_a_series = first_column == sorted(first_column) and first_column[-1] > 0
        is_like_the_rest = all(len(text) <= 1 for other in below for text in other.fields)
        if has_index or not (starts_a_series or is_like_the_rest):
            yield self.below_titles

    def _comment_above_the_data(self) -> Iterator[int]:
        """This is how some programs write a header."""
        above = self._first_data - 1
        row = self._table[above]
        if above >= 0 and row.is_comment and row.fits(self._shape.width) and not row.has_values:
            yield above

    def _is_wide(self, position: int) -> bool:
        """Row names may have no heading, so one field may be lacking."""
        return len(self._table[position].fields) >= self._shape.width - 1


def split_header(
    table: list[Record], shape: Shape, has_header: bool | None, wanted: set[str]
) -> tuple[Record | None, list[Record]]:
    """The header, if there is one, and the rows below it."""
    search = HeaderSearch(table, shape, wanted)
    position = search.position(has_header)
    if position is None:
        return None, table[search.below_titles :]
    header, rows = table[position], table[position + 1 :]
    if header.is_comment and folded(header.fields[0]) not in wanted:
        name = header.fields[0].lstrip("# ") or header.fields[0]
        header = header._replace(fields=[name, *header.fields[1:]])
    return header, rows


def refuse_second_header(stream: TextStream, row: Record, label: str) -> None:
    if not stream.is_kept(row.line):
        raise PureregError(
            f"{stream.place(row.line)}: {quoted(label)} stands where numbers should, so this "
            "looks like a row of units or a second header row.\n"
            f"Leave it out with {stream.skipping(row.line, row.last_line)}, or pass "
            f"{option('skip', stream.number(row.line) - 1)} if it holds the names. "
            f"If it is an observation, pass {stream.keeping(row.line)}."
        )


def column_names(
    stream: TextStream, header: Record | None, rows: list[Record], delimited: bool
) -> list[str]:
    """Trailing separators make no columns, and row names have an empty name.

    `delimited` says that a row's first field cannot be part of a number that a comma has split.
    """
    rows = [row for row in rows if not row.is_comment] or rows
    filled = max(map(_filled_width, rows), default=0)
    if header is None:
        return [f"x{j + 1}" for j in range(min(filled, len(rows[0].fields)))]
    names = list(map(tidy, header.fields))
    while len(names) > max(filled, 1) and not names[-1]:
        names.pop()
    if not rows or not all(len(row.fields) > len(names) and row.fields[-1] for row in rows):
        return names
    if delimited and filled == len(names) + 1 and _are_row_names([row.fields[0] for row in rows]):
        return ["", *names]  # R's write.table leaves the row names without a heading
    raise PureregError(
        f"{stream.place(header.line)}: the header has {counted(len(names), 'name')}, and line "
        f"{stream.number(rows[0].line)} has {counted(len(rows[0].fields), 'field')}.\nIf values "
        "hold the separator, as decimal commas do, they need quotes. If the line is a title, or "
        f"to call the columns x1, x2, ..., pass {option('skip', stream.number(header.last_line))}."
    )


def _filled_width(row: Record) -> int:
    width = len(row.fields)
    while not row.fields[width - 1]:
        width -= 1
    return width


def _are_row_names(column: list[str]) -> bool:
    """Whether they count up from 0 or 1, or are all different words."""
    counts_up = any(column == list(map(str, range(i, i + len(column)))) for i in (0, 1))
    distinct_words = len(set(column)) == len(column) and not any(map(is_value, column))
    return len(column) > 1 and (counts_up or distinct_words)
