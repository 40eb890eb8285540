"""Telling notes below a table from its last rows."""

import re
from collections.abc import Callable, Sequence

from purereg.data.text.fields import SPACES, WIDE_SPACES
from purereg.data.text.shape import Record, is_value

_CAPTION = r"(?i)(data )?(sources?|notes?|quelle|fuente|fonte|bron) ?:.*|.*[^\W\d] ?:"
# A footnote's sign or number, a colon, or a rule drawn across the page.
_MARKED = r"[*†‡©(\[]|\w\) |.*(: |://)|[-=_`~]{3,}$"
_START_OF_A_VALUE = r"[-+]?\.?\d\S*"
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
        has_values = any(map(is_value, row.cells_at(self._numeric)))
        return has_values and not self._is_sentence(rows, position)

    def _is_sentence(self, rows: list[Record], position: int) -> bool:
        """Whether, below a blank line, it has words where numbers should be."""
        cells = rows[position].cells_at(self._numeric)
        return _is_set_off(rows, position) and any(len(_words(cell)) > 1 for cell in cells)

    def _opens_notes(self, rows: list[Record], position: int, names: list[str]) -> bool:
        """Otherwise it is a row that lacks its values, or one that is cut short."""
        row, is_set_off = rows[position], _is_set_off(rows, position)
        is_ragged = not row.fits(self._width)
        if row.is_comment and is_ragged:
            return False  # which is passed over wherever it stands
        if row.last_line > row.line and not is_set_off:
            return False  # stray quotes may have swallowed rows
        text = " ".join(row.fields) if self._splits_words and is_ragged else row.fields[0]
        if re.fullmatch(_CAPTION, text):
            return not any(re.fullmatch(_CAPTION, name) for name in names)
        if self._is_sentence(rows, position):
            return True
        if not (is_ragged or row.is_lone) or re.fullmatch(_START_OF_A_VALUE, text):
            return False
        if is_set_off and (row.is_lone or not row.has_values):
            return True
        return self._is_unlike(text, names, is_ragged)

    def _is_unlike(self, text: str, names: list[str], is_ragged: bool) -> bool:
        """Whether it cannot be one more cell of the first column."""
        if re.match(_MARKED, text) and not any(re.match(_MARKED, name) for name in names):
            return self._width > 1 or bool(_words(text))
        if 0 in self._numeric:
            return self._width > 1 and len(_words(text)) > 1  # alone, it may be a marker
        longest = max(len(_words(name)) for name in names)
        return is_ragged and len(_words(text)) >= longest + _EXTRA_WORDS


def _words(text: str) -> list[str]:
    return [word for word in text.split() if word.rstrip(".,:;").isalpha()]


def _is_set_off(rows: list[Record], position: int) -> bool:
    """Whether a blank line stands above it, in a table that has none between its first rows."""
    if position == 0 or not rows[position].is_set_off_from(rows[position - 1]):
        return False
    is_double_spaced = position > 2 and all(rows[i].is_set_off_from(rows[i - 1]) for i in (1, 2))
    return not is_double_spaced


def _is_mostly_values(row: Record) -> bool:
    filled = list(filter(None, row.fields))
    return len(filled) > 1 and 2 * sum(map(is_value, filled)) > len(filled)
