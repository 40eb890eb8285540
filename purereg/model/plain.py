"""Numbers, labels and matrices as the plain values of a model file, and back, with checks."""

import math
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.precision import FEW_CLUSTERS

Content = dict[str, Any]


def double_content(double: Double) -> Content:
    low = trimmed(double.low) if double.precise and double.low is not None else None
    return {"high": trimmed(double.high), "low": low, "precise": double.precise}


def read_double(saved: Content, height: int, width: int | None) -> Double:
    high = read_matrix(saved["high"], height, width)
    low = None if saved["low"] is None else read_matrix(saved["low"], *high.shape)
    return Double(high, low, bool(saved["precise"]))


def trimmed(matrix: Matrix) -> list[list[float]]:
    """The columns without their final zeros, which are half of a triangular matrix."""
    columns = [list(column) for column in matrix.columns()]
    for column in columns:
        while column and not column[-1]:
            column.pop()
    return columns


def read_matrix(saved: list[Any], height: int, width: int | None) -> Matrix:
    """Without a `width`, it may have a column for each row, or for each of a few clusters."""
    columns = list(map(read_floats, saved))
    fits = len(columns) <= max(height, FEW_CLUSTERS) if width is None else len(columns) == width
    require(
        fits and all(len(column) <= height for column in columns), "a matrix has the wrong size"
    )
    padded = [column + [0.0] * (height - len(column)) for column in columns]
    return Matrix.from_columns(padded) if padded else Matrix.zeros(height, 0)


def read_floats(values: list[Any]) -> list[float]:
    floats = [value + 0.0 for value in values]
    require(all(map(math.isfinite, floats)), "a number is not finite")
    return floats


def read_texts(values: list[Any]) -> list[str]:
    is_text = isinstance(values, list) and all(isinstance(value, str) for value in values)
    require(is_text, "a label is not text")
    return values


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
