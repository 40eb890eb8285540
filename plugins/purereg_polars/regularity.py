"""Telling whether a block is a plain grid, which polars and the standard reader read alike.

polars pads short rows, and passes over long ones when it reads only some columns. The work is done
on masks with one bit for each byte, in 64-bit words.
"""

from typing import Any

import numpy as np

_SLICE = 1 << 18  # comparisons of this many bytes stay in the cache
_NEWLINE, _RETURN, _QUOTE = 10, 13, 34


def regular_rows(data: bytes, delimiter: str, width: int) -> tuple[int, int] | None:
    """The numbers of rows and of fields in each, or None if anything is unusual."""
    if not data.endswith(b"\n") or data.startswith(b"\xef\xbb\xbf") or not _is_text(data):
        return None
    codes = np.frombuffer(data, np.uint8)
    is_end, is_separator = _mask(codes, _NEWLINE), _mask(codes, ord(delimiter))
    has_returns = b"\r" in data
    is_return = _mask(codes, _RETURN) if has_returns else np.zeros_like(is_end)
    if b'"' in data:
        quoted = _quoted(_mask(codes, _QUOTE), is_end | is_separator | is_return)
        if quoted is None:
            return None
        is_end, is_separator = is_end & ~quoted, is_separator & ~quoted
    if has_returns and (_moved_on(is_return) & ~is_end).any():
        return None
    ends = _positions(is_end)
    words, bits = ends >> 6, (ends & 63).astype(np.uint64)
    running = np.bitwise_count(is_separator).cumsum(dtype=np.int32)
    separators = running[words] - np.bitwise_count(is_separator[words] >> bits)
    fields = int(separators[0]) + 1
    if not np.array_equal(separators, np.arange(1, len(ends) + 1) * (fields - 1)):
        return None
    if fields != width and not (fields == width + 1 and _end_in(codes, ends, ord(delimiter))):
        return None
    return None if _has_empty_row(data, codes, ends, delimiter) else (len(ends), fields)


def _is_text(data: bytes) -> bool:
    try:
        return b"\0" not in data and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _mask(codes: Any, byte: int) -> Any:
    packed = np.zeros(len(codes) // 64 * 8 + 8, np.uint8)
    for start in range(0, len(codes), _SLICE):
        bits = np.packbits(codes[start : start + _SLICE] == byte, bitorder="little")
        packed[start // 8 : start // 8 + len(bits)] = bits
    return packed.view("<u8")


def _moved_on(mask: Any) -> Any:
    """The mask of the bytes that follow."""
    moved = mask << 1
    moved[1:] |= mask[:-1] >> 63
    return moved


def _positions(mask: Any) -> Any:
    words = np.flatnonzero(mask != 0)
    if np.bitwise_count(mask).sum() == len(words):  # one bit in each, as with long lines
        return words * 64 + np.bitwise_count(mask[words] - 1)
    return np.flatnonzero(np.unpackbits(mask.view(np.uint8), bitorder="little").view(bool))


def _quoted(is_quote: Any, is_boundary: Any) -> Any:
    """From each opening quote up to its closing one. None unless all enclose whole fields."""
    quoted = is_quote.copy()
    for shift in (1, 2, 4, 8, 16, 32):  # each bit becomes the parity of those up to it
        quoted ^= quoted << shift
    open_after = np.bitwise_xor.accumulate(quoted >> 63)
    quoted[1:] ^= -open_after[:-1]
    allowed = is_boundary | is_quote
    may_open = _moved_on(allowed)
    may_open[0] |= 1
    stray = (is_quote & quoted & ~may_open) | (_moved_on(is_quote & ~quoted) & ~allowed)
    return None if open_after[-1] or stray.any() else quoted


def _end_in(codes: Any, ends: Any, separator: int) -> bool:
    last = ends - 1 - (codes[ends - 1] == _RETURN)
    return bool((codes[last] == separator).all())


def _has_empty_row(data: bytes, codes: Any, ends: Any, delimiter: str) -> bool:
    """Most rows show a digit, letter or sign in their first three bytes. The others are read."""
    blank = np.ones(256, bool)
    blank[33:127] = False
    blank[[_QUOTE, ord(delimiter)]] = True
    starts = np.concatenate([[0], ends[:-1] + 1])
    for offset in range(3):
        suspects = blank[codes[np.minimum(starts + offset, ends)]]
        starts, ends = starts[suspects], ends[suspects]
    lines = (data[start:end].decode() for start, end in zip(starts.tolist(), ends.tolist()))
    return any(not line.replace(delimiter, "").replace('"', "").strip() for line in lines)
