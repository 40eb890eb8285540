"""A formula's expressions on some rows: their values, and their exact derivatives by a column."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

from purereg.algebra import Matrix
from purereg.data.cells import TRUTH_VALUES, to_number
from purereg.data.chunk import Categories
from purereg.data.convert import first_row
from purereg.data.dates import to_days
from purereg.data.names import tidy
from purereg.design.batch import by_label
from purereg.errors import PureregError, quoted
from purereg.formula.functions import DATE_PARTS, FUNCTIONS
from purereg.formula.learned import LearnedTerm
from purereg.formula.nodes import COMPARISONS, CONDITIONS, Node

_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "power"}
# The truth of a comparison with NaN. Halfway between 0 and 1, it lets "and" be the minimum and "or"
# the maximum, so that x > 0 & log(x) < 1 is false where x is negative.
_UNKNOWN = 0.5


class Evaluator:
    """`columns` have no missing values. A result is NaN where it is not defined."""

    def __init__(
        self, columns: Mapping[str, Matrix | Categories], learned: Mapping[Node, LearnedTerm]
    ) -> None:
        self._columns, self._learned = columns, learned
        self._bases: dict[tuple[Node, bool], Matrix] = {}
        self.matches = Counter[tuple[str, str]]()  # the rows in which a column had a text

    def values(self, node: Node) -> Matrix:
        kind = node.kind
        if kind == "column":
            return self._numbers(node.text)
        if kind in ("number", "text"):
            return Matrix.full(1, 1, node.value if kind == "number" else meaning_of(node.text))
        if kind in CONDITIONS:
            return self.holds(node)
        if kind == "basis":
            return self._basis(node, slopes=False)
        first = self.values(node.children[0])
        if kind in _ARITHMETIC:
            return first.apply(_ARITHMETIC[kind], self.values(node.children[1]))
        return FUNCTIONS[node.text].value(first) if kind == "call" else -first

    def holds(self, condition: Node) -> Matrix:
        """1 or 0, and 0 / 0 where it is unknown."""
        truth = self._truth(condition)
        return truth + 0.0 / (1.0 - truth.apply("equal", _UNKNOWN))

    def slopes(self, node: Node, column: str) -> Matrix | None:
        """None where the node does not use the column, and perhaps one entry for all rows."""
        if column not in node.columns():
            return None
        if node.kind == "column":
            return Matrix.full(1, 1, 1.0)
        if _is_stepwise(node):
            raise PureregError(
                f"{quoted(node.spelled())} moves in steps, so it has no slope in {quoted(column)}."
            )
        operands = node.children[0].children[:1] if node.kind == "basis" else node.children
        parts = []
        for position, operand in enumerate(operands):
            if (inner := self.slopes(operand, column)) is not None:
                parts.append(self._partial(node, position) * inner)  # the chain rule
        return sum(parts[1:], parts[0])

    def _partial(self, node: Node, position: int) -> Matrix | float:
        """The derivative of a node by one of its operands."""
        kind = node.kind
        if kind == "basis":
            return self._basis(node, slopes=True)
        if kind in ("+", "-", "negative"):
            return 1.0 if kind == "+" or (kind, position) == ("-", 0) else -1.0
        if kind == "*":
            return self.values(node.children[1 - position])
        a = self.values(node.children[0])
        if kind == "call":
            slope = FUNCTIONS[node.text].slope
            assert slope is not None
            return slope(a)
        b = self.values(node.children[1])
        if kind == "/":
            return -(a / b) / b if position else 1.0 / b
        # Adding the masks keeps 0 · ∞ out of the slopes of 0^b and of a^0, which are 0.
        if position:
            return a**b * (a + a.apply("equal", 0.0)).apply("log")
        return b * a ** (b - 1.0 + b.apply("equal", 0.0))

    def _basis(self, node: Node, slopes: bool) -> Matrix:
        """All columns of a learned term are computed together, once."""
        (part,) = node.children
        if (part, slopes) not in self._bases:
            term, x = self._learned[part], self.values(part.children[0])
            self._bases[part, slopes] = term.slopes(x) if slopes else term.columns(x)
        return self._bases[part, slopes][:, int(node.text) - 1]

    def _numbers(self, name: str) -> Matrix:
        """Categories count as numbers if they are numbers, dates, or True and False."""
        column = self._columns[name]
        if isinstance(column, Matrix):
            return column
        meanings = list(map(meaning_of, column.labels))
        row = first_row(by_label(column, list(map(math.isnan, meanings))))
        if row is not None:
            label = column.label_at(row)
            raise PureregError(
                f"Column {quoted(name)} holds the text {quoted(label)}, where a condition needs a "
                "number, an ISO date, or True or False.\n"
                "Compare it with == or != to a text in quotes."
            )
        return by_label(column, meanings)

    def _truth(self, node: Node) -> Matrix:
        if node.kind in COMPARISONS:
            return self._compared(node)
        if node.kind == "!":
            return 1.0 - self._truth(node.children[0])
        if node.kind in ("&", "|"):
            a, b = map(self._truth, node.children)
            gap = abs(a - b)
            return (a + b - gap if node.kind == "&" else a + b + gap) / 2.0
        values = self.values(node)
        if (row := first_row(values * (values - 1.0))) is not None:
            raise PureregError(
                f"Column {quoted(node.text)} stands as a condition, and holds {values[row, 0]:g}, "
                "which is neither true nor false. Compare it with something, as in x > 0."
            )
        return values

    def _compared(self, node: Node) -> Matrix:
        kind = node.kind
        if kind in ("==", "!=") and (same := self._same_labels(*node.children)) is not None:
            return same if kind == "==" else 1.0 - same
        a, b = map(self.values, node.children)
        if kind in (">", "<="):
            a, b = b, a
        truth = a.apply("equal" if kind in ("==", "!=") else "less", b)
        if kind in ("!=", "<=", ">="):
            truth = 1.0 - truth
        if math.isnan(a.sum() + b.sum()):
            is_known = a.apply("equal", a) * b.apply("equal", b)
            return (truth - _UNKNOWN) * is_known + _UNKNOWN
        return truth

    def _same_labels(self, left: Node, right: Node) -> Matrix | None:
        """None unless categories are compared with a text, or with other categories."""
        if left.kind == "text":
            left, right = right, left
        a, b = (self._columns[n.text] if n.kind == "column" else None for n in (left, right))
        if not isinstance(a, Categories):
            return None
        if right.kind == "text":
            wanted = _key(tidy(right.text))
            same = by_label(a, [_key(label) == wanted for label in a.labels])
            self.matches[left.text, right.text] += int(same.sum())
            return same
        if not isinstance(b, Categories):
            return None
        codes = {_key(label): code for code, label in enumerate([*a.labels, *b.labels])}
        first, second = (by_label(c, [codes[_key(n)] for n in c.labels]) for c in (a, b))
        return first.apply("equal", second)


def is_smooth(node: Node, column: str) -> bool:
    """Whether it has a derivative by the column."""
    return not any(_is_stepwise(inner) and column in inner.columns() for inner in node.walk())


def _is_stepwise(node: Node) -> bool:
    return node.kind in (*CONDITIONS, "factor") or (node.kind == "call" and node.text in DATE_PARTS)


def _key(label: str) -> str | float:
    """Labels match by their spelling, but True is also spelled TRUE."""
    return TRUTH_VALUES.get(label, label)


def meaning_of(text: str) -> float:
    """The number that a text stands for, or NaN."""
    meanings = (read(text.strip()) for read in (TRUTH_VALUES.get, to_number, to_days))
    return next((value for value in meanings if value is not None), math.nan)
