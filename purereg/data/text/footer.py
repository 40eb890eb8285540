"""Telling notes below a table from its last rows."""

import re
from collections.abc import Callable, Sequence

from purereg.data.text.fields import SPACES, WIDE_SPACES
from purereg.data.text.shape import Record, is_value

_CAPTION = r"(?i)(data )?(sources?|notes?|quelle|fuente|fonte|bron) ?:.*|.*[^\W\d] ?:"
_PUNCTUATED = r"[*†‡©(\[]|.*(: |://)|.* .*\.$"
_EXTRA_WORDS = 3  # by which a sentence outgrows the names in a column


class Footer:
    """Notes follow the last full row. A blank line sets them off, or they read as prose."""

    def __init__(self, width: int, numeric: Sequence[int], delimiter: str) -> None:
        self._width, self._numeric = width, numeric
        self._splits_words = delimiter in (SPACES, WIDE_SPACES)

    def start(self, rows: list[Record], is_kept: Callable[[int], bool]) -> int:
        """The position of the first note, or the number of rows if there is none."""
        full = len(rows)
        while full and not (self._is_full(rows, full - 1) or is_kept(rows[full - 1].line)):
            full -= 1
        if full in (0, len(rows)):
            return len(rows)
        names = [row.fields[0] for row in rows[:full]]
        for position in range(full, len(rows)):
            if self._opens_notes(rows, position, names):
                is_another_table = any(map(_is_mostly_values, rows[position:]))
                return len(rows) if is_another_table else position
        return len(rows)

    def _is_full(self, rows: list[Record], position: int) -> bool:
        """Whether it is an observation beyond doubt."""
        row = rows[position]
        if not row.fits(self._width) or re.fullmatch(_CAPTION, row.fields[0]):
            return False
        if not self._numeric:
            return self._width == 1 or not row.is_lone
        numbers = [row.fields[j] for j in self._numeric if j < self._width]
        if _is_set_off(rows, position) and any(" " in n and not is_value(n) for n in numbers):
            return False  # a sentence that its commas have cut into as many fields
        return any(map(is_value, numbers))

    def _opens_notes(self, rows: list[Record], position: int, names: list[str]) -> bool:
        """Otherwise it is a row that lacks its values, or one that is cut short."""
        row, is_set_off = rows[position], _is_set_off(rows, position)
        if is_value(row.fields[0]) and not self._splits_words:
            return False
        if row.is_comment and not row.fits(self._width):
            return False  # which is passed over wherever it stands
        if row.last_line > row.line and not is_set_off:
            return False  # stray quotes may have swallowed rows
        is_no_row = row.is_lone or not row.fits(self._width)
        if is_set_off and is_no_row and not row.has_values:
            return True
        text = " ".join(row.fields) if self._splits_words and is_no_row else row.fields[0]
        if re.fullmatch(_CAPTION, text):
            return not any(re.fullmatch(_CAPTION, name) for name in names)
        return (is_set_off or is_no_row) and self._is_prose(text, names)

    def _is_prose(self, text: str, names: list[str]) -> bool:
        """Whether it is unlike the cells of the first column."""
        words = [word for word in text.split() if any(map(str.isalpha, word))]
        if 0 in self._numeric:
            return len(words) > 1 or bool(words and re.match(_PUNCTUATED, text))
        if re.match(_PUNCTUATED, text) and not any(re.match(_PUNCTUATED, name) for name in names):
            return True
        # With one field, it might be a row that was cut short after a long name.
        return len(words) >= max(len(name.split()) for name in names) + _EXTRA_WORDS


def _is_set_off(rows: list[Record], position: int) -> bool:
    """Whether a blank line stands above it, in a table that has none between its first rows."""
    if position == 0 or not rows[position].is_set_off_from(rows[position - 1]):
        return False
    is_double_spaced = position > 2 and all(rows[i].is_set_off_from(rows[i - 1]) for i in (1, 2))
    return not is_double_spaced


def _is_mostly_values(row: Record) -> bool:
    filled = list(filter(None, row.fields))
    return len(filled) > 1 and 2 * sum(map(is_value, filled)) > len(filled)
