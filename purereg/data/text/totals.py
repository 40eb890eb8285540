"""Telling a row of totals at the end of a table from an observation."""

import math
import re

from purereg.data.cells import to_number

TAIL_ROWS = 300
_SUSPECT_ROWS = 5  # notes and other summary rows may follow a total
_TOTAL = r"(?i)(grand |sub-?)?(totals?|sum|summe|gesamt|totale|totaal|totalt|合計|合计)\W*(\(.*\))?"
_AVERAGE = r"(?i)(average|mean|avg)\W*"
_HINT = r"(?i)(|all|overall|.*\b(totals?|sum)\b.*)"


def total_row(rows: list[list[str]], whole: bool) -> tuple[int, str] | None:
    """Its position from the end, and its label. `whole` says that these are all the rows."""
    for position in range(max(len(rows) - _SUSPECT_ROWS, 2), len(rows)):
        row, above = [cell.strip() for cell in rows[position]], rows[:position]
        labels = [
            cell
            for j, cell in enumerate(row)
            if _number(cell) is None and all(other[j].strip() != cell for other in above)
        ]
        if not labels or len(labels) == len(row):
            continue
        average = len(above) >= 10 and labels[0] == row[0] and re.fullmatch(_AVERAGE, row[0])
        named = [label for label in labels if re.fullmatch(_TOTAL, label)] or row[: bool(average)]
        hinted = any(re.fullmatch(_HINT, label) for label in labels)
        if named or _adds_up(row, above, whole, hinted):
            return position - len(rows), (named or labels)[0]
    return None


def _adds_up(row: list[str], above: list[list[str]], whole: bool, hinted: bool) -> bool:
    """Whether most of its numbers are their columns' sums, or above those of the last rows."""
    verdicts = []
    for j, cell in enumerate(row):
        if value := _number(cell):
            column = [x for other in above if (x := _number(other[j].strip()))]
            matches = (
                math.isclose(value, sum(column), rel_tol=1e-6) if whole else value > sum(column)
            )
            verdicts.append(len(column) > 2 and matches and (whole or min(column) > 0))
    # Without a hint in the label, it takes more matches to rule out chance.
    needed = 2 if hinted else 3 if whole else math.inf
    return sum(verdicts) >= max(needed, len(verdicts) / 2)


def _number(cell: str) -> float | None:
    value = to_number(cell.replace(",", "."))
    return value if value is not None and math.isfinite(value) else None
