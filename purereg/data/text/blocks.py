"""Cutting a file between records, never at a line break inside quotes."""

from collections.abc import Iterator
from typing import NamedTuple

from purereg import limits
from purereg.data.text.stream import TextStream

_QUOTE, _SPACE = ord('"'), ord(" ")
_NEAR = 1 << 16  # how far to look for a line end that may not be there


class Block(NamedTuple):
    offset: int
    data: bytes


def open_quote(data: bytes, end: int, delimiter: str) -> tuple[int | None, bool]:
    """Where the quoted field starts that is still open at `end`, and whether that is certain.

    Reads backwards. An odd run of quotes in mid-field either closes a field or is plain text, so
    nothing is open after it; one at a field's start switches. Without any run of the first kind,
    the answer holds only if `data` starts outside quotes.
    """
    starts = (delimiter[0].encode(), b"\n", b"\r", b"\t" if delimiter[0] == " " else b"\n")
    opening, switches = None, 0
    while (last := data.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and data[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2 == 0:
            before = end
            while before and data[before - 1] == _SPACE and delimiter[0] != " ":
                before -= 1
            if before and not data.endswith(starts, 0, before):
                return (opening if switches % 2 else None), True
            opening = end if opening is None else opening
            switches += 1
    return (opening if switches % 2 else None), False


def blocks(
    stream: TextStream, start: int, end: int | None, delimiter: str, sizes: Iterator[int]
) -> Iterator[Block]:
    """Blocks of whole records between two offsets, each of about the next size."""
    with stream.opened(start) as file:
        data = b""
        for size in sizes:
            if stream.plain:  # a read that ends with a line is seldom cut, which saves two copies
                here = file.seek(start + len(data))
                file.seek(here + size)
                size += len(file.readline(_NEAR))
                file.seek(here)
            wanted = size if end is None else min(size, end - start - len(data))
            more = file.read(wanted)
            data += more
            if len(more) < size:
                opening = open_quote(data, len(data), delimiter)[0]
                if opening is not None:
                    stream.refuse_open_quote(start + opening)
                yield Block(start, data)
                return
            cut = _last_record_end(data, delimiter)
            if len(data) - cut > limits.LINE_BYTES:
                if data[cut:].strip(b"\r\n"):
                    stream.refuse_long_line(start + cut)
                cut = len(data) - 2
            if cut:
                yield Block(start, data[:cut])
                start, data = start + cut, data[cut:]


def _last_record_end(data: bytes, delimiter: str) -> int:
    """Blank lines go with the next block, which knows whether rows follow them."""
    end = len(data) - data.endswith(b"\r")  # a final carriage return may be half a line end
    while (end := max(data.rfind(b"\n", 0, end), data.rfind(b"\r", max(end - _NEAR, 0), end))) > 0:
        opening = open_quote(data, end, delimiter)[0]
        if opening is None:
            return _past_first_line_end(data, end)
        end = opening
    return 0


def _past_first_line_end(data: bytes, last: int) -> int:
    """Of the run of line ends that reaches the offset `last`. 0 if no text comes before them."""
    first = last
    if data[last - 1] in b"\r\n":  # stripping copies the block, so a mere CR LF goes without
        first = len(data[:last].rstrip(b"\r\n")) if data[last - 2] in b"\r\n" else last - 1
    if not first:
        return 0
    return first + (2 if data[first : first + 2] == b"\r\n" else 1)


def cuts(stream: TextStream, table: range, pieces: int, delimiter: str, lead: int) -> list[int]:
    """Offsets at which records are certain to start, found without reading the whole file.

    The first piece is longer than the others by `lead`.
    """
    size, found = len(table) - lead, [table.start]
    with stream.opened() as file:
        for piece in range(1, pieces):
            target = table.start + lead + size * piece // pieces
            first = max(target - limits.LINE_BYTES, found[-1])
            file.seek(first)
            window = file.read(target - first)
            end = len(window)
            while end := window.rfind(b"\n", 0, end) + 1:
                opening, certain = open_quote(window, end, delimiter)
                if opening is None:
                    # A field that opened before a window without quotes is past the line limit.
                    if certain or first == found[-1] or b'"' not in window:
                        found.append(first + end)
                    break
                end = opening
    return found
