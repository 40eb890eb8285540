"""Telling a decimal comma from a decimal point, and either from a thousands separator."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from purereg.data import cells
from purereg.data.chunk import MISSING
from purereg.data.notation import COMMA, POINT, Notation, groups_with_commas, split_sign
from purereg.errors import quoted

NOTATIONS = {".": POINT, ",": COMMA}
# A cell such as 2.5 or 0.125, between line ends: its point cannot be separating thousands.
_SURE_POINT = r"\n[-+]?(?:\d*\.(?:\d\d?|\d{4,})|0\.\d+)\n"

Column = Sequence[str]


class Doubt(NamedTuple):
    """A cell such as 1,234, in a table that does not show what it means."""

    column: int
    text: str
    mark: str

    def __str__(self) -> str:
        either = "a decimal mark or a thousands separator"
        return f"in {quoted(self.text)}, '{self.mark}' could be {either}"


class _Evidence(NamedTuple):
    """What one column's cells show of the decimal mark."""

    sure: Counter[str]  # the cells that are numbers only with this mark
    ambiguous: list[str]  # those that are numbers with either, but not the same
    has_whole_numbers: bool


def recognize_marks(
    columns: Sequence[Column], used: Sequence[int], delimiter: str = ","
) -> Notation | Doubt:
    """The used columns decide, or else the others if they agree, or else custom."""
    all_cells = "\n".join(["", *map("\n".join, columns), ""])
    if "," not in all_cells and delimiter != ";" and re.search(_SURE_POINT, all_cells):
        return POINT
    of_used = {position: _evidence(columns[position]) for position in used}
    if votes := _votes(of_used.values()):
        return COMMA if votes[","] > votes["."] else POINT
    others = (column for position, column in enumerate(columns) if position not in of_used)
    if len(votes := _votes(map(_evidence, others))) == 1:
        return NOTATIONS[next(iter(votes))]
    in_semicolons = delimiter == ";" and len(columns) > 1
    return _by_custom(of_used, in_semicolons, disputed=bool(votes)) or _undecided(delimiter)


def said_of(notation: Notation, columns: Iterable[Column]) -> list[str]:
    """A clause for each thing that is unusual about the way these columns' numbers are written."""
    clauses = ["the decimal mark is a comma"] if notation.decimal == "," else []
    separators: set[str] = set()
    maybe_grouped = rf"\d[^\d\n{notation.decimal[0]}]\d\d\d"
    for column in columns:
        if re.search(maybe_grouped, "\n".join(column)):
            separators.update(map(notation.separator_in, column))
    return clauses + [f"{quoted(mark)} separates thousands" for mark in sorted(separators) if mark]


def possible_marks(text: str) -> list[str]:
    """The decimal marks with which a cell is a number."""
    return [mark for mark in NOTATIONS if NOTATIONS[mark].value_with_any_sign(text) is not None]


def _evidence(column: Column) -> _Evidence:
    """A column counts only if it holds numbers, and no list or date that shares their marks."""
    nothing = _Evidence(Counter(), [], False)
    if not re.search(r"[.,]\d", "\n".join(column)):
        return nothing
    present = [text for text in column if text not in MISSING]
    sure, ambiguous, whole = Counter[str](), [], 0
    for text in present:
        with_point, with_comma = POINT.value_with_any_sign(text), COMMA.value_with_any_sign(text)
        if with_point is None and with_comma is None:
            if re.fullmatch(r"\d+([.,]\d+){2,}", text):
                return nothing
        elif with_point == with_comma:
            whole += 1
        elif with_point is None:
            sure[","] += 1
        elif with_comma is None or groups_with_commas(text):
            sure["."] += 1
        elif with_point == with_point:  # not NaN
            ambiguous.append(text)
    is_numeric = 2 * (sure.total() + len(ambiguous) + whole) >= len(present)
    return _Evidence(sure, ambiguous, whole > 0) if is_numeric else nothing


def _votes(evidence: Iterable[_Evidence]) -> Counter[str]:
    return sum((column.sure for column in evidence), Counter())


def _by_custom(
    evidence: dict[int, _Evidence], in_semicolons: bool, disputed: bool
) -> Notation | Doubt | None:
    """Where every mark has three digits after it, and so could be separating thousands."""
    customary, doubts = set(), []
    for position, column in evidence.items():
        for text in column.ambiguous:
            mark = "," if "," in text else "."
            is_money = split_sign(text)[0] not in ("", "%")  # which seldom has three decimals
            # Between semicolons both marks are at home, but beside a plain 987, 1.234 may be whole.
            at_home = not column.has_whole_numbers if in_semicolons else mark == "."
            if at_home and not is_money and not disputed:
                customary.add(mark)
            else:
                doubts.append(Doubt(position, text, mark))
    for doubt in doubts:
        if doubt.mark not in customary:
            return doubt
    return Notation(max(customary)) if customary else None


def _undecided(delimiter: str) -> Notation:
    """The first rows show no mark, so later rows may have any that is unambiguous."""
    if delimiter == ",":
        return Notation(".")
    return Notation(cells.EITHER_IN_SEMICOLONS if delimiter == ";" else cells.EITHER)
