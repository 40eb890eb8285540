"""Cross-products to 30 digits, at four multiply-adds a pair.

A sum that starts from a bias well above any partial sum moves by exactly representable steps. One
fused multiply-add then recovers what each step rounded away.
"""

import math
from typing import Any

import numpy as np

from purereg_numba.compiler import exact, fma, two_sum
from purereg_numba.lanes import WIDTH, add, fused, read, splat, subtract, total
from purereg_numba.table import load, new_tile

_TILE = 128


@exact
def moments(table: Any, start: int, end: int, roots: Any, lows: Any) -> Any:
    panels, shift = table
    size, unshifted = len(shift) + 1, (panels, np.zeros(len(shift)))
    heads, tails = new_tile(size + 3, _TILE), new_tile(size + 3, _TILE)
    high, low = np.zeros((size + 3, size + 3)), np.zeros((size + 3, size + 3))
    norms = np.zeros(size + 3)
    for first in range(start, end, _TILE):
        count = min(_TILE, end - first)
        load(unshifted, first, count, heads)
        for i in range(count):
            heads[0, i] = 1.0
        for j in range(size):
            offset = -shift[j - 1] if j else 0.0
            for i in range(count):
                heads[j, i], tails[j, i] = two_sum(heads[j, i], offset)
            for i in range(count if j and len(lows) else 0):
                tail = tails[j, i] + lows[j - 1, np.uint64(first + i)]
                heads[j, i], tails[j, i] = two_sum(heads[j, i], tail)
            for i in range(count if len(roots) else 0):
                head, root = heads[j, i], roots[np.uint64(first + i)]
                heads[j, i] = head * root
                tails[j, i] = fma(tails[j, i], root, fma(head, root, -(head * root)))
            for i in range(count, _TILE):
                heads[j, i] = tails[j, i] = 0.0
            squares = splat(0.0)
            for i in range(0, _TILE, WIDTH):
                squares = fused(read(heads, j, i), read(heads, j, i), squares)
            norms[j] = math.sqrt(total(squares))
        _add_products(heads, tails, norms, size, high, low)
    for a in range(size):
        for b in range(a):
            high[a, b], low[a, b] = high[b, a], low[b, a]
    return high[:size, :size], low[:size, :size]


@exact
def _add_products(heads: Any, tails: Any, norms: Any, size: int, high: Any, low: Any) -> None:
    for a in range(size):
        scale = 3.0 * norms[a]  # no partial sum exceeds the product of the two norms
        for b in range(a, size, 3):
            b0, b1, b2 = scale * norms[b], scale * norms[b + 1], scale * norms[b + 2]
            s0, s1, s2 = splat(b0), splat(b1), splat(b2)
            e0 = e1 = e2 = splat(0.0)
            for i in range(0, _TILE, WIDTH):
                head, tail = read(heads, a, i), read(tails, a, i)
                s0, e0 = _step(head, tail, read(heads, b, i), read(tails, b, i), s0, e0)
                s1, e1 = _step(head, tail, read(heads, b + 1, i), read(tails, b + 1, i), s1, e1)
                s2, e2 = _step(head, tail, read(heads, b + 2, i), read(tails, b + 2, i), s2, e2)
            high[a, b], low[a, b] = _added(high[a, b], low[a, b], s0, e0, b0)
            high[a, b + 1], low[a, b + 1] = _added(high[a, b + 1], low[a, b + 1], s1, e1, b1)
            high[a, b + 2], low[a, b + 2] = _added(high[a, b + 2], low[a, b + 2], s2, e2, b2)


@exact
def _step(a_head: Any, a_tail: Any, b_head: Any, b_tail: Any, sums: Any, errors: Any) -> Any:
    moved = fused(a_head, b_head, sums)
    error = fused(a_head, b_head, subtract(sums, moved))
    return moved, add(errors, fused(a_head, b_tail, fused(a_tail, b_head, error)))


@exact
def _added(high: float, low: float, sums: Any, errors: Any, bias: float) -> Any:
    high, error = two_sum(high, total(subtract(sums, splat(bias))))
    return two_sum(high, low + (error + total(errors)))
