"""Parsing arithmetic, conditions and calls, by precedence climbing."""

import math
from collections.abc import Callable

from purereg import limits
from purereg.formula import advice
from purereg.formula.functions import FUNCTIONS
from purereg.formula.learned import LEARNED_TERMS
from purereg.formula.nodes import COMPARISONS, CONDITIONS, CONSTANTS, LOGIC, STRENGTHS, Node, number
from purereg.formula.tokens import Token, Tokens

_BINARY = ("|", "&", *COMPARISONS, "+", "-", "*", "/")


class ExpressionParser(Tokens):
    most_nesting, most_operators = limits.NESTING, limits.OPERATORS
    nesting = operators = 0

    def expression(self, weakest: int = 0) -> Node:
        """Up to the first operator that binds less tightly than `weakest`."""
        start, node = self.token, self._operand()
        while self.token.kind in _BINARY and STRENGTHS[self.token.kind] >= weakest:
            token = self._operator()
            node = Node(token.kind, "", (node, self.expression(STRENGTHS[token.kind] + 1)))
            self._check_operands(node, token)
        follows_comparison = weakest == STRENGTHS["=="] + 1
        if node.kind == "text" and not follows_comparison:
            self.fail("A text in quotes can only be compared with.", advice.BACKTICKS, start)
        return node

    def name_or_call(self) -> Node:
        token = self.token
        if token.kind not in ("name", "column"):
            hint = advice.IN_PLACE_OF_A_NAME.get(token.kind, self.example)
            self.fail(*advice.on_unexpected(token) or ("A column's name should stand here.", hint))
        self.advance()
        if token.kind == "name" and self.token.kind == "(":
            return self.call(token)
        if token.is_name("not") and self.token.kind in ("name", "column"):
            self.fail("There is no operator 'not'.", advice.LOGIC_WORDS, token)
        return Node(token.kind, token.text)

    def call(self, function: Token) -> Node:
        name = function.text
        if name == "I":
            return self.enclosed(self.expression)
        if name in ("factor", "C"):
            return self.enclosed(self._factor)
        if name in LEARNED_TERMS:
            return self.enclosed(lambda: self._learned(name))
        if name not in FUNCTIONS:
            self.fail(*advice.on_unknown_function(name), function)
        return Node("call", name, (self.enclosed(self.expression),))

    def powered(self, base: Node) -> Node:
        if self.token.kind != "^":
            return base
        self._operator()
        token = self.token
        exponent = self._nested(lambda: self.expression(STRENGTHS["^"]))
        if exponent.kind == "number" and exponent.value > limits.POWER and base.columns():
            self.fail(f"The limit on a power is {limits.POWER}.", "", token)
        return power(base, exponent)

    def count(self, function: str, keyword: str, least: int, most: int) -> int:
        """A call's second and last argument, which may be given by its keyword."""
        problem = f"{function} takes a column and its {keyword}"
        example = f"Write it as in {function}(x, {max(least, 3)})."
        if not self.accept(","):
            self.fail(f"{problem}.", example)
        self.accept_keyword(keyword)
        value = float(self.token.text) if self.token.kind == "number" else 0.0
        if not (least <= value <= most and value.is_integer()):
            self.fail(f"{problem}, a whole number from {least} to the limit of {most}.", example)
        self.advance()
        if self.token.kind == ",":
            remark = "Its powers are always raw ones." if function == "poly" else example
            self.fail(f"{problem}, and nothing else.", remark)
        return int(value)

    def enclosed(self, inside: Callable[[], Node]) -> Node:
        self.expect("(")
        node = self._nested(inside)
        self.expect(")")
        return node

    def expect(self, kind: str) -> None:
        if self.accept(kind):
            return
        ending = f"The {self.subject} should end here."
        wanted = ending if kind == "end" else f"'{kind}' is missing."
        hint = "" if self.token.kind in ("end", ")", "~") else advice.BACKTICKS
        self.fail(*advice.on_unexpected(self.token) or (wanted, hint))

    @property
    def example(self) -> str:
        if self.subject == "condition":
            return 'A condition looks like: age < 55 & !(sector == "other")'
        return "A formula looks like: y ~ a + log(b)"

    def _operand(self) -> Node:
        token = self.token
        if token.kind == "text":
            return Node("text", self.advance().text)
        if token.kind in ("-", "+", "!"):
            self._operator()
            kind = "!" if token.kind == "!" else "negative"
            inner = self._nested(lambda: self.expression(STRENGTHS[kind]))
            node = Node(kind, "", (inner,))
            self._check_operands(node, token)
            return inner if token.kind == "+" else node
        if token.kind == "number":
            if math.isinf(float(token.text)):
                self.fail("This number is too large for a float.")
            return self.powered(number(float(self.advance().text)))
        if token.kind == "(":
            return self.powered(self.enclosed(self.expression))
        return self.powered(self.name_or_call())

    def _check_operands(self, node: Node, token: Token) -> None:
        kinds = [child.kind for child in node.children]
        if node.kind in COMPARISONS and self.token.kind in COMPARISONS:
            self.fail("Comparisons cannot be chained.", "For a < b < c, write a < b & b < c.")
        if "text" in kinds and not (node.kind in COMPARISONS and node.columns()):
            problem = "A text in quotes can only be compared with a column."
            self.fail(problem, advice.BACKTICKS, token)
        if node.kind in LOGIC and not all(map(can_be_condition, node.children)):
            problem = f"{node.kind} takes conditions, or columns of True and False."
            self.fail(problem, "Write each comparison out, as in x == 1 | x == 2.", token)

    def _factor(self) -> Node:
        source = self.expression()
        if not self.accept(","):
            return Node("factor", "factor", (source,))
        if not self.accept_keyword("ref"):
            self.fail(*advice.FACTOR_ARGUMENT)
        sign, level = self.accept("-"), self.advance()
        if level.kind == "number":
            return Node("factor", "factor", (source, Node("number", sign + level.text)))
        if sign or not (level.kind == "text" or level.text in CONSTANTS):
            self.fail("ref is a number, or a text in quotes.", advice.BASELINE, level)
        return Node("factor", "factor", (source, Node("text", level.text)))

    def _learned(self, name: str) -> Node:
        source = self.expression()
        size = self.count(name, "df", LEARNED_TERMS[name].fewest, LEARNED_TERMS[name].most)
        return Node("learned", name, (source, number(size)))

    def _nested(self, inside: Callable[[], Node]) -> Node:
        self.nesting += 1
        if self.nesting > self.most_nesting:
            self.fail(f"The limit on nesting is {limits.NESTING} levels.")
        node = inside()
        self.nesting -= 1
        return node

    def _operator(self) -> Token:
        self.operators += 1
        if self.operators > self.most_operators:
            self.fail(f"The limit on operators in one term is {limits.OPERATORS}.")
        return self.advance()


def power(base: Node, exponent: Node) -> Node:
    return base if exponent == number(1) else Node("^", "", (base, exponent))


def can_be_condition(node: Node) -> bool:
    return node.kind in (*CONDITIONS, "name", "column")
