"""Recognizing what separates a table's fields."""

from collections import Counter
from operator import itemgetter
from typing import NamedTuple

from purereg.data.cells import is_number
from purereg.data.names import folded
from purereg.data.text.fields import SPACES, WIDE_SPACES
from purereg.data.text.shape import filled_records, is_value
from purereg.errors import quoted

# In order of preference: a comma is the likeliest to stand inside values.
_NAMES = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
_NAMES |= {SPACES: "spaces", WIDE_SPACES: "runs of spaces"}
_HEADER_LINES = 30  # among which a header is looked for
_JUDGED_ROWS, _JUDGED_COLUMNS = 3, 50
_LEAST_REGULARITY = 0.3  # below this, a character merely occurs in the values of one column


class _Fitness(NamedTuple):
    """How well a delimiter cuts the lines, with the strongest evidence first."""

    reveals_names: bool = False
    regularity: float = 0.0  # the share of lines that it cuts into the usual number of fields
    parts_all_numbers: bool = False  # no cell is left with several numbers between spaces
    leaves_only_numbers: bool = False


def recognize_delimiter(text: str, wanted: set[str]) -> str:
    """The one that reveals the wanted names and cuts most lines into equally many fields."""
    fitness = {mark: _fitness(text, mark, wanted) for mark in _NAMES if mark in text}
    best = max(fitness, key=fitness.__getitem__, default=",")
    found = fitness.get(best, _Fitness())
    if found.reveals_names:
        return best
    if found.regularity >= _LEAST_REGULARITY and not _heads_one_column(text, wanted):
        return best
    return next((absent for absent in ",;\t|" if absent not in text), ",")


def spelled(delimiter: str) -> str:
    return _NAMES.get(delimiter) or quoted(delimiter)


def _fitness(text: str, delimiter: str, wanted: set[str]) -> _Fitness:
    table = filled_records(text, delimiter)
    named = any(len(row.fields) > 1 and row.names_all(wanted) for row in table[:_HEADER_LINES])
    rows = [row.fields for row in table if not row.is_comment] or [row.fields for row in table]
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    if not widths:
        return _Fitness(named)
    width, count = max(widths.items(), key=itemgetter(1))
    usual = [row for row in rows if len(row) == width]
    cells = [cell for row in usual[-_JUDGED_ROWS:] for cell in row[:_JUDGED_COLUMNS]]
    if delimiter in (SPACES, WIDE_SPACES) and not any(map(is_value, cells)):
        return _Fitness(named)  # spaces between words alone make no table
    return _Fitness(
        reveals_names=named,
        regularity=count / len(rows),
        parts_all_numbers=not any(map(_holds_several_numbers, cells)),
        leaves_only_numbers=all(map(_is_number, cells)),
    )


def _is_number(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def _holds_several_numbers(cell: str) -> bool:
    """A single space before three digits may be a thousands separator."""
    first, *others = cell.split() or [""]
    are_groups = all(len(other.replace(",", ".").split(".")[0]) == 3 for other in others)
    if are_groups and "  " not in cell and first.lstrip("-+").isdigit():
        return False
    return bool(others) and all(map(_is_number, (first, *others)))


def _heads_one_column(text: str, wanted: set[str]) -> bool:
    """A wanted name alone on a line heads one column, whose values may hold commas or spaces."""
    lines = text.split("\n", _HEADER_LINES)[:_HEADER_LINES]
    return any(wanted == {folded(line.strip('"'))} for line in lines)
