"""The cross-products of each group's rows, about the group's own centre."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, inlined, two_sum, vectorized
from purereg_numba.table import load

_TILE = 256
# Neighbouring rows of one group are added plainly, which loses at most this many roundings.
_LONGEST_RUN = 28


@exact
def moments(table: Any, groups: Any, centres: Any, weights: Any) -> Any:
    """For each group, the upper triangle of ZᵀWZ by rows. An empty `weights` means none."""
    size = len(table[1]) + 1
    shape = (len(centres), size * (size + 1) // 2)
    high, low, run = np.zeros(shape), np.zeros(shape), np.empty(shape[1])
    z = np.ones((size, _TILE + 8))
    wz = np.empty((size, _TILE + 8)) if len(weights) else z
    for first in range(0, len(groups), _TILE):
        codes = groups[first : first + _TILE]
        load(table, first, len(codes), z)
        _centre(z, codes, centres)
        for j in range(size if len(weights) else 0):
            for i in range(len(codes)):
                wz[j, i] = weights[first + i] * z[j, i]
        start = 0
        while start < len(codes):
            group, end = codes[start], start + 1
            while end < min(len(codes), start + _LONGEST_RUN) and codes[end] == group:
                end += 1
            if end - start > 1:
                _run_products(z, wz, start, end, run)
            else:
                _row_products(z, wz, start, run)
            for k in range(len(run)):
                high[group, k], error = two_sum(high[group, k], run[k])
                low[group, k] += error
            start = end
    return high + low


@exact
def _centre(z: Any, codes: Any, centres: Any) -> None:
    for i in range(len(codes)):
        if not 0 <= codes[i] < len(centres):
            raise IndexError("a group's code is out of range")
        for j in range(centres.shape[1]):
            z[j + 1, i] -= centres[np.uint64(codes[i]), j]


@inlined
def _row_products(z: Any, wz: Any, row: int, products: Any) -> None:
    """Rows in no order come one at a time, and are spared the setting up of vectors."""
    k, i = np.uint64(0), np.uint64(row)
    for a in range(np.uint64(len(z))):
        for b in range(a, np.uint64(len(z))):
            products[k] = z[a, i] * wz[b, i]
            k += np.uint64(1)


@vectorized
def _run_products(z: Any, wz: Any, start: int, end: int, sums: Any) -> None:
    k = 0
    for a in range(len(z)):
        for b in range(a, len(z)):
            total = 0.0
            for i in range(np.uint64(start), np.uint64(end)):
                total += z[a, i] * wz[b, i]
            sums[k] = total
            k += 1
