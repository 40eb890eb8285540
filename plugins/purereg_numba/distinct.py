"""Distinct values without a sort, for whole numbers that lie close together, as most codes do."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact

# A table may have this many places, and this many more for each entry.
_PLACES, _PLACES_PER_ENTRY = 1 << 12, 16
_LARGEST_WHOLE = 2.0**52


@exact
def tabulated(entries: Any, least: float, most: float) -> tuple[Any, Any]:
    """The distinct values and each entry's position among them, or two empty arrays."""
    is_close = most - least < _PLACES + _PLACES_PER_ENTRY * len(entries)
    if not (is_close and least > -_LARGEST_WHOLE and most < _LARGEST_WHOLE):
        return np.empty(0), np.empty(0, np.int64)
    codes, first, are_whole = np.empty(len(entries), np.int64), np.int64(least), True
    for i in range(len(entries)):
        codes[i] = np.int64(entries[i]) - first
        are_whole &= np.floor(entries[i]) == entries[i]
    if not are_whole:
        return np.empty(0), np.empty(0, np.int64)
    table = np.zeros(np.int64(most) - first + 1, np.uint32)
    for code in codes:
        table[np.uint64(code)] = 1
    values, count = np.empty(min(len(table), len(entries)) + 1), 0
    for place in range(len(table)):
        values[np.uint64(count)] = first + place
        is_present = table[place]
        table[place] = count
        count += is_present
    for i in range(len(codes) if count < len(table) else 0):
        codes[i] = table[np.uint64(codes[i])]
    return values[:count].copy(), codes
