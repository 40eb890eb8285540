"""Telling whether a block is a plain grid, which polars and the standard reader read alike.

polars pads short rows, and passes over long ones when it reads only some columns.
"""

from typing import Any

import numpy as np

_NEWLINE, _RETURN, _QUOTE = 10, 13, 34


def regular_rows(data: bytes, delimiter: str, width: int) -> tuple[int, int] | None:
    """The numbers of rows and of fields in each, or None if anything is unusual."""
    if not data.endswith(b"\n") or b"\0" in data or data.startswith(b"\xef\xbb\xbf"):
        return None
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            return None
    codes = np.frombuffer(data, np.uint8)
    is_end, is_separator = codes == _NEWLINE, codes == ord(delimiter)
    returns = np.flatnonzero(codes == _RETURN) if b"\r" in data else None
    if returns is not None and not is_end[returns + 1].all():
        return None
    if b'"' in data:
        outside = _outside_quotes(codes, is_end | is_separator)
        if outside is None or (returns is not None and not outside[returns].all()):
            return None
        is_end &= outside
        is_separator &= outside
    ends = np.flatnonzero(is_end)
    starts = np.concatenate([[0], ends[:-1] + 1])
    separators = _counts_before(is_separator, ends)
    fields = int(separators[0]) + 1
    if not np.array_equal(separators, np.arange(1, len(ends) + 1) * (fields - 1)):
        return None
    if fields != width and not (fields == width + 1 and _end_in(codes, ends, ord(delimiter))):
        return None
    return None if _has_empty_row(data, codes, starts, ends, delimiter) else (len(ends), fields)


def _outside_quotes(codes: Any, is_boundary: Any) -> Any:
    """A flag for each byte, or None unless every quote opens a field, closes one or is doubled."""
    quotes = np.flatnonzero(codes == _QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    if len(quotes) % 2:
        return None
    opens = is_boundary[opening - 1] | (codes[opening - 1] == _QUOTE)
    closes = (
        is_boundary[closing + 1] | (codes[closing + 1] == _QUOTE) | (codes[closing + 1] == _RETURN)
    )
    if not (opens.all() and closes.all()):
        return None
    lengths = np.diff(quotes, prepend=0, append=len(codes))
    return np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)


def _counts_before(flags: Any, positions: Any) -> Any:
    """How many flags stand before each position. Bits count several times faster than bytes."""
    packed = np.packbits(flags, bitorder="little")
    words = np.concatenate([packed, np.zeros(8 - len(packed) % 8, np.uint8)]).view("<u8")
    word, bit = positions >> 6, (positions & 63).astype(np.uint64)
    return np.cumsum(np.bitwise_count(words), dtype=np.int64)[word] - np.bitwise_count(
        words[word] >> bit
    )


def _end_in(codes: Any, ends: Any, separator: int) -> bool:
    last = ends - 1 - (codes[ends - 1] == _RETURN)
    return bool((codes[last] == separator).all())


def _has_empty_row(data: bytes, codes: Any, starts: Any, ends: Any, delimiter: str) -> bool:
    """Most rows show a digit, letter or sign at one end. The others are read."""
    printed = np.zeros(256, bool)
    printed[33:127] = True
    printed[[_QUOTE, ord(delimiter)]] = False
    probes = (starts, starts + 1, np.maximum(ends - 2, starts))
    suspects = np.flatnonzero(~np.any([printed[codes[probe]] for probe in probes], axis=0))
    lines = (data[starts[i] : ends[i]].decode() for i in suspects)
    return any(not line.replace(delimiter, "").replace('"', "").strip() for line in lines)
