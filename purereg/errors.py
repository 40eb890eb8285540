"""The errors that purereg raises, and the quoting of users' text inside them."""

import re

# C0 and C1 controls, lone surrogates, and the marks that reorder or break a line on screen.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_LONGEST_QUOTE = 60


class PureregError(Exception):
    """A problem with the data, the model or the request. The message gives cause and remedy."""


class UsageError(PureregError, ValueError):
    """An option that is out of range, or options that do not go together."""


class ShapeError(PureregError, ValueError):
    """Matrices whose shapes do not fit the operation."""


class Separation(PureregError):
    """Some combination of the terms tells the classes apart perfectly, in some or all rows."""


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal. Tabs and line feeds stay."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Make users' text safe for one cell of a table."""
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def quoted(text: str) -> str:
    """Quote users' text in a message, cut short if it is long."""
    ending = "..." if len(text) > _LONGEST_QUOTE else ""
    return f"'{one_line(text[:_LONGEST_QUOTE])}{ending}'"


def listed(items: list[str], most: int = 8) -> str:
    """Join the first few items of a list that may be long."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
