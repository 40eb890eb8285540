"""Telling a row of totals, at the top or the bottom of a table, from an observation."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from purereg.data.notation import Notation
from purereg.data.text.shape import Record

_TOTAL_WORDS = "totals?|sum|summe|(ins)?gesamt|totale|totaal|totalt|合計|合计"
_TOTAL = rf"(?i)(grand |sub-?)?({_TOTAL_WORDS})\W*(\(.*\))?"
_AVERAGE = r"(?i)(average|mean|avg)\W*"
_HINT = r"(?i)(|all|overall|.*\b(totals?|sum)\b.*)"
_FEWEST_PARTS = 2
_FEWEST_AVERAGED = 10  # in a shorter table, "average" may be one grade among a few
_ROUNDING = 1e-6


class Neighbours(NamedTuple):
    """The rows that a total would sum up, or as many of them as were read."""

    rows: Sequence[Record]
    are_all: bool
    notation: Notation

    def total_label(self, row: Record) -> str | None:
        """If the row is their total, the label that sets it apart. An empty cell may be one."""
        labels = [cell for j, cell in enumerate(row.fields) if self._is_own_label(j, cell)]
        if len(self.rows) < _FEWEST_PARTS or len(labels) in (0, len(row.fields)):
            return None
        for label in labels:
            if re.fullmatch(_TOTAL, label):
                return label
        first = row.fields[0]
        if first in labels and re.fullmatch(_AVERAGE, first) and len(self.rows) >= _FEWEST_AVERAGED:
            return first
        hinted = any(re.fullmatch(_HINT, label) for label in labels)
        return labels[0] if self._adds_up(row, hinted) else None

    def _is_own_label(self, position: int, cell: str) -> bool:
        is_unique = all(other.fields[position] != cell for other in self.rows)
        return is_unique and self._number(cell) is None

    def _adds_up(self, row: Record, hinted: bool) -> bool:
        """Whether most of its numbers are their columns' sums."""
        if not (hinted or self.are_all):
            return False
        numbers = {j: value for j, cell in enumerate(row.fields) if (value := self._number(cell))}
        # Without a hint in the label, it takes more matches to rule out chance.
        needed = max(2 if hinted else 3, len(numbers) / 2)
        if len(numbers) < needed:
            return False
        return sum(self._is_sum(j, value) for j, value in numbers.items()) >= needed

    def _is_sum(self, position: int, value: float) -> bool:
        column = [x for other in self.rows if (x := self._number(other.fields[position]))]
        if len(column) <= _FEWEST_PARTS:
            return False
        if self.are_all:
            return math.isclose(value, sum(column), rel_tol=_ROUNDING)
        return min(column) > 0 and value > sum(column)

    def _number(self, cell: str) -> float | None:
        value = self.notation.value_with_any_sign(cell)
        return value if value is not None and math.isfinite(value) else None
