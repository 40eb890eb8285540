"""A formula's text as a stream of tokens. Errors point into the text."""

import re
from typing import NamedTuple, NoReturn

from purereg.errors import PureregError, one_line
from purereg.formula.nodes import NAME_PATTERN

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))"
    r"|(?P<column>`(?:[^`\\]|\\.)*`)"
    r"""|(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
    rf"|(?P<name>{NAME_PATTERN})"
    r"|(?P<symbol>\*\*|[<>=!]=|&&|\|\||\S))",
    re.DOTALL,
)
_SYNONYMS = {"**": "^", "&&": "&", "||": "|"}
_CONTEXT = 40  # characters that an error shows on either side of its place


class Token(NamedTuple):
    kind: str  # number, column, text, name, end, or the symbol itself
    text: str
    start: int

    def is_name(self, name: str) -> bool:
        return self.kind == "name" and self.text == name


class Tokens:
    """`token` is the next one. `subject` is what errors call the text."""

    def __init__(self, text: str, subject: str) -> None:
        self._text, self.subject, self._end = text.rstrip(), subject, 0
        self.token = Token("start", "", 0)
        self.advance()

    def advance(self) -> Token:
        previous, match = self.token, _TOKEN.match(self._text, self._end)
        if match is None:
            self.token = Token("end", "", len(self._text))
            return previous
        group = match.lastgroup or ""
        kind, text, self._end = group, match[group], match.end()
        if group == "symbol":
            kind = _SYNONYMS.get(text, text)
        elif group in ("column", "text"):
            text = re.sub(rf"\\([{text[0]}\\])", r"\1", text[1:-1])
        self.token = Token(kind, text, match.start(group))
        return previous

    def accept(self, *kinds: str) -> str:
        """Pass the token if it is of one of these kinds, and give its kind."""
        return self.advance().kind if self.token.kind in kinds else ""

    def accept_keyword(self, name: str) -> bool:
        """Pass `name =`, if that comes next."""
        if not self.token.is_name(name):
            return False
        self.advance()
        if not self.accept("="):
            self.fail("'=' is missing.")
        return True

    def fail(self, problem: str, remedy: str = "", token: Token | None = None) -> NoReturn:
        at = (token or self.token).start
        before = one_line(self._text[max(at - _CONTEXT, 0) : at])
        excerpt = f"  {before}{one_line(self._text[at : at + _CONTEXT])}\n  {' ' * len(before)}^"
        message = f"Cannot read the {self.subject}. {problem}\n{excerpt}\n{remedy}"
        raise PureregError(message.rstrip())
