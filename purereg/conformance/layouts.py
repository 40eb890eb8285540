"""The ways in which one matrix of numbers can reach a backend (SPEC.md, section 2.2)."""

from typing import Any

from purereg.algebra import Backend, Matrix
from purereg.conformance.vectors import Columns

WITHOUT_NUMPY = ("lists", "own", "view")
# Lies between the entries of a view, and spoils any result that reads it.
_FILLER = 1e30


def laid_out(backend: Backend, layout: str, columns: Columns, height: int) -> Matrix:
    if layout == "view":
        padded = [[_FILLER] * (2 * height + 1) for _ in range(len(columns) + 1)]
        for spaced, column in zip(padded[1:], columns):
            spaced[1::2] = column
        return Matrix.from_columns(padded).on(backend)[1::2, 1:]
    if layout not in WITHOUT_NUMPY:
        return Matrix(_array(layout, columns, height), backend)
    matrix = Matrix.wrap(columns, (height, len(columns)), backend)
    return matrix.on(backend) if layout == "own" else matrix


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
    by_rows = by_columns.copy()
    if layout in ("float32", "int64"):
        with numpy.errstate(all="ignore"):
            narrowed = by_rows.astype(layout)
        return narrowed if (narrowed == by_rows).all() else by_rows
    by_rows.flags.writeable = layout != "read-only"
    return by_rows
