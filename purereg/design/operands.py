"""What expressions need their columns to hold, and the slips that the columns' kinds show."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from purereg.data.chunk import Kind
from purereg.data.dates import to_days
from purereg.design.evaluation import meaning_of
from purereg.errors import PureregError, option, quoted
from purereg.formula.functions import DATE_PARTS
from purereg.formula.nodes import COMPARISONS, CONDITIONS, Node, as_typed

_ISO_DATE = 'Write a date in quotes and in ISO order, as in "2024-01-31".'


class Uses(NamedTuple):
    """A column that is only compared with texts is in neither set: it holds labels."""

    computed: set[str]  # those in arithmetic, which are numbers
    tested: set[str]  # those that a condition takes as whatever they hold

    @classmethod
    def of(cls, expressions: Iterable[Node]) -> "Uses":
        uses = cls(set(), set())
        for node in (inner for expression in expressions for inner in expression.walk()):
            names = {child.text for child in node.children if child.kind == "column"}
            texts = [child.text for child in node.children if child.kind == "text"]
            if node.kind not in (*CONDITIONS, "factor"):
                uses.computed.update(names)
            elif node.kind != "factor" and not (texts and _is_label(texts[0], node)):
                uses.tested.update(names)
        return uses


def check_operands(expressions: Iterable[Node], kinds: Mapping[str, Kind]) -> None:
    for node in (inner for expression in expressions for inner in expression.walk()):
        if node.kind == "call" and node.text in DATE_PARTS:
            if not any(kinds[name] in (Kind.DATE, Kind.LABEL) for name in node.columns()):
                raise PureregError(
                    f"{quoted(node.spelled())} needs a column of dates. For dates that are not "
                    f"ISO, pass {option('date_format')}."
                )
        elif node.kind in COMPARISONS:
            for side, other in (node.children, node.children[::-1]):
                if problem := _mismatch(node, side, other, kinds):
                    raise PureregError(f"In {quoted(node.written())}, {problem}")


def _is_label(text: str, comparison: Node) -> bool:
    return comparison.kind in ("==", "!=") and to_days(text.strip()) is None


def _mismatch(comparison: Node, side: Node, other: Node, kinds: Mapping[str, Kind]) -> str | None:
    kind = kinds[side.text] if side.kind == "column" else None
    if other.kind != "text":
        is_slip = kind is Kind.DATE and not other.columns()
        return f"dates are compared with a number. {_ISO_DATE}" if is_slip else None
    is_date = to_days(other.text.strip()) is not None
    if kind is Kind.DATE:
        return None if is_date else f"{quoted(other.text)} is no date. {_ISO_DATE}"
    if kind is not None and not kind.numeric:
        if is_date or comparison.kind in ("==", "!="):
            return None
        return f"texts have no order. Compare them with == or !=. {_ISO_DATE}"
    if is_date:
        has_dates = any(kinds[name] is Kind.DATE for name in side.columns())
        if has_dates and not (side.kind == "call" and side.text in DATE_PARTS):
            return None
    elif not math.isnan(meaning_of(other.text)):
        return None
    problem = f"{quoted(side.written())} is a number, and {quoted(other.text)} is none."
    if kind is None:
        return problem
    return (
        f"{problem} To leave out the rows that hold it, pass {option('na', other.text)}. "
        f"For categories, write factor({as_typed(side.text)})."
    )
