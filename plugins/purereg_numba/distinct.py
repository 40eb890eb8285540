"""Distinct whole numbers, as codes and identifiers are, without a slow sort of their rows."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact

# A table may have this many places, and this many more for each entry.
_PLACES, _PLACES_PER_ENTRY = 1 << 12, 8
_LARGEST_WHOLE, _KEY_BITS = 2.0**52, 63


def of_whole_numbers(entries: Any) -> tuple[Any, Any] | None:
    """The distinct values in rising order, and each entry's position among them. Or else None."""
    if not len(entries):
        return None
    least, most = entries.min(), entries.max()
    if not -_LARGEST_WHOLE < least <= most < _LARGEST_WHOLE:
        return None
    span, row_bits = int(most - least) + 1, len(entries).bit_length()
    is_close = span < _PLACES + _PLACES_PER_ENTRY * len(entries)
    if not is_close and span.bit_length() + row_bits > _KEY_BITS:
        return None
    keys = np.empty(len(entries), np.int64)
    if not _fill_keys(entries, int(least), 0 if is_close else row_bits, keys):
        return None
    if is_close:
        return _tabulated(keys, span) + least, keys
    keys.sort()  # which NumPy does in vector registers
    codes = np.empty_like(keys)
    return _ranked(keys, row_bits, codes) + least, codes


@exact
def _fill_keys(entries: Any, least: int, row_bits: int, keys: Any) -> bool:
    """Each entry less the least, above its row's number. False unless all are whole."""
    are_whole, mask = True, (1 << row_bits) - 1
    for i in range(len(entries)):
        keys[i] = (np.int64(entries[i]) - least) << row_bits | i & mask
        are_whole &= np.floor(entries[i]) == entries[i]
    return are_whole


@exact
def _tabulated(keys: Any, span: int) -> Any:
    """The distinct keys. Each key is replaced by its position among them."""
    table = np.zeros(span, np.uint32)
    for key in keys:
        table[np.uint64(key)] = 1
    values, count = np.empty(min(span, len(keys)) + 1), 0
    for place in range(span):
        values[np.uint64(count)] = place
        is_present = table[place]
        table[place] = count
        count += is_present
    for i in range(len(keys) if count < span else 0):
        keys[i] = table[np.uint64(keys[i])]
    return values[:count]


@exact
def _ranked(keys: Any, row_bits: int, codes: Any) -> Any:
    """The distinct upper parts of sorted keys. Each row's code becomes its position among them."""
    values, place, last = np.empty(len(keys)), -1, -1
    for key in keys:
        value = key >> row_bits
        place, last = place + (value != last), value
        values[np.uint64(place)] = value
        codes[np.uint64(key & (1 << row_bits) - 1)] = place
    return values[: place + 1]
