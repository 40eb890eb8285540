"""Kernels whose work is one short step for each entry."""

import math
from typing import Any

import numpy as np

from purereg_numba.compiler import (
    exact,
    inlined,
    prefetch,
    two_sum,
    vectorized,
)
from purereg_numba.lanes import WIDTH, add, multiply_add, read, splat, subtract, total, write
from purereg_numba.table import FIELDS, blocked_columns, four_at, load, load_column, new_tile

_TILE = 128
_LINEAR_TILE = 1024
_AHEAD = 2048  # bytes


@exact
def linear(table: Any, start: int, end: int, coefficients: Any, result: Any) -> None:
    """Reads rows or columns, whichever lie together in memory, and needs no transposed tile."""
    panels, shift = table
    tile, factors = np.zeros((2, _LINEAR_TILE)), np.empty((2, len(shift)))
    for j in range(len(shift)):
        factors[0, j], factors[1, j] = shift[j], coefficients[j + 1]
    for first in range(start, end, _LINEAR_TILE):
        count, j = min(_LINEAR_TILE, end - first), 0
        for i in range(count):
            tile[0, i] = 0.0
        for p in range(0, len(panels), FIELDS):
            width, down, across, kind = panels[p + 1], panels[p + 2], panels[p + 3], panels[p + 4]
            corner, blocked = panels[p] + first * down, blocked_columns(width, across, kind)
            for i in range(count if blocked else 0):
                sums = splat(0.0)
                for column in range(0, blocked, WIDTH):
                    address = corner + i * down + across * column
                    prefetch(address + _AHEAD)
                    values = subtract(four_at(address, kind), read(factors, 0, j + column))
                    sums = multiply_add(values, read(factors, 1, j + column), sums)
                tile[0, i] += total(sums)
            for column in range(blocked, width):
                address, slope = corner + column * across, factors[1, j + column]
                load_column(address, down, kind, shift[j + column], 0, count, tile, 1)
                for i in range(count):
                    tile[0, i] += slope * tile[1, i]
            j += width
        for i in range(count):
            result[np.uint64(first + i)] = tile[0, i] + coefficients[0]


@exact
def linear_many(table: Any, start: int, end: int, coefficients: Any, results: Any) -> None:
    """Both have a row for each output. The zeros of a triangular matrix are skipped."""
    count, size = coefficients.shape
    tile, lengths = new_tile(size + 1, _TILE), np.full(count, size)
    for output in range(1, count):
        while lengths[output] > 1 and coefficients[output, lengths[output] - 1] == 0:
            lengths[output] -= 1
    for first in range(start, end, _TILE):
        rows = min(_TILE, end - first)
        load(table, first, rows, tile)
        for output in range(count):
            for i in range(0, rows, 4 * WIDTH):
                s0 = s1 = s2 = s3 = splat(0.0)
                for j in range(1, lengths[output]):
                    slope = splat(coefficients[output, np.uint64(j)])
                    s0 = multiply_add(slope, read(tile, j, i), s0)
                    s1 = multiply_add(slope, read(tile, j, i + WIDTH), s1)
                    s2 = multiply_add(slope, read(tile, j, i + 2 * WIDTH), s2)
                    s3 = multiply_add(slope, read(tile, j, i + 3 * WIDTH), s3)
                write(tile, size, i, s0)
                write(tile, size, i + WIDTH, s1)
                write(tile, size, i + 2 * WIDTH, s2)
                write(tile, size, i + 3 * WIDTH, s3)
            intercept = coefficients[output, 0]
            for i in range(rows):
                results[output, np.uint64(first + i)] = tile[size, i] + intercept


@vectorized
def transposed_linear(table: Any, start: int, end: int, values: Any) -> Any:
    """The values and the result have a row for each output. Panels are read as `linear` does."""
    panels, shift = table
    tile, sums = np.zeros((2, _TILE + len(shift))), np.zeros((len(values), len(shift) + 1))
    tile[0, : len(shift)] = shift
    for first in range(start, end, _TILE):
        count = min(_TILE, end - first)
        for output in range(len(values)):
            factors, j = values[output, first : first + count], 0
            sums[output, 0] += factors.sum()
            for p in range(0, len(panels), FIELDS):
                width, down, across, kind = panels[p + 1 : p + FIELDS]
                corner, blocked = panels[p] + first * down, blocked_columns(width, across, kind)
                for column in range(0, blocked, WIDTH):
                    block = _block_times(
                        corner + across * column, down, kind, read(tile, 0, j + column), factors
                    )
                    slot = j + column + 1
                    write(sums, output, slot, add(read(sums, output, slot), block))
                for column in range(blocked, width):
                    address, product = corner + column * across, 0.0
                    load_column(address, down, kind, shift[j + column], 0, count, tile, 1)
                    for i in range(count):
                        product += factors[i] * tile[1, i]
                    sums[output, j + column + 1] += product
                j += width
    return sums


@inlined
def _block_times(address: int, down: int, kind: int, centres: Any, factors: Any) -> Any:
    """Adjacent columns, less their centres, times a vector. Two sums overlap their additions."""
    one = other = splat(0.0)
    for i in range(len(factors)):
        prefetch(address + (i + _TILE) * down)
        values = subtract(four_at(address + i * down, kind), centres)
        one, other = other, multiply_add(values, splat(factors[i]), one)
    return add(one, other)


@exact
def column_stats(table: Any, height: int) -> Any:
    width = len(table[1])
    tile, stats, lost = np.empty((width + 1, _TILE + 8)), np.zeros((3, width)), np.zeros(width)
    for first in range(0, height, _TILE):
        count = min(_TILE, height - first)
        load(table, first, count, tile)
        for j in range(width):
            least = stats[0, j] if first else math.inf
            most = stats[1, j] if first else -math.inf
            tile_sum = 0.0
            for i in range(count):
                value = tile[j + 1, i]
                least, most, tile_sum = min(least, value), max(most, value), tile_sum + value
            stats[0, j], stats[1, j] = least, most
            stats[2, j], error = two_sum(stats[2, j], tile_sum)
            lost[j] += error
    for j in range(width):
        stats[2, j] = (stats[2, j] + lost[j]) / height
    return stats
