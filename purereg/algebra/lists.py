"""The lists of columns that a `Matrix` may hold."""

import math
from collections.abc import Sequence
from typing import Any

from purereg.errors import PureregError, ShapeError

Columns = list[list[Any]]


def picked(data: Columns, rows: slice | list[int], columns: slice | list[int]) -> Columns:
    data = data[columns] if isinstance(columns, slice) else [data[j] for j in columns]
    if isinstance(rows, list):
        return [list(map(column.__getitem__, rows)) for column in data]
    return data if rows == slice(None) else [column[rows] for column in data]


def from_rows(values: Any) -> tuple[Columns, tuple[int, int]]:
    """The columns and the shape of a list of rows, or of a flat list, which is one column."""
    try:
        rows = list(values)
        if rows and not hasattr(rows[0], "__len__"):
            return [_floats(rows)], (len(rows), 1)
        widths = set(map(len, rows))
        if len(widths) <= 1 and not any(isinstance(row, str | dict) for row in rows[:1]):
            columns = [_floats(column) for column in zip(*rows)]
            return columns, (len(rows), len(columns))
    except (TypeError, ValueError, OverflowError) as error:
        raise PureregError(f"A matrix is made of rows of numbers: {error}.") from None
    if len(widths) == 1:
        raise PureregError(f"A matrix is made of rows of numbers, not of {type(rows[0]).__name__}.")
    odd = next(i for i, row in enumerate(rows) if len(row) != len(rows[0]))
    raise ShapeError(
        f"Rows differ in length: row 1 has {len(rows[0])} values, row {odd + 1} has "
        f"{len(rows[odd])}."
    )


def _floats(values: Sequence[Any]) -> list[float]:
    try:
        return list(map(float, values))
    except TypeError:
        return [math.nan if value is None else float(value) for value in values]
