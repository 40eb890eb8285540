"""Kernels that follow codes into tables: picked rows, sums by level, products and connected parts.

They take four columns at a time. Their results are row-major and padded to such blocks, so that a
code finds its values on one line of the cache.
"""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, float_at, inlined, prefetch
from purereg_numba.lanes import WIDTH, multiply_add, packed, read, splat, subtract, write

_TILE = 256  # so many rows of a table stay in the cache while its columns are read
# A table is seldom in the cache, so the line of a row this far ahead is fetched meanwhile.
_AHEAD = np.uint64(48)


def places_of(arrays: list[Any]) -> Any:
    """For each column of aligned float64 arrays: its address, and the entries from row to row."""
    places = [
        (array.ctypes.data + j * array.strides[1], array.strides[0] // array.itemsize)
        for array in arrays
        for j in range(array.shape[1])
    ]
    return np.array(padded(places), np.int64)


def padded(values: list[Any]) -> list[Any]:
    """The last is repeated to fill a block."""
    return values + values[-1:] * (-len(values) % WIDTH)


@exact
def take(matrix: Any, rows: Any) -> Any:
    """Transposed, so that each column of the result lies in one piece."""
    height, width = matrix.shape
    taken = np.empty((width, len(rows)))
    for first in range(0, len(rows), _TILE):
        for j in range(width):
            for i in range(np.uint64(first), np.uint64(min(first + _TILE, len(rows)))):
                taken[j, i] = matrix[np.uint64(_position(rows[i], height)), j]
    return taken


@exact
def within_levels(
    columns: Any, shift: Any, codes: Any, table: Any, count: int, result: Any, start: int, end: int
) -> None:
    """The columns and the table are places."""
    for j in range(0, len(columns), WIDTH):
        values, effects = _block(columns, j), _block(table, j)
        centres = packed(shift[j], shift[j + 1], shift[j + 2], shift[j + 3])
        for i in range(np.uint64(start), np.uint64(end)):
            ahead = np.int64(codes[min(i + _AHEAD, np.uint64(end - 1))])
            prefetch(table[j, 0] + 8 * ahead * table[j, 1])
            centred = subtract(_row(values, i), centres)
            write(result, i, j, subtract(centred, _row(effects, _position(codes[i], count))))


@exact
def level_sums(
    columns: Any, has_scores: bool, weights: Any, codes: Any, count: int, start: int, end: int
) -> Any:
    """The columns are places, and any scores are the first. An empty `weights` means none."""
    sums = np.zeros((count, len(columns)))
    for j in range(0, len(columns), WIDTH):
        values, is_plain = _block(columns, j), packed(has_scores and j == 0, 0.0, 0.0, 0.0)
        is_weighted, factors = subtract(splat(1.0), is_plain), splat(1.0)
        for i in range(np.uint64(start), np.uint64(end)):
            if len(weights):
                factors = multiply_add(splat(weights[i]), is_weighted, is_plain)
            level = _position(codes[i], count)
            write(sums, level, j, multiply_add(factors, _row(values, i), read(sums, level, j)))
    return sums


@exact
def sparse_times(
    rows: Any, columns: Any, values: Any, count: int, matrix: Any, start: int, end: int
) -> Any:
    """The matrix is padded."""
    height, width = matrix.shape
    product = np.zeros((count, width))
    for j in range(0, width, WIDTH):
        for entry in range(np.uint64(start), np.uint64(end)):
            row, column = _position(rows[entry], count), _position(columns[entry], height)
            factor, sums = splat(values[entry]), read(product, row, j)
            write(product, row, j, multiply_add(factor, read(matrix, column, j), sums))
    return product


@exact
def components(starts: Any, ends: Any, count: int) -> Any:
    """Union-find. A parent is never above its child, so one pass upwards finds all the roots."""
    parents = np.arange(count)
    for edge in range(len(starts)):
        a, b = _position(starts[edge], count), _position(ends[edge], count)
        if parents[a] != parents[b]:
            first, second = _root(parents, a), _root(parents, b)
            parents[max(first, second)] = min(first, second)
    for node in range(count):
        parents[node] = parents[parents[node]]
    return parents


@inlined
def _root(parents: Any, node: Any) -> Any:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@inlined
def _position(code: float, count: int) -> Any:
    position = np.int64(code)
    if np.uint64(position) >= np.uint64(count):
        raise IndexError("a code is out of range")
    return position


@inlined
def _block(places: Any, j: int) -> Any:
    a, b, c, d = places[j], places[j + 1], places[j + 2], places[j + 3]
    return (a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1])


@inlined
def _row(block: Any, row: Any) -> Any:
    (a, b, c, d), steps = block
    i = np.int64(row)
    return packed(
        float_at(a, i * steps[0]),
        float_at(b, i * steps[1]),
        float_at(c, i * steps[2]),
        float_at(d, i * steps[3]),
    )
