"""The cross-products of each group's rows, about the group's own centre."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, inlined, two_sum
from purereg_numba.lanes import WIDTH, add, multiply, read, transposed, write
from purereg_numba.table import load, new_tile

_TILE = 64
# A group's rows are added plainly in runs of this many, which lose at most as many roundings.
_RUN = 28


@exact
def moments(table: Any, groups: Any, centres: Any, weights: Any) -> Any:
    """For each group, the upper triangle of ZᵀWZ by rows. An empty `weights` means none."""
    size, count = len(table[1]) + 1, len(centres)
    if ((groups < 0) | (groups >= count)).sum():
        raise IndexError("a group's code is out of range")
    left, right = np.triu_indices(size)
    width = -(-len(left) // WIDTH) * WIDTH
    runs, lengths = np.zeros((count, width)), np.zeros(count, np.int8)
    high, low = np.zeros((count, width)), np.zeros((count, width))
    z, products = new_tile(size, _TILE), new_tile(_TILE, width)
    wz = new_tile(size, _TILE) if len(weights) else z
    z[0] = 1.0
    for first in range(0, len(groups), _TILE):
        rows = min(_TILE, len(groups) - first)
        load(table, first, rows, z)
        _centre(z, groups, first, rows, centres)
        for j in range(size if len(weights) else 0):
            for i in range(rows):
                wz[j, i] = weights[np.uint64(first + i)] * z[j, i]
        _products_by_row(z, wz, left, right, products)
        for i in range(rows):
            group: Any = np.int64(np.uint32(groups[np.uint64(first + i)]))  # not negative
            for k in range(0, width, WIDTH):
                write(runs, group, k, add(read(runs, group, k), read(products, i, k)))
            lengths[group] += 1
            if lengths[group] == _RUN:
                lengths[group] = 0
                _end_run(runs, high, low, group)
    for group in range(count):
        for k in range(width):
            high[group, k] += low[group, k] + runs[group, k]
    return high[:, : len(left)]


@inlined
def _centre(z: Any, groups: Any, first: int, rows: int, centres: Any) -> None:
    for j in range(centres.shape[1]):
        for i in range(rows):
            z[j + 1, i] -= centres[np.uint64(groups[np.uint64(first + i)]), j]


@inlined
def _products_by_row(z: Any, wz: Any, left: Any, right: Any, products: Any) -> None:
    """Four products of four rows at a time. The last one also fills any places past the end."""
    last = len(left) - 1
    for k in range(0, len(left), WIDTH):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a0, a1, a2, a3 = left[k], left[k1], left[k2], left[k3]
        b0, b1, b2, b3 = right[k], right[k1], right[k2], right[k3]
        for i in range(0, _TILE, WIDTH):
            by_row = transposed(
                multiply(read(z, a0, i), read(wz, b0, i)),
                multiply(read(z, a1, i), read(wz, b1, i)),
                multiply(read(z, a2, i), read(wz, b2, i)),
                multiply(read(z, a3, i), read(wz, b3, i)),
            )
            write(products, i, k, by_row[0])
            write(products, i + 1, k, by_row[1])
            write(products, i + 2, k, by_row[2])
            write(products, i + 3, k, by_row[3])


@inlined
def _end_run(runs: Any, high: Any, low: Any, group: int) -> None:
    for k in range(runs.shape[1]):
        high[group, k], error = two_sum(high[group, k], runs[group, k])
        low[group, k] += error
        runs[group, k] = 0.0
