"""Matching the names that a user writes to the columns of a table."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from purereg.errors import PureregError, listed, one_line, quoted
from purereg.formula.nodes import NAME_PATTERN, backticked


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def folded(text: str) -> str:
    return tidy(text).casefold()


def skeleton(text: str) -> str:
    """What is left without case, spacing, letter width, invisible marks and a final period."""
    if not text.isascii():
        wide = (unicodedata.decomposition(c).startswith("<wide>") for c in text)
        text = "".join(unicodedata.normalize("NFKC", c) if w else c for c, w in zip(text, wide))
        text = text.translate(dict.fromkeys(map(ord, "\u200b\u2060\ufeff\xad")))
    return " ".join(folded(text).split()).removesuffix(".") or text


def suggestion(text: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    spellings = {folded(choice)[:100]: choice for choice in choices}
    close = get_close_matches(folded(text)[:100], spellings, 1)
    return f" Did you mean {quoted(spellings[close[0]])}?" if close else ""


def in_backticks(name: str) -> str:
    return one_line(backticked(name))


def _name_hint(name: str, columns: Sequence[str]) -> str:
    """A formula cuts a name such as Jan-Dec into pieces, and then looks for each."""
    for column in columns:
        if folded(name) in re.findall(NAME_PATTERN, folded(column)):
            return f" For {quoted(column)}, a formula needs backticks: {in_backticks(column)}."
    return suggestion(name, columns)


class Header:
    """A name matches exactly, or else ignoring letter case and outer spaces if that is unique."""

    numbered = False  # a file without a header, whose columns are x1, x2, ...
    advice_on_repeats = "Give each its own name."

    def __init__(self, names: Sequence[str], table: str, advice: str = "") -> None:
        self.names, self._table, self._advice = list(names), table, advice
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._exact.setdefault(name, []).append(position)  # even the row names that have none
            if name:
                self._loose.setdefault(folded(name), []).append(position)

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._loose

    def position(self, name: str) -> int:
        found = self._exact.get(name) or self._loose.get(folded(name))
        if not found:
            names = [name for name in self.names if name]
            raise PureregError(
                f"{self._table} has no column {quoted(name)}.{_name_hint(name, names)}\n"
                f"Its columns are {listed(list(map(quoted, names)), 12)}.{self._advice}"
            )
        if len(found) > 1:
            raise PureregError(
                f"{self._table} repeats the column name {quoted(name)}, in columns "
                f"{listed([str(position + 1) for position in found])}. {self.advice_on_repeats}"
            )
        return found[0]
