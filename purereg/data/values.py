"""Whatever holds a user's values, as one column or as a matrix of numbers."""

import sys
from collections.abc import Mapping
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.tensors import guard_torch_after_fork
from purereg.data.columns import ArrayColumn, Column, MatrixColumn, unmasked
from purereg.data.library_arrays import LibraryColumn, is_library_array
from purereg.data.raw import as_days, is_missing, kind_of
from purereg.data.series import is_a, named_series, series_column
from purereg.errors import PureregError, ShapeError, quoted

# The types of tensors that every operation and NumPy take.
_COMMON_TENSORS = ("bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64")


def as_column(name: str, values: Any) -> Column:
    if is_a(values, "numpy", "ndarray"):
        values = _plain(values)
    elif type(values) is not list:
        column = series_column(name, values)
        if column is not None:
            return column
        if (series := named_series(values)) and len(series) == 1:
            return as_column(name, series[0][1])
        values = _plain(values)
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__iter__"):
        raise PureregError(f"Column {quoted(name)} should be a list of values, one for each row.")
    if not hasattr(values, "shape"):
        values = values if isinstance(values, list) else list(values)
        if not (values and isinstance(values[0], list | tuple)):
            return Column(name, values)
        values = Matrix(values)
    if tuple(values.shape[1:]) not in ((), (1,)) or not values.shape:
        raise ShapeError(f"{name} should be one column, not of shape {tuple(values.shape)}.")
    if isinstance(values, Matrix):
        return MatrixColumn(name, values)
    if is_library_array(values):
        return LibraryColumn(name, values)
    return ArrayColumn(name, values if len(values.shape) == 1 else values[:, 0])


def as_matrix(values: Any) -> Matrix:
    if not is_a(values, "numpy", "ndarray"):
        if (series := named_series(values)) is not None:
            return _frame_matrix(values, series)
        if (column := series_column("X", values)) is not None:
            return _numbers(column)
    values = _plain(values)
    kind = kind_of(values) if hasattr(values, "dtype") else "f"
    if kind not in "biuf":
        values = as_days(values) if kind in "Mm" else values.tolist()
    try:
        return Matrix(values)
    except PureregError:
        if "pandas" not in sys.modules or not isinstance(values, list | tuple):
            raise
    return Matrix(_with_none(values))  # pandas' NA is no float


def _plain(values: Any) -> Any:
    """Without masks, matrix classes and rare types. A frame has its columns as attributes."""
    holder = type(values)
    if hasattr(holder, "toarray"):
        raise PureregError(
            "Only X may be sparse, and only as a SciPy matrix. Pass the result of toarray()."
        )
    if is_a(values, "numpy", "ndarray"):
        is_masked = hasattr(holder, "filled")
        return sys.modules["numpy"].asarray(unmasked(values) if is_masked else values)
    if is_a(values, "torch", "Tensor"):
        return _plain_tensor(values)
    return values.to_numpy() if hasattr(holder, "to_numpy") else values


def _plain_tensor(tensor: Any) -> Any:
    guard_torch_after_fork()
    if tensor.layout != sys.modules["torch"].strided:
        raise PureregError("Sparse tensors are not read. Pass X.to_dense().")
    if tensor.is_meta or tensor.is_nested:
        raise PureregError("This tensor holds no table of values. Pass an ordinary dense one.")
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.detach()
    is_common = str(tensor.dtype).removeprefix("torch.") in _COMMON_TENSORS
    return tensor if is_common or tensor.is_complex() else tensor.double()


def _frame_matrix(frame: Any, series: list[tuple[Any, Any]]) -> Matrix:
    columns = [as_column(str(name), values) for name, values in series]
    if all(type(column) is ArrayColumn and kind_of(column.values) in "iuf" for column in columns):
        return Matrix(frame.to_numpy()) if columns else Matrix.zeros(len(frame), 0)
    numbers = list(map(_numbers, columns))
    if "numpy" not in sys.modules:
        return Matrix.from_columns([column.column() for column in numbers])
    import numpy

    return Matrix(numpy.array([numpy.asarray(column)[:, 0] for column in numbers], float).T)


def _numbers(column: Column) -> Matrix:
    raw = column.read(True)
    if isinstance(raw, Matrix):
        return raw
    try:
        return Matrix([text or None for text in column.texts()])
    except PureregError:
        raise PureregError(
            f"Column {quoted(column.name)} does not hold numbers, as those of a matrix must. "
            "For categories and dates, pass the frame and a formula to purereg.fit."
        ) from None


def _with_none(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return list(map(_with_none, values))
    return None if is_missing(values) else values
