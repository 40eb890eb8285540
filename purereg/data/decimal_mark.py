"""Telling a decimal comma from a decimal point, and either from a thousands separator."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from purereg.data import cells
from purereg.data.chunk import MISSING
from purereg.data.notation import COMMA, POINT, SPACES, Notation, groups_with_commas, split_sign
from purereg.errors import quoted

NOTATIONS = {".": POINT, ",": COMMA}
_SEPARATOR_NAMES = {",": "a comma", ".": "a point", "'": "an apostrophe"}
_SEPARATOR_NAMES |= dict.fromkeys(SPACES, "a space")
# A line such as 2.5 or 0,125, whose mark cannot be separating thousands.
_PLAIN_DECIMAL = r"(?m)^[-+]?(?=0[.,]|\d*[.,](?!\d{3}$))\d*([.,])\d+$"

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
    all_cells = "\n".join(map("\n".join, columns))
    if "," not in all_cells and re.search(_PLAIN_DECIMAL, all_cells):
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
    names = {_SEPARATOR_NAMES.get(mark, quoted(mark)) for mark in separators if mark}
    return clauses + [f"{name} separates thousands" for name in sorted(names)]


def possible_marks(text: str) -> list[str]:
    """The decimal marks with which a cell is a number."""
    return [mark for mark in NOTATIONS if NOTATIONS[mark].value_with_any_sign(text) is not None]


def _evidence(column: Column) -> _Evidence:
    """A column counts only if it holds numbers, and no list or date that shares their marks."""
    nothing = _Evidence(Counter(), [], False)
    lines = "\n".join(column)
    if not re.search(r"[.,]\d", lines):
        return nothing
    marks = re.findall(_PLAIN_DECIMAL, lines)
    if 2 * len(marks) > len(column):  # a shortcut for most columns
        return _Evidence(Counter(marks), [], False)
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
            if not disputed and _is_customary(text, column.has_whole_numbers, in_semicolons):
                customary.add(mark)
            else:
                doubts.append(Doubt(position, text, mark))
    for doubt in doubts:
        if doubt.mark not in customary:
            return doubt
    return Notation(customary.pop()) if customary else None


def _is_customary(text: str, beside_whole_numbers: bool, in_semicolons: bool) -> bool:
    """Whether this is how a number with three decimals would be written here."""
    if split_sign(text)[0] not in ("", "%"):
        return False  # money seldom has three
    if in_semicolons:
        return "," in text and not beside_whole_numbers
    # What writes 980 and not 980.000 would also write 1.25 and not 1.250.
    return "." in text and not (beside_whole_numbers and text.endswith("0"))


def _undecided(delimiter: str) -> Notation:
    """The first rows show no mark, so later rows may have any that is unambiguous."""
    if delimiter == ",":
        return Notation(".")
    return Notation(cells.EITHER_IN_SEMICOLONS if delimiter == ";" else cells.EITHER)
