"""From text to a tree: a whole formula, a condition on rows, or a term of a saved model."""

import unicodedata
from collections.abc import Callable

from purereg import limits
from purereg.errors import PureregError, UsageError
from purereg.formula import advice
from purereg.formula.expressions import ExpressionParser, can_be_condition, power
from purereg.formula.nodes import SET_OPERATIONS, Formula, Node, number
from purereg.formula.tokens import Token

_SEVERAL_TERMS = (*SET_OPERATIONS, "dot", "intercept", "offset", "factor")


def parse_formula(text: str) -> Formula:
    parser = _TermParser(_checked(text, "formula", '"y ~ x"'), "formula")
    response = parser.expression()
    if parser.token.kind == "end":
        return Formula(response, Node("dot"))
    parser.expect("~")
    right = parser.terms()
    absorbed = parser.terms() if parser.accept("|") else None
    if parser.token.kind == "|":
        parser.fail(*advice.SECOND_BAR)
    parser.expect("end")
    return Formula(response, right, absorbed)


def parse_condition(text: str) -> Node:
    parser = ExpressionParser(_checked(text, "condition", '"age < 55"'), "condition")
    start, condition = parser.token, parser.expression()
    parser.expect("end")
    if not (can_be_condition(condition) and condition.columns()):
        parser.fail("It should compare a column with something.", parser.example, start)
    return condition


def parse_saved(text: str) -> Node:
    """Spelling a term out can add parentheses and a power, so the limits leave room for those."""
    parser = ExpressionParser(text, "term")
    parser.most_nesting = 2 * limits.NESTING + 2
    parser.most_operators = limits.OPERATORS + 1
    expression = parser.expression()
    parser.expect("end")
    return expression


def _checked(text: str, subject: str, example: str) -> str:
    if not isinstance(text, str):
        raise UsageError(f"A {subject} is text, as in {example}, not {type(text).__name__}.")
    if len(text) > limits.FORMULA_LENGTH:
        remedy = " A dot stands for all other columns: y ~ ." if subject == "formula" else ""
        raise PureregError(
            f"The {subject} has {len(text):,} characters, and the limit is "
            f"{limits.FORMULA_LENGTH:,}.{remedy}"
        )
    return unicodedata.normalize("NFC", text)


class _TermParser(ExpressionParser):
    """The right side of a formula, where + - * and : combine terms."""

    _term_start = -1  # where the latest term began in the text

    def terms(self) -> Node:
        parts = []
        sign = self.accept("+", "-") or "+"
        while sign:
            part = self._chain("cross", "*", lambda: self._chain("interact", ":", self._term))
            parts.append(Node("without", "", (part,)) if sign == "-" else part)
            sign = self.accept("+", "-")
            if sign == "+":
                sign = self.accept("-") or sign
        if mistake := advice.after_terms(self.token, enclosed=self.nesting > 0):
            self.fail(*mistake)
        return parts[0] if len(parts) == 1 else Node("sum", "", tuple(parts))

    def call(self, function: Token) -> Node:
        if function.text not in ("poly", "offset"):
            return super().call(function)
        if function.start != self._term_start:
            self.fail(
                f"{function.text}(...) is a term of its own, on the right side.", "", function
            )
        if function.text == "poly":
            return self.enclosed(self._polynomial)
        return Node("offset", "offset", (self.enclosed(self.expression),))

    def _chain(self, kind: str, symbol: str, operand: Callable[[], Node]) -> Node:
        operands = [operand()]
        while self.accept(symbol):
            operands.append(operand())
        return operands[0] if len(operands) == 1 else Node(kind, "", tuple(operands))

    def _term(self) -> Node:
        self.operators, self._term_start = 0, self.token.start
        if self.token.kind == "number":
            if float(self.token.text) not in (0, 1):
                self.fail("Only 0 and 1 stand alone in a formula.", advice.ARITHMETIC)
            term = Node("intercept", str(int(float(self.advance().text))))
        elif self.token.is_name("."):
            self.advance()
            term = Node("dot")
        elif self.token.kind == "(":
            term = self.enclosed(self.terms)
        else:
            term = self.name_or_call()
        if self.token.kind == "^" and term.kind in _SEVERAL_TERMS:
            self.fail(
                "A power of several terms could mean two things.",
                "Write a * b for their interactions, or I((a + b)^2) for the square of the sum.",
            )
        return self.powered(term)

    def _polynomial(self) -> Node:
        base = self.expression()
        degree = self.count("poly", "degree", 1, limits.POWER)
        return Node("sum", "poly", tuple(power(base, number(p)) for p in range(1, degree + 1)))
