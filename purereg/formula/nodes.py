"""The tree of a formula, and its spelling."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from purereg.algebra import Matrix

FUNCTIONS = ("log", "log10", "log1p", "sqrt", "exp", "abs", "sin", "cos")
NAME_PATTERN = r"""[^\s\x00-\x1f~+\-*/^:(),`'"|=<>!;\[\]{}\\&]+"""

# Each operator's elementwise operation, spelling and binding strength.
_OPERATORS = {
    "+": ("add", " + ", 1),
    "-": ("subtract", " - ", 1),
    "*": ("multiply", " * ", 2),
    "/": ("divide", "/", 2),
    "^": ("power", "^", 4),
}
_NEGATION, _ATOM = 3, 5


class Node(NamedTuple):
    """One of: `name` (not yet looked up), `column`, `number`, `call`, `factor`, `negative` or an
    operator. Above the terms stand `sum`, `without`, `cross`, `interact`, `dot` and `intercept`.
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

    def evaluate(self, column: Callable[[str], Matrix]) -> Matrix:
        if self.kind == "column":
            return column(self.text)
        if self.kind == "number":
            return Matrix.full(1, 1, self.value)
        first = self.children[0].evaluate(column)
        if self.kind in _OPERATORS:
            return first.apply(_OPERATORS[self.kind][0], self.children[1].evaluate(column))
        return first.apply(self.text if self.kind == "call" else "negative")

    def spelled(self, quote: Callable[[str], str] = str) -> str:
        """As a term of a formula: `x`, `x^2`, `log(x)`, `I(a * b)`."""
        text, strength = self._spelled(quote)
        simple = self.kind == "^" and self.children[0]._spelled(quote)[1] == _ATOM
        return text if strength == _ATOM or (simple and self.whole_power) else f"I({text})"

    def _spelled(self, quote: Callable[[str], str]) -> tuple[str, int]:
        if not self.children:
            return (self.text if self.kind == "number" else quote(self.text)), _ATOM
        inner = [child._spelled(quote) for child in self.children]
        if self.kind in ("call", "factor"):
            return f"{self.text}({inner[0][0]})", _ATOM

        def operand(position: int, weakest: int) -> str:
            text, strength = inner[position]
            return text if strength >= weakest else f"({text})"

        if self.kind == "negative":
            return "-" + operand(0, _NEGATION), _NEGATION
        _, symbol, strength = _OPERATORS[self.kind]
        if self.kind == "^":
            return operand(0, _ATOM) + symbol + operand(1, _NEGATION), strength
        return operand(0, strength) + symbol + operand(1, strength + 1), strength


def number(value: float) -> Node:
    return Node("number", repr(float(value)).removesuffix(".0"))


def backticked(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def as_typed(name: str) -> str:
    """A column's name as a formula needs it."""
    plain = re.fullmatch(NAME_PATTERN, name) and name[0] not in ".0123456789"
    return name if plain else backticked(name)
