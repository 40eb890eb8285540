"""Telling a row of totals, at the top or the bottom of a table, from an observation."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from purereg.data.notation import Notation
from purereg.data.text.shape import Record

SUSPECT_FIRST, SUSPECT_LAST = 2, 5  # other summary rows may stand beside a total
_TOTAL_WORDS = "totals?|sum|summe|(ins)?gesamt|totale|totaal|totalt|合計|合计"
_TOTAL = rf"(?i)(grand |sub-?)?({_TOTAL_WORDS})\W*(\(.*\))?"
_AVERAGE = r"(?i)(average|mean|avg)\W*"
_HINT = r"(?i)(|all|overall|.*\b(totals?|sum)\b.*)"
_FEWEST_PARTS = 2
_FEWEST_AVERAGED = 10  # in a shorter table, "average" may be one grade among a few
_ROUNDING = 1e-6


class Totals:
    """The first or the last rows of a table, or all of them, among which a total may stand."""

    def __init__(
        self, rows: Sequence[Record], width: int, are_all: bool, notation: Notation
    ) -> None:
        self._rows = [row for row in rows if not row.is_comment]
        self._are_all, self._notation = are_all, notation
        # A total may be written without its last cells.
        columns = zip_longest(*(row.fields for row in self._rows), fillvalue="")
        self._columns = list(islice(columns, width))
        self._numbers: dict[int, list[float]] = {}

    def at_the_top(self) -> Iterator[tuple[Record, str]]:
        """Each row that totals those below it, with its label. An empty cell may be one."""
        for position, row in enumerate(self._rows[:SUSPECT_FIRST]):
            if (label := self._label(position, slice(position + 1, None))) is not None:
                yield row, label

    def at_the_bottom(self) -> Iterator[tuple[Record, str]]:
        for position in range(len(self._rows))[-SUSPECT_LAST:]:
            if (label := self._label(position, slice(position))) is not None:
                yield self._rows[position], label

    def _label(self, position: int, parts: slice) -> str | None:
        """None unless the row at this position is the total of the parts."""
        row, count = [column[position] for column in self._columns], len(self._rows[parts])
        labels = [
            cell
            for cell, column in zip(row, self._columns)
            if self._number(cell) is None and cell not in column[parts]
        ]
        if count < _FEWEST_PARTS or len(labels) in (0, len(row)):
            return None
        for label in labels:
            if re.fullmatch(_TOTAL, label):
                return label
        if row[0] in labels and re.fullmatch(_AVERAGE, row[0]) and count >= _FEWEST_AVERAGED:
            return row[0]
        hinted = any(re.fullmatch(_HINT, label) for label in labels)
        return labels[0] if self._adds_up(row, parts, hinted) else None

    def _adds_up(self, row: list[str], parts: slice, hinted: bool) -> bool:
        """Whether most of its numbers are their columns' sums."""
        if not (hinted or self._are_all):
            return False
        numbers = {j: value for j, cell in enumerate(row) if (value := self._number(cell))}
        # Without a hint in the label, it takes more matches to rule out chance.
        needed = max(2 if hinted else 3, len(numbers) / 2)
        if len(numbers) < needed:
            return False
        matches = sum(self._is_sum(value, self._column(j)[parts]) for j, value in numbers.items())
        return matches >= needed

    def _is_sum(self, value: float, parts: list[float]) -> bool:
        """Where only some parts are known, a sum of positive numbers is above theirs."""
        parts = list(filter(None, parts))
        if len(parts) <= _FEWEST_PARTS:
            return False
        if self._are_all:
            return math.isclose(value, sum(parts), rel_tol=_ROUNDING)
        return min(parts) > 0 and value > sum(parts)

    def _column(self, position: int) -> list[float]:
        """With 0 for what is not a number."""
        if position not in self._numbers:
            self._numbers[position] = [
                self._number(cell) or 0.0 for cell in self._columns[position]
            ]
        return self._numbers[position]

    def _number(self, cell: str) -> float | None:
        value = self._notation.value_with_any_sign(cell)
        return value if value is not None and math.isfinite(value) else None
