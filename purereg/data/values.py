"""Lists, arrays and tensors as purereg's columns, and results as the arrays that came in."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

from purereg.algebra import Matrix
from purereg.data.chunk import Categories, RawColumn
from purereg.errors import PureregError, ShapeError, quoted


def as_matrix(values: Any) -> Matrix:
    if hasattr(values, "toarray"):
        raise PureregError("Sparse matrices are not read. Pass X.toarray().")
    if hasattr(values, "filled"):  # a masked array's hidden values are missing ones
        values = values.astype(float).filled(math.nan)
    if hasattr(values, "to_numpy") or (hasattr(values, "getA") and hasattr(values, "ndim")):
        values = values.to_numpy() if hasattr(values, "to_numpy") else values.getA()
    if hasattr(values, "dtype") and not _holds_numbers(values, "biuf"):
        values = values.tolist()
    return Matrix(values)


def raw_column(values: Any, numeric: bool) -> RawColumn:
    """Numbers stay numbers. Anything else becomes the text that a file would hold.

    Where labels are wanted, so do whole numbers too long for a float, which would merge.
    """
    if isinstance(values, Matrix):
        return values
    if hasattr(values, "dtype"):
        if "bool" in str(values.dtype):
            return Matrix(values) if numeric else Categories(Matrix(values), ["False", "True"])
        if _holds_numbers(values, "iuf") and (
            numeric or "int" not in str(values.dtype) or _short(values)
        ):
            return Matrix(values)
        values = values.astype(str) if getattr(values.dtype, "kind", "") == "M" else values
        values = values.tolist()
    types = set(map(type, values))
    if types <= {float} or (numeric and types <= {float, int, bool}):
        try:
            return Matrix.from_columns([list(map(float, values))])
        except OverflowError:
            pass
    return list(map(cell_text, values))


def cell_text(value: Any) -> str:
    text = value.isoformat() if isinstance(value, date) else str(value)
    absent = value is None or text in ("NaT", "<NA>") or (text == "nan" and value != text)
    return "" if absent else text


def sliceable(name: str, values: Any) -> Any:
    if hasattr(values, "to_numpy"):
        values = values.to_numpy()
    if hasattr(values, "filled"):
        values = values.tolist()
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__iter__"):
        raise PureregError(f"Column {quoted(name)} should be a list of values, one for each row.")
    if not hasattr(values, "shape"):
        values = values if isinstance(values, list) else list(values)
        if not (values and isinstance(values[0], list | tuple)):
            return values
        values = Matrix(values)
    if tuple(values.shape[1:]) not in ((), (1,)) or not values.shape:
        raise ShapeError(f"{name} should be one column, not of shape {tuple(values.shape)}.")
    return values if len(values.shape) == 1 else values[:, 0]


def array_like(like: Any, column: Matrix | list[Any]) -> Any:
    """A NumPy array or a tensor, as the input was."""
    if hasattr(like, "new_tensor"):
        import torch

        if not isinstance(column, Matrix):
            return column
        values = column.data[0] if type(column.data) is list else column.data[:, 0]
        return torch.as_tensor(values, dtype=torch.float64, device=like.device)
    import numpy

    return numpy.asarray(column)[:, 0] if isinstance(column, Matrix) else numpy.array(column)


def _short(integers: Any) -> bool:
    return not len(integers) or -(2**53) <= int(integers.min()) <= int(integers.max()) <= 2**53


def _holds_numbers(array: Any, kinds: str) -> bool:
    kind = getattr(array.dtype, "kind", None)
    return "complex" not in str(array.dtype) if kind is None else kind in kinds  # None: a tensor
