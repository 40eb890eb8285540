"""Cross-products of [1, panels − shift], summed over tiles of rows that stay in the cache."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, prefetch, two_sum
from purereg_numba.lanes import WIDTH, add, multiply_add, read, splat, total, write
from purereg_numba.table import load, new_tile

_TILE = 128
# Tiles are added plainly in runs of this many, and the runs without error.
_RUN = 16


@exact
def moments(table: Any, start: int, end: int, roots: Any) -> Any:
    size = len(table[1]) + 1
    tile, run = new_tile(size + 3, _TILE), new_tile(size + 3, WIDTH * (size + 3))
    high, low = np.zeros((size, size)), np.zeros((size, size))
    for first in range(start, end, _TILE):
        count = min(_TILE, end - first)
        load(table, first, count, tile)
        for i in range(count):
            tile[0, i] = 1.0
        for j in range(size):
            for i in range(count if len(roots) else 0):
                tile[j, i] *= roots[np.uint64(first + i)]
            for i in range(count, _TILE):
                tile[j, i] = 0.0
        _add_products(tile, size, count, run, table[0], first + _TILE)
        if (first - start) // _TILE % _RUN == _RUN - 1 or first + count == end:
            for a in range(size):
                for b in range(a, size):
                    high[a, b], error = two_sum(high[a, b], total(read(run, a, WIDTH * b)))
                    low[a, b] += error
                for b in range(run.shape[1]):
                    run[a, b] = 0.0
    for a in range(size):
        for b in range(a, size):
            high[a, b] = high[b, a] = high[a, b] + low[a, b]
    return high


@exact
def _add_products(tile: Any, size: int, count: int, sums: Any, panels: Any, upcoming: int) -> None:
    """Add the tile's upper triangle of products, 3 × 4 at a time: that fills the registers.

    Meanwhile the first panel's next tile is fetched, so that memory and arithmetic overlap.
    """
    width, down, across = panels[1], panels[2], panels[3]
    by_rows = abs(across) <= abs(down)
    stripes, stripe_bytes = (1, _TILE * down) if by_rows else (width, _TILE * down)
    stripe, ahead = panels[0] + upcoming * down, 0
    for a in range(0, size, 3):
        for b in range(a, size, 4):
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = splat(0.0)
            for i in range(0, count, WIDTH):
                prefetch(stripe + ahead + 16 * i)
                x0, x1, x2 = read(tile, a, i), read(tile, a + 1, i), read(tile, a + 2, i)
                s00, s10, s20 = _step(x0, x1, x2, read(tile, b, i), s00, s10, s20)
                s01, s11, s21 = _step(x0, x1, x2, read(tile, b + 1, i), s01, s11, s21)
                s02, s12, s22 = _step(x0, x1, x2, read(tile, b + 2, i), s02, s12, s22)
                s03, s13, s23 = _step(x0, x1, x2, read(tile, b + 3, i), s03, s13, s23)
            _accumulate(sums, a, b, s00, s10, s20)
            _accumulate(sums, a, b + 1, s01, s11, s21)
            _accumulate(sums, a, b + 2, s02, s12, s22)
            _accumulate(sums, a, b + 3, s03, s13, s23)
            if ahead + 16 * _TILE < stripe_bytes:
                ahead += 16 * _TILE
            elif stripes > 1:
                stripes, stripe, ahead = stripes - 1, stripe + across, 0


@exact
def _step(x0: Any, x1: Any, x2: Any, z: Any, s0: Any, s1: Any, s2: Any) -> Any:
    return multiply_add(x0, z, s0), multiply_add(x1, z, s1), multiply_add(x2, z, s2)


@exact
def _accumulate(sums: Any, a: int, b: int, s0: Any, s1: Any, s2: Any) -> None:
    write(sums, a, WIDTH * b, add(read(sums, a, WIDTH * b), s0))
    write(sums, a + 1, WIDTH * b, add(read(sums, a + 1, WIDTH * b), s1))
    write(sums, a + 2, WIDTH * b, add(read(sums, a + 2, WIDTH * b), s2))
