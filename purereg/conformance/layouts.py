"""The ways in which one matrix of numbers can reach a backend (SPEC.md, section 2.2)."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

from purereg.algebra import PYTHON, Backend, Matrix
from purereg.conformance.recipes import Columns

_WITHOUT_NUMPY = {"lists", "ints", "foreign", "own", "view"}
# Lies between the entries of a view, and spoils any result that reads it.
_FILLER = 1e30


def needs_numpy(layout: str) -> bool:
    return not _WITHOUT_NUMPY.issuperset(layout.split("+"))


def in_turn(backend: Backend, layout: str) -> Callable[[Columns, int], Matrix]:
    """Lays out one call's matrices. Of layouts joined by +, each matrix takes the next."""
    layouts = cycle(layout.split("+"))
    return lambda columns, height: laid_out(backend, next(layouts), columns, height)


def laid_out(backend: Backend, layout: str, columns: Columns, height: int) -> Matrix:
    if layout not in _WITHOUT_NUMPY:
        return Matrix(_array(layout, columns, height), backend)
    if layout == "view":
        padded = [[_FILLER] * (2 * height + 1) for _ in range(len(columns) + 1)]
        for spaced, column in zip(padded[1:], columns):
            spaced[1::2] = column
        return Matrix.from_columns(padded).on(backend)[1::2, 1:]
    lists = [_with_ints(column) if layout == "ints" else list(column) for column in columns]
    matrix = Matrix.wrap(lists, (height, len(lists)), PYTHON if layout == "foreign" else backend)
    return matrix.on(backend) if layout == "own" else matrix


def _with_ints(column: Any) -> list[Any]:
    return list(map(int, column)) if all(x.is_integer() for x in column) else list(column)


def _array(layout: str, columns: Columns, height: int) -> Any:
    import numpy

    by_columns = numpy.array(columns, dtype=float).reshape(len(columns), height).T
    if layout == "column-major":
        return by_columns
    if layout == "strided":
        spaced = numpy.full((2 * height + 1, 3 * len(columns) + 1), _FILLER)[1::2, 1::3]
        spaced[:] = by_columns
        return spaced
    if layout == "reversed":
        return by_columns[::-1, ::-1].copy()[::-1, ::-1]
    if layout == "unaligned":
        records = numpy.zeros(by_columns.shape, [("flag", "uint8"), ("value", "float64")])
        records["value"] = by_columns
        return records["value"]
    by_rows = numpy.ascontiguousarray(by_columns)
    if layout in ("row-major", "read-only"):
        by_rows.flags.writeable = layout == "row-major"
        return by_rows
    with numpy.errstate(all="ignore"):
        converted = by_rows.astype(">f8" if layout == "big-endian" else layout)
    return converted if numpy.array_equal(converted, by_rows, equal_nan=True) else by_rows
