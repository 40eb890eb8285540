"""Sums by code, each with the errors of its roundings. The codes are the table's first column."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, inlined, two_sum
from purereg_numba.lanes import WIDTH, add, read, subtract, transposed, write
from purereg_numba.table import load, new_tile

_TILE = 128
_CODES = 1  # the row of a tile that holds them


@exact
def in_floats(table: Any, height: int, count: int) -> Any:
    """With each sum beside its rounding errors, so that a group's lie on few lines of the cache."""
    width = len(table[1]) - 1
    tile, sums = new_tile(width + 2, _TILE), np.zeros((count, 2 * width + 1))
    groups = np.zeros(_TILE, np.int64)
    for first in range(0, height, _TILE):
        rows = min(_TILE, height - first)
        _load(table, first, rows, tile, groups, count)
        for i in range(rows):
            sums[np.uint64(groups[i]), 0] += 1.0
        in_fours = width & -WIDTH if rows == _TILE else 0
        for j in range(0, in_fours, WIDTH):
            _add_four_columns(tile, j, groups, sums)
        for j in range(in_fours, width):
            high, low = np.uint64(1 + j), np.uint64(1 + width + j)
            for i in range(rows):
                group = np.uint64(groups[i])
                sums[group, high], error = two_sum(sums[group, high], tile[np.uint64(2 + j), i])
                sums[group, low] += error
    totals = np.empty((width + 1, count))
    for code in range(count):
        totals[0, code] = sums[code, 0]
        for j in range(1, width + 1):
            totals[j, code] = sums[code, j] + sums[code, width + j]
    return totals.T


@inlined
def _add_four_columns(tile: Any, j: int, groups: Any, sums: Any) -> None:
    high, low = 1 + j, 1 + sums.shape[1] // 2 + j
    for i in range(0, _TILE, WIDTH):
        a, b, c, d = transposed(
            read(tile, j + 2, i), read(tile, j + 3, i), read(tile, j + 4, i), read(tile, j + 5, i)
        )
        _add_row(a, sums, groups[i], high, low)
        _add_row(b, sums, groups[i + 1], high, low)
        _add_row(c, sums, groups[i + 2], high, low)
        _add_row(d, sums, groups[i + 3], high, low)


@inlined
def _add_row(values: Any, sums: Any, group: int, high: int, low: int) -> None:
    """`two_sum`, in lanes."""
    before = read(sums, group, high)
    after = add(before, values)
    share = subtract(after, before)
    error = add(subtract(before, subtract(after, share)), subtract(values, share))
    write(sums, group, high, after)
    write(sums, group, low, add(read(sums, group, low), error))


@exact
def in_pairs(table: Any, height: int, count: int) -> Any:
    size = len(table[1])
    tile, high, low = new_tile(size + 1, _TILE), np.zeros((count, size)), np.zeros((count, size))
    groups = np.zeros(_TILE, np.int64)
    for first in range(0, height, _TILE):
        rows = min(_TILE, height - first)
        _load(table, first, rows, tile, groups, count)
        for i in range(rows):
            group = np.uint64(groups[i])
            high[group, 0] += 1.0
            for j in range(1, size):
                rounded, error = two_sum(high[group, j], tile[j + 1, i])
                high[group, j], low[group, j] = two_sum(rounded, low[group, j] + error)
    return high, low


@exact
def _load(table: Any, first: int, rows: int, tile: Any, groups: Any, count: int) -> None:
    load(table, first, rows, tile)
    in_range = True
    for i in range(rows):
        in_range &= (tile[_CODES, i] >= 0) & (tile[_CODES, i] < count)
        groups[i] = np.int64(tile[_CODES, i])
    if not in_range:
        raise IndexError("a group's code is out of range")
