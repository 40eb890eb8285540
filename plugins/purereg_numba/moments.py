"""Cross-products of [1, panels − shift], summed over tiles of rows that stay in the cache."""

from typing import Any

import numpy as np

from purereg_numba.compiler import exact, inlined, prefetch, two_sum, vectorized
from purereg_numba.lanes import (
    WIDEST,
    add,
    folded,
    multiply,
    multiply_add,
    read,
    read_widest,
    splat_widest,
    transposed,
    write,
)
from purereg_numba.table import load, new_tile

_TILE = 128
# Tiles are added plainly in runs of this many, and the runs without error.
_RUN = 16
# Of a wide tile, this many columns at a time stay in the first-level cache.
_BAND = 20
# Bytes in a line of the cache, and in those that a block fetches, one at each of its steps.
_LINE = 64
_FETCHED = _LINE * _TILE // WIDEST


@exact
def moments(table: Any, start: int, end: int, weights: Any, values: Any) -> Any:
    """ZᵀWZ for each row of the weights, or ZᵀZ if there is none. And Zᵀv for each row of values."""
    size, patterns = len(table[1]) + 1, max(len(weights), 1)
    tile, runs = new_tile(size + 3, _TILE), np.zeros((patterns, size + 3, size + 3))
    spare, roots = new_tile(size + 3, _TILE) if patterns > 1 else tile, new_tile(1, _TILE)
    high, low = np.zeros((patterns, size, size)), np.zeros((patterns, size, size))
    products = np.zeros((len(values), size))
    for first in range(start, end, _TILE):
        count = min(_TILE, end - first)
        load(table, first, count, tile)
        for i in range(count):
            tile[0, i] = 1.0
        for j in range(size if count < _TILE else 0):
            for i in range(count, _TILE):
                tile[j, i] = 0.0
        _add_vector_products(tile, count, values, first, products)
        for p in range(patterns):
            if len(weights):
                for i in range(count):
                    roots[0, i] = np.sqrt(weights[p, np.uint64(first + i)])
                _weigh(tile, size, roots, spare)
            _add_products(spare, size, count, runs[p], table[0], first + _TILE)
            if (first - start) // _TILE % _RUN == _RUN - 1 or first + count == end:
                _end_run(runs[p], high[p], low[p])
    for p in range(patterns):
        for a in range(size):
            for b in range(a, size):
                high[p, a, b] = high[p, b, a] = high[p, a, b] + low[p, a, b]
    return high, products


@vectorized
def _add_vector_products(tile: Any, count: int, values: Any, first: int, sums: Any) -> None:
    for output in range(len(values)):
        for j in range(sums.shape[1]):
            product = 0.0
            for i in range(count):
                product += tile[j, i] * values[output, np.uint64(first + i)]
            sums[output, j] += product


@inlined
def _weigh(tile: Any, size: int, roots: Any, weighted: Any) -> None:
    """The result may be written over the tile."""
    for j in range(size):
        for i in range(0, _TILE, WIDEST):
            write(weighted, j, i, multiply(read_widest(tile, j, i), read_widest(roots, 0, i)))


@exact
def _end_run(run: Any, high: Any, low: Any) -> None:
    for a in range(len(high)):
        for b in range(np.uint64(a), np.uint64(len(high))):
            high[a, b], error = two_sum(high[a, b], run[a, b])
            low[a, b] += error
            run[a, b] = 0.0


@exact
def _add_products(tile: Any, size: int, count: int, sums: Any, panels: Any, upcoming: int) -> None:
    """Add the tile's upper triangle of products.

    Meanwhile the first panel's next tile is fetched, so that memory and arithmetic overlap.
    """
    width, down, across = panels[1], panels[2], panels[3]
    stripes = 1 if abs(across) <= abs(down) else width
    stripe, ahead = panels[0] + upcoming * down, 0
    band = size if size < 2 * _BAND else _BAND
    for left in range(0, size, band):
        right = min(left + band, size)
        for a in range(0, right, 3):
            for b in range(a if band == size else max(a & -4, left), right, 4):
                _add_block(tile, count, a, b, sums, stripe + ahead)
                if ahead + _FETCHED < _TILE * down:
                    ahead += _FETCHED
                elif stripes > 1:
                    stripes, stripe, ahead = stripes - 1, stripe + across, 0


@inlined
def _add_block(tile: Any, count: int, a: int, b: int, sums: Any, upcoming: int) -> None:
    """Three columns from a by four from b: their sums and operands just fill the registers."""
    s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = splat_widest(0.0)
    for i in range(0, count, WIDEST):
        prefetch(upcoming + i * (_LINE // WIDEST))
        x0, x1, x2 = (
            read_widest(tile, a, i),
            read_widest(tile, a + 1, i),
            read_widest(tile, a + 2, i),
        )
        s00, s10, s20 = _step(x0, x1, x2, read_widest(tile, b, i), s00, s10, s20)
        s01, s11, s21 = _step(x0, x1, x2, read_widest(tile, b + 1, i), s01, s11, s21)
        s02, s12, s22 = _step(x0, x1, x2, read_widest(tile, b + 2, i), s02, s12, s22)
        s03, s13, s23 = _step(x0, x1, x2, read_widest(tile, b + 3, i), s03, s13, s23)
    write(sums, a, b, add(read(sums, a, b), _totals(s00, s01, s02, s03)))
    write(sums, a + 1, b, add(read(sums, a + 1, b), _totals(s10, s11, s12, s13)))
    write(sums, a + 2, b, add(read(sums, a + 2, b), _totals(s20, s21, s22, s23)))


@inlined
def _step(x0: Any, x1: Any, x2: Any, z: Any, s0: Any, s1: Any, s2: Any) -> Any:
    return multiply_add(x0, z, s0), multiply_add(x1, z, s1), multiply_add(x2, z, s2)


@inlined
def _totals(a: Any, b: Any, c: Any, d: Any) -> Any:
    a, b, c, d = transposed(folded(a), folded(b), folded(c), folded(d))
    return add(add(a, b), add(c, d))
