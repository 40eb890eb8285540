"""Reading panels of any layout through their addresses, into transposed tiles.

numba compiles a kernel anew for each array layout, number type and tuple length. A table of
addresses and strides has one type, so each kernel is compiled once and no input is copied.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from purereg_numba.compiler import exact, float_at, inlined, integer_at, single_at
from purereg_numba.lanes import fetch, fetch_singles, splat, subtract, transposed, write

_FLOAT, _SINGLE, _INTEGER = range(3)
_KINDS = {np.dtype("float64"): _FLOAT, np.dtype("float32"): _SINGLE, np.dtype("int64"): _INTEGER}
FIELDS = 5  # address, columns, bytes down, bytes across, number type


def column_table(arrays: list[Any], shift: Sequence[float]) -> tuple[Any, Any]:
    """Describe the arrays. The caller keeps the list, which may gain copies, while it is used."""
    panels = []
    for i, array in enumerate(arrays):
        if array.dtype not in _KINDS or not array.flags.aligned:
            array = arrays[i] = array.astype(np.float64)
        address = array.__array_interface__["data"][0]
        panels += [address, array.shape[1], *array.strides, _KINDS[array.dtype]]
    return np.array(panels, dtype=np.int64), np.array(shift, dtype=np.float64)


@exact
def new_tile(rows: int, length: int) -> Any:
    """Zeros whose rows start on cache lines, and on different sets of the cache."""
    space = np.zeros(rows * (length + 8) + 8)
    skip = (-np.int64(space.ctypes.data) & 63) >> 3
    return space[skip : skip + rows * (length + 8)].reshape(rows, length + 8)


@exact
def load(table: Any, start: int, count: int, tile: Any) -> None:
    """Put `count` rows of panels − shift into the tile as its columns, from its row 1 down."""
    panels, shift = table
    j = 0
    for p in range(0, len(panels), FIELDS):
        width, down, across, kind = panels[p + 1], panels[p + 2], panels[p + 3], panels[p + 4]
        corner = panels[p] + start * down
        blocked = blocked_columns(width, across, kind)
        for i in range(0, count & -4 if blocked else 0, 4):
            for column in range(0, blocked, 4):
                at, row = corner + i * down + column * across, j + column
                a, b, c, d = transposed(
                    four_at(at, kind),
                    four_at(at + down, kind),
                    four_at(at + 2 * down, kind),
                    four_at(at + 3 * down, kind),
                )
                write(tile, row + 1, i, subtract(a, splat(shift[np.uint64(row)])))
                write(tile, row + 2, i, subtract(b, splat(shift[np.uint64(row + 1)])))
                write(tile, row + 3, i, subtract(c, splat(shift[np.uint64(row + 2)])))
                write(tile, row + 4, i, subtract(d, splat(shift[np.uint64(row + 3)])))
        for column in range(width):
            done = count & -4 if column < blocked else 0
            address = corner + column * across
            load_column(address, down, kind, shift[j], done, count, tile, j + 1)
            j += 1


@inlined
def load_column(
    address: int, down: int, kind: int, centre: float, start: int, end: int, tile: Any, row: int
) -> None:
    if kind == _SINGLE:
        for i in range(start, end):
            tile[row, np.uint64(i)] = single_at(address, i * (down >> 2)) - centre
    elif kind == _INTEGER:
        for i in range(end):
            tile[row, i] = integer_at(address, i * (down >> 3)) - centre
    elif down == 8 and not start:
        for i in range(end):
            tile[row, i] = float_at(address, i) - centre
    else:
        for i in range(start, end):
            tile[row, np.uint64(i)] = float_at(address, i * (down >> 3)) - centre


@inlined
def blocked_columns(width: int, across: int, kind: int) -> int:
    """How many columns can be read four at a time."""
    are_adjacent = (kind == _FLOAT and across == 8) or (kind == _SINGLE and across == 4)
    return width & -4 if are_adjacent else 0


@inlined
def four_at(address: int, kind: int) -> Any:
    return fetch_singles(address) if kind == _SINGLE else fetch(address)
