"""Reading a linear equation in named coefficients, such as `2 * a - town[Oslo] = 3`."""

import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from purereg.data.names import suggestion
from purereg.errors import UsageError, listed, quoted

Linear = dict[str, Fraction]  # a multiple of each name
CONSTANT = ""  # the name of 1

_NUMBER = re.compile(r"(?:[0-9]{1,99}\.?[0-9]{0,99}|\.[0-9]{1,99})(?:[eE][-+]?[0-9]{1,3})?")
_SIGN = re.compile(r"==?|[-+*/()]")
_WORD = re.compile(r"(?:[^\s=+*/\[-]|\[[^\]]*\]?)+")
_CALL = re.compile(r"(?P<before>[^(]*)(?P<inside>\(.*\))(?P<after>[^)]*)")
_PIECE = re.compile(r'"[^"]*"|\[[^\]]*\]|\w+|\S')  # texts and levels keep their spaces
_ONE = Fraction(1)
_SIGNS = {"+": _ONE, "-": -_ONE}
_DEEPEST = 50  # parentheses, far below Python's own limit


class _Token(NamedTuple):
    sign: str = ""
    value: Linear = {}  # noqa: RUF012 - of a name or a number


def parse_equation(text: str, names: Collection[str]) -> Linear:
    """The left side minus the right. Without a right side, that is zero."""
    parser = _Parser(text, names)
    difference = parser.sum()
    if parser.takes("=", "=="):
        difference = added(difference, parser.sum(), -_ONE)
    if parser.tokens:
        raise parser.malformed()
    if not difference.keys() - {CONSTANT}:
        raise UsageError(f"The hypothesis {quoted(text)} says nothing about any coefficient.")
    return difference


def added(first: Linear, second: Linear, multiple: Fraction) -> Linear:
    """first + multiple · second."""
    total = first | {name: first.get(name, 0) + multiple * m for name, m in second.items()}
    return {name: m for name, m in total.items() if m}


def _times(linear: Linear, multiple: Fraction) -> Linear:
    return added({}, linear, multiple)


class _Parser:
    def __init__(self, text: str, names: Collection[str]) -> None:
        self._text = text
        self.tokens = list(_tokens(text, names))[::-1]

    def takes(self, *signs: str) -> str:
        return self.tokens.pop().sign if self.tokens and self.tokens[-1].sign in signs else ""

    def malformed(self, problem: str = "cannot be read") -> UsageError:
        return UsageError(
            f"The hypothesis {quoted(self._text)} {problem}. Write an equation between sums of "
            "multiples of coefficients, such as 'a = b' or '2 * a + b = 1'."
        )

    def sum(self, depth: int = 0) -> Linear:
        total = self._product(depth)
        while sign := self.takes("+", "-"):
            total = added(total, self._product(depth), _SIGNS[sign])
        return total

    def _product(self, depth: int) -> Linear:
        product = self._operand(depth)
        while sign := self.takes("*", "/"):
            factor = self._operand(depth)
            if sign == "*" and product.keys() <= {CONSTANT}:
                product, factor = factor, product
            if factor.keys() - {CONSTANT}:
                raise self.malformed("is not linear")
            number = factor.get(CONSTANT, Fraction(0))
            if sign == "/" and not number:
                raise self.malformed("divides by zero")
            product = _times(product, number if sign == "*" else 1 / number)
        return product

    def _operand(self, depth: int) -> Linear:
        if not self.tokens or depth > _DEEPEST:
            raise self.malformed()
        sign, value = self.tokens.pop()
        if sign in _SIGNS:
            return _times(self._operand(depth + 1), _SIGNS[sign])
        if sign == "(":
            value = self.sum(depth + 1)
        if sign and not (sign == "(" and self.takes(")")):
            raise self.malformed()
        return value


def _tokens(text: str, names: Collection[str]) -> Iterator[_Token]:
    """Names may hold any sign, so the longest one that stands at a place is taken first."""
    rest = text.strip()
    while rest:
        spellings = {s: name for name in names for s in _spellings(name, rest) if _opens(rest, s)}
        spellings |= {name: name for name in names if name in spellings}
        spelling = max(spellings, key=len, default="")
        number, sign = _NUMBER.match(rest), _SIGN.match(rest)
        if number and _opens(rest, number[0]) and len(number[0]) >= len(spelling):
            spelling, token = number[0], _Token(value=_times({CONSTANT: _ONE}, Fraction(number[0])))
        elif spelling:
            token = _Token(value={spellings[spelling]: _ONE})
        elif sign:
            spelling, token = sign[0], _Token(sign[0])
        else:
            raise _unknown(rest, names)
        yield token
        rest = rest[len(spelling) :].lstrip()


def _spellings(name: str, text: str) -> Iterator[str]:
    """As in a formula, spaces between a call's parentheses do not matter."""
    yield from (f"`{name}`", name)
    if (call := _CALL.fullmatch(name)) and text.startswith(call["before"]):
        inside = r"\s*".join(map(re.escape, _PIECE.findall(call["inside"])))
        if typed := re.match(re.escape(call["before"]) + inside + re.escape(call["after"]), text):
            yield typed[0]


def _opens(text: str, word: str) -> bool:
    """Whether the text starts with the word, and not with a longer one."""
    return text.startswith(word) and not re.match(r"[^\s=+*/)<>!-]", text[len(word) :])


def _unknown(rest: str, names: Collection[str]) -> UsageError:
    if rest[0] in "<>!":
        return UsageError("A hypothesis is an equation. For a one-sided test, halve its p-value.")
    match = _WORD.match(rest)
    word = match[0] if match else rest
    return UsageError(
        f"The model has no coefficient {quoted(word)}.{suggestion(word, list(names))}\n"
        f"It has {listed(list(map(quoted, names)), 12)}."
    )
