"""What the user has said about how a file is laid out."""

import codecs
from typing import Any, NamedTuple

from purereg.data.text.lines import LineChoice
from purereg.errors import UsageError, option

_CHARACTER_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "whitespace": " "}


class Format(NamedTuple):
    """None leaves a thing to be recognized."""

    delimiter: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    skip: int | None = None
    skip_lines: Any = None
    header: bool | None = None
    sheet: str | None = None

    def checked(self) -> "Format":
        if self == _RECOGNIZED:
            return self
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"{option('decimal')} is '.' or ',', not {self.decimal!r}.")
        delimiter = _character("delimiter", self.delimiter, '"\r\n\0')
        thousands = _character("thousands", self.thousands, '"\r\n\0+-0123456789')
        if thousands and thousands == self.decimal:
            raise UsageError(f"{option('thousands')} and {option('decimal')} must differ.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise UsageError(f"There is no text encoding named {self.encoding!r}.") from None
        skip_lines = None if self.skip_lines is None else LineChoice.of(self.skip_lines)
        return self._replace(delimiter=delimiter, thousands=thousands, skip_lines=skip_lines)


_RECOGNIZED = Format()


def _character(name: str, given: Any, forbidden: str) -> str | None:
    if given is None:
        return None
    character = _CHARACTER_NAMES.get(given, given) if isinstance(given, str) else ""
    if len(character) != 1 or character in forbidden:
        raise UsageError(f"{option(name)} takes one character, or tab or space, not {given!r}.")
    return character
