"""Kernels that follow codes into tables: picked rows, sparse products and connected parts."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, inlined

_TILE = 256  # so many rows of a table stay in the cache while its columns are read


@exact
def take(matrix: Any, rows: Any) -> Any:
    """Transposed, so that each column of the result lies in one piece."""
    height, width = matrix.shape
    taken = np.empty((width, len(rows)))
    for first in range(0, len(rows), _TILE):
        for j in range(width):
            for i in range(np.uint64(first), np.uint64(min(first + _TILE, len(rows)))):
                taken[j, i] = matrix[_position(rows[i], height), j]
    return taken


@exact
def sparse_times(rows: Any, columns: Any, values: Any, count: int, matrix: Any) -> Any:
    height, width = matrix.shape
    product = np.zeros((count, width))
    for entry in range(len(values)):
        row, column = _position(rows[entry], count), _position(columns[entry], height)
        value = values[entry]
        for j in range(width):
            product[row, j] += value * matrix[column, j]
    return product


@exact
def components(starts: Any, ends: Any, count: int) -> Any:
    """Union-find. A parent is never above its child, so one pass upwards finds all the roots."""
    parents = np.arange(count)
    for edge in range(len(starts)):
        a, b = _position(starts[edge], count), _position(ends[edge], count)
        if parents[a] != parents[b]:
            first, second = _root(parents, np.int64(a)), _root(parents, np.int64(b))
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
    if not 0 <= code < count:
        raise IndexError("a code is out of range")
    return np.uint64(np.int64(code))
