"""A recursive-descent parser for formulas. Errors point into the text."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from purereg import limits
from purereg.errors import PureregError, UsageError, one_line, quoted
from purereg.formula.nodes import FUNCTIONS, NAME_PATTERN, Node, number

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))"
    r"|`(?P<column>(?:[^`\\]|\\.)*)`"
    rf"|(?P<name>{NAME_PATTERN})"
    r"|(?P<symbol>\*\*|\S))",
    re.DOTALL,
)
_BACKTICKS = (
    "Put a name with spaces or signs in backticks, as in `lot area`, "
    "and the formula in single quotes so that the shell leaves them alone."
)
_ARITHMETIC = "Arithmetic goes inside I(...), as in I(a / b) or I((x - 5)^2)."
_CONTEXT = 40


class Formula(NamedTuple):
    response: Node
    right: Node


class _Token(NamedTuple):
    kind: str  # number, column, name, end, or the symbol itself
    text: str
    start: int


def parse_formula(text: str) -> Formula:
    parser = _Parser(text)
    response = parser.expression()
    if parser.token.kind == "end":
        return Formula(response, Node("dot"))
    parser.expect("~")
    right = parser.terms()
    parser.expect("end")
    return Formula(response, right)


def parse_expression(text: str) -> Node:
    parser = _Parser(text)
    expression = parser.expression()
    parser.expect("end")
    return expression


class _Parser:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise UsageError(f'A formula is text, as in "y ~ x", not {type(text).__name__}.')
        if len(text) > limits.FORMULA_LENGTH:
            raise PureregError(
                f"The formula has {len(text):,} characters, and the limit is "
                f"{limits.FORMULA_LENGTH:,}. A dot stands for all other columns: y ~ ."
            )
        self._text = unicodedata.normalize("NFC", text).rstrip()
        self._end = self._nesting = self._operators = 0
        self.token = _Token("start", "", 0)
        self._advance()

    def terms(self) -> Node:
        parts = []
        sign = self._accept("+", "-") or "+"
        while sign:
            part = self._chain("cross", "*", lambda: self._chain("interact", ":", self._term))
            parts.append(Node("without", "", (part,)) if sign == "-" else part)
            sign = self._accept("+", "-")
            if sign == "+":
                sign = self._accept("-") or sign
        if self.token.kind == "/":
            self._fail("A formula cannot divide terms.", _ARITHMETIC)
        return parts[0] if len(parts) == 1 else Node("sum", "", tuple(parts))

    def _chain(self, kind: str, symbol: str, operand: Callable[[], Node]) -> Node:
        operands = [operand()]
        while self._accept(symbol):
            operands.append(operand())
        return operands[0] if len(operands) == 1 else Node(kind, "", tuple(operands))

    def _term(self) -> Node:
        self._operators = 0
        if self.token.kind == "number":
            if float(self.token.text) not in (0, 1):
                self._fail("Only 0 and 1 stand alone in a formula.", _ARITHMETIC)
            term = Node("intercept", str(int(float(self._advance().text))))
        elif self.token[:2] == ("name", "."):
            self._advance()
            term = Node("dot")
        elif self.token.kind == "(":
            term = self._enclosed(self.terms)
        else:
            term = self._name_or_call(as_term=True)
        if self.token.kind in ("^", "**") and term.kind not in ("name", "column", "call", *"+-*/^"):
            self._fail(
                "A power of several terms could mean two things.",
                "Write a * b for their interactions, or I((a + b)^2) for the square of the sum.",
            )
        return self._powered(term)

    def expression(self) -> Node:
        return self._binary("+-", lambda: self._binary("*/", self._signed))

    def _binary(self, symbols: str, operand: Callable[[], Node]) -> Node:
        node = operand()
        while symbol := self._accept(*symbols):
            self._count_operator()
            node = Node(symbol, "", (node, operand()))
        return node

    def _signed(self) -> Node:
        if sign := self._accept("-", "+"):
            self._count_operator()
            inner = self._nested(self._signed)
            return inner if sign == "+" else Node("negative", "", (inner,))
        if self.token.kind == "number":
            if math.isinf(float(self.token.text)):
                self._fail("This number is too large for a float.", "")
            return self._powered(number(float(self._advance().text)))
        if self.token.kind == "(":
            return self._powered(self._enclosed(self.expression))
        return self._powered(self._name_or_call(as_term=False))

    def _powered(self, base: Node) -> Node:
        if not self._accept("^", "**"):
            return base
        self._count_operator()
        token = self.token
        return self._power(base, self._nested(self._signed), token)

    def _power(self, base: Node, exponent: Node, token: _Token) -> Node:
        if exponent.kind == "number" and exponent.value > limits.POWER and base.columns():
            self._fail(f"The limit on a power is {limits.POWER}.", "", token)
        return base if exponent == number(1) else Node("^", "", (base, exponent))

    def _name_or_call(self, as_term: bool) -> Node:
        token = self.token
        if token.kind not in ("name", "column"):
            hint = _BACKTICKS if token.kind in "'\"`" else "A formula looks like: y ~ a + log(b)"
            self._fail("A column's name should stand here.", hint)
        self._advance()
        if token.kind == "column":
            return Node("column", re.sub(r"\\([`\\])", r"\1", token.text))
        if self.token.kind != "(":
            return Node("name", token.text)
        if token.text == "poly" and as_term:
            return self._enclosed(self._polynomial)
        if token.text == "offset" and as_term:
            return Node("offset", "offset", (self._enclosed(self.expression),))
        if token.text == "I":
            return self._enclosed(self.expression)
        if token.text in ("factor", "C"):
            return Node("factor", "factor", (self._enclosed(self.expression),))
        if token.text not in FUNCTIONS:
            known = f"Functions are {', '.join(FUNCTIONS)}. Terms are factor, poly, offset and I."
            problem = f"There is no function {quoted(token.text)} here."
            self._fail(problem, f"{known}\n{_BACKTICKS}", token)
        return Node("call", token.text, (self._enclosed(self.expression),))

    def _polynomial(self) -> Node:
        base = self.expression()
        self.expect(",")
        token = self.token
        degree = float(token.text) if token.kind == "number" else 0.0
        if not (1 <= degree <= limits.POWER and degree.is_integer()):
            self._fail(f"The degree is a whole number from 1 to the limit of {limits.POWER}.", "")
        self._advance()
        if self.token.kind == ",":
            self._fail("poly takes a column and a degree.", "Its powers are always raw ones.")
        powers = [self._power(base, number(p), token) for p in range(1, int(degree) + 1)]
        return Node("sum", "", tuple(powers))

    def _enclosed(self, inside: Callable[[], Node]) -> Node:
        self.expect("(")
        node = self._nested(inside)
        self.expect(")")
        return node

    def _nested(self, inside: Callable[[], Node]) -> Node:
        self._nesting += 1
        if self._nesting > limits.NESTING:
            self._fail(f"The limit on nesting is {limits.NESTING} levels.", "")
        node = inside()
        self._nesting -= 1
        return node

    def _count_operator(self) -> None:
        self._operators += 1
        if self._operators > limits.OPERATORS:
            self._fail(f"The limit on operators in one term is {limits.OPERATORS}.", "")

    def expect(self, kind: str) -> None:
        if not self._accept(kind):
            wanted = "The formula should end here." if kind == "end" else f"'{kind}' is missing."
            self._fail(wanted, "" if self.token.kind in ("end", ")", "~") else _BACKTICKS)

    def _accept(self, *kinds: str) -> str:
        return self._advance().kind if self.token.kind in kinds else ""

    def _advance(self) -> _Token:
        previous, match = self.token, _TOKEN.match(self._text, self._end)
        if match is None:
            self.token = _Token("end", "", len(self._text))
        else:
            group = match.lastgroup or ""
            text, self._end = match[group], match.end()
            self.token = _Token(text if group == "symbol" else group, text, match.start(group))
        return previous

    def _fail(self, problem: str, remedy: str, token: _Token | None = None) -> NoReturn:
        at = (token or self.token).start
        before = one_line(self._text[max(at - _CONTEXT, 0) : at])
        excerpt = f"  {before}{one_line(self._text[at : at + _CONTEXT])}\n  {' ' * len(before)}^"
        raise PureregError(f"Cannot read the formula. {problem}\n{excerpt}\n{remedy}".rstrip())
