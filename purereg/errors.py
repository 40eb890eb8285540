"""The errors that purereg raises, and how options and users' text are written inside them."""

import re
from contextvars import ContextVar

# C0 and C1 controls, lone surrogates, and the marks that reorder or break a line on screen.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_LONGEST_QUOTE = 60
# An option in both its spellings. Users' text cannot pass for one, as quoting spells out NUL.
_BOTH_SPELLINGS = "\0(--[^\0]*)\0([^\0]*)\0"

on_command_line = ContextVar("on_command_line", default=False)


class PureregError(Exception):
    """A problem with the data, the model or the request. The message gives cause and remedy."""

    def __init__(self, message: str = "") -> None:
        super().__init__(worded(message))
        self.message = message  # not yet worded, as a worker does not know who called

    def __str__(self) -> str:
        return worded(self.message)


class UsageError(PureregError, ValueError):
    """An option that is out of range, or options that do not go together."""


class ShapeError(PureregError, ValueError):
    """Matrices whose shapes do not fit the operation."""


class InexactCodes(PureregError):
    """A column of identifiers was read as floats, and holds numbers that those would merge."""


class Separation(PureregError):
    """Some combination of the terms tells the classes apart perfectly, in some or all rows."""


def option(name: str, value: object = None, keyword: str | None = None) -> str:
    """An option inside a message or a note. `worded` makes it `--l1-ratio 1` or `l1_ratio=1`."""
    flag, name = name.replace("_", "-"), keyword or name
    if value is None:
        return f"\0--{flag}\0{name}=\0"
    if isinstance(value, bool):
        return f"\0--{flag if value else 'no-' + flag}\0{name}={value}\0"
    typed = f"{value:g}" if isinstance(value, float) else one_line(str(value))
    in_shell = typed if re.fullmatch(r"[\w-][\w.,/-]*", typed) else f"'{typed}'"
    in_python = repr(value) if isinstance(value, str) else typed
    return f"\0--{flag} {in_shell}\0{name}={in_python}\0"


def worded(text: str) -> str:
    """The text with each option as the caller writes it: a flag in a shell, a keyword in Python."""
    return re.sub(_BOTH_SPELLINGS, r"\1" if on_command_line.get() else r"\2", text)


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal. Tabs and line feeds stay."""
    if text.replace("\n", "").isprintable():  # as most is, which spares compiling the pattern
        return text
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
