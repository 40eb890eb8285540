"""The tree of a formula, and its spelling."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

NAME_PATTERN = r"""[^\s\x00-\x1f~+\-*/^:(),`'"|=<>!;\[\]{}\\&]+"""

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
LOGIC = ("&", "|", "!")
CONDITIONS = COMPARISONS + LOGIC
SET_OPERATIONS = ("sum", "without", "cross", "interact")  # + - * and : between terms
# How tightly each kind of node binds its operands, as in R.
STRENGTHS = {
    "|": 1,
    "&": 2,
    "!": 3,
    **dict.fromkeys(COMPARISONS, 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "negative": 7,
    "^": 8,
}
_ATOM = 9  # what has no operator needs no parentheses


class Node(NamedTuple):
    """One of: `name` (not yet looked up), `column`, `number`, `text`, `call`, or a key of
    `STRENGTHS`. A `factor` holds its source and perhaps its baseline. A `learned` term holds its
    source and its number of columns, and a `basis` node is one of those columns, counted from 1.

    Above the terms stand the `SET_OPERATIONS`, `dot`, `offset` and `intercept`.
    """

    kind: str
    text: str = ""
    children: tuple[Node, ...] = ()

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def columns(self) -> list[str]:
        if self.kind in ("name", "column"):
            return [self.text]
        names = (node.text for node in self.walk() if node.kind in ("name", "column"))
        return list(dict.fromkeys(names))

    @property
    def value(self) -> float:
        return math.pi if self.text == "pi" else float(self.text)

    @property
    def whole_power(self) -> int | None:
        """The exponent, if this is a power with a positive whole number written out."""
        if self.kind == "^" and self.children[1].kind == "number":
            exponent = self.children[1].value
            return int(exponent) if exponent >= 1 and exponent.is_integer() else None
        return None

    @property
    def baseline(self) -> str | None:
        """The level that a factor's `ref` names."""
        return self.children[1].text if self.kind == "factor" and self.children[1:] else None

    def basis(self) -> list[Node]:
        """The columns of a learned term. Any other node is its own only one."""
        if self.kind != "learned":
            return [self]
        return [Node("basis", str(j + 1), (self,)) for j in range(int(self.children[1].value))]

    def spelled(self, quote: Callable[[str], str] = str) -> str:
        """As a term of a formula: `x`, `x^2`, `log(x)`, `I(a * b)`."""
        is_plain_power = self.whole_power and self.children[0].kind not in STRENGTHS
        text = self.written(quote)
        return f"I({text})" if self.kind in STRENGTHS and not is_plain_power else text

    def printed(self) -> str:
        """As in a coefficient's name, where a factor goes without its baseline."""
        shown = self if self.baseline is None else self._replace(children=self.children[:1])
        return shown.spelled()

    def written(self, quote: Callable[[str], str] = str) -> str:
        """As an expression: `a * b`, `age < 55`."""
        kind = self.kind
        if kind == "text":
            return _enclosed(self.text, '"')
        if not self.children:
            return self.text if kind == "number" else quote(self.text)
        inner = [child.written(quote) for child in self.children]
        if kind == "basis":
            return f"{inner[0]}[{self.text}]"
        if kind not in STRENGTHS:
            separator = ", ref=" if kind == "factor" else ", "
            return f"{self.text}({separator.join(inner)})"

        def operand(position: int, weakest: int) -> str:
            strength = STRENGTHS.get(self.children[position].kind, _ATOM)
            return inner[position] if strength >= weakest else f"({inner[position]})"

        strength = STRENGTHS[kind]
        if kind == "negative":
            return "-" + operand(0, strength)
        if kind == "!":
            return "!" + operand(0, _ATOM)
        if kind == "^":
            return operand(0, _ATOM) + "^" + operand(1, STRENGTHS["negative"])
        left = operand(0, strength + 1 if kind in COMPARISONS else strength)
        return left + (kind if kind == "/" else f" {kind} ") + operand(1, strength + 1)


class Formula(NamedTuple):
    response: Node
    right: Node
    absorbed: Node | None = None  # what stands after a bar


def number(value: float) -> Node:
    return Node("number", repr(float(value)).removesuffix(".0"))


# What these names stand for in a table that has no such column.
CONSTANTS = {
    "pi": Node("number", "pi"),
    **dict.fromkeys(["TRUE", "True", "true"], number(1)),
    **dict.fromkeys(["FALSE", "False", "false"], number(0)),
}


def backticked(name: str) -> str:
    return _enclosed(name, "`")


def as_typed(name: str) -> str:
    """A column's name as a formula needs it."""
    plain = re.fullmatch(NAME_PATTERN, name) and name[0] not in ".0123456789"
    return name if plain else backticked(name)


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
