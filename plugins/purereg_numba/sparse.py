"""Kernels that follow codes into tables: picked rows, sums by level, products and connected parts.

They take four columns at a time. Their results are row-major and padded to such blocks, so that a
code finds its values on one line of the cache.
"""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, float_at, inlined, prefetch
from purereg_numba.lanes import WIDTH, multiply_add, packed, read, splat, subtract, write

_TILE = 256  # so many rows of a table stay in the cache while its columns are read
# A table that is not in the cache has the line of a row this far ahead fetched meanwhile. One that
# has just been written is there, unless it has more than so many entries.
_AHEAD, _CACHED = 48, 1 << 20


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
    columns: Any,
    shift: Any,
    codes: Any,
    tables: Any,
    counts: Any,
    result: Any,
    start: int,
    end: int,
) -> None:
    """The columns and the codes are places, and `tables` has those of each table."""
    for first in range(start, end, _TILE):
        for j in range(0, len(columns), WIDTH):
            values = _block(columns, j)
            centres = packed(shift[j], shift[j + 1], shift[j + 2], shift[j + 3])
            for effect in range(len(counts)):
                table, count = _block(tables[effect], j), counts[effect]
                address, step = codes[effect, 0], codes[effect, 1]
                for i in range(first, min(first + _TILE, end)):
                    ahead = np.int64(float_at(address, min(i + _AHEAD, end - 1) * step))
                    prefetch(table[0][0] + 8 * ahead * table[1][0])
                    left = read(result, i, j) if effect else subtract(_row(values, i), centres)
                    taken = _row(table, _position(float_at(address, i * step), count))
                    write(result, i, j, subtract(left, taken))


@exact
def add_by_level(
    columns: Any, has_scores: bool, weights: Any, codes: Any, sums: Any, start: int, end: int
) -> None:
    """The columns are places, and any scores are the first. An empty `weights` means none."""
    for j in range(0, len(columns), WIDTH):
        values, is_plain = _block(columns, j), packed(has_scores and j == 0, 0.0, 0.0, 0.0)
        is_weighted, factors = subtract(splat(1.0), is_plain), splat(1.0)
        for i in range(np.uint64(start), np.uint64(end)):
            if sums.size > _CACHED:
                _fetch_ahead(sums, codes, i, j)
            if len(weights):
                factors = multiply_add(splat(weights[i]), is_weighted, is_plain)
            level = _position(codes[i], len(sums))
            write(sums, level, j, multiply_add(factors, _row(values, i), read(sums, level, j)))


@exact
def column_by_level(column: Any, codes: Any, count: int) -> Any:
    """One column's table is not padded, so that more of it stays in the cache."""
    sums = np.zeros(count)
    for i in range(len(codes)):
        sums[np.uint64(_position(codes[i], count))] += column[i]
    return sums


@exact
def add_product(
    rows: Any, columns: Any, values: Any, matrix: Any, product: Any, start: int, end: int
) -> None:
    """The matrix is padded."""
    for j in range(0, matrix.shape[1], WIDTH):
        for entry in range(np.uint64(start), np.uint64(end)):
            if product.size + matrix.size > _CACHED:
                _fetch_ahead(product, rows, entry, j)
                _fetch_ahead(matrix, columns, entry, j)
            row, column = (
                _position(rows[entry], len(product)),
                _position(columns[entry], len(matrix)),
            )
            factor, sums = splat(values[entry]), read(product, row, j)
            write(product, row, j, multiply_add(factor, read(matrix, column, j), sums))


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
def _fetch_ahead(table: Any, codes: Any, row: Any, j: int) -> None:
    ahead: Any = min(np.int64(row) + _AHEAD, len(codes) - 1)
    level = np.int64(codes[np.uint64(ahead)])
    prefetch(np.int64(table.ctypes.data) + 8 * (level * table.shape[1] + j))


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
