"""What the user has said about how a file is laid out."""

import codecs
from numbers import Integral
from typing import Any, NamedTuple

from purereg.errors import UsageError, option

_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "whitespace": " "}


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
        if self.skip is not None and not (isinstance(self.skip, Integral) and self.skip >= 0):
            raise UsageError(f"{option('skip')} takes a count of lines, not {self.skip!r}.")
        delimiter = _DELIMITER_NAMES.get(self.delimiter or "", self.delimiter)
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
            raise UsageError(
                f"{option('delimiter')} takes one character, or tab or space, not {delimiter!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"{option('decimal')} is '.' or ',', not {self.decimal!r}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise UsageError(f"There is no text encoding named {self.encoding!r}.") from None
        return self._replace(delimiter=delimiter)
