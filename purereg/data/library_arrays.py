"""Tensors and Array API arrays, which stay on their device on the way in and on the way out."""

import sys
from contextlib import suppress
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.arrays import IS_STANDARD, float64_enabled, on_host
from purereg.algebra.tensors import is_tensor
from purereg.data.chunk import RawColumn
from purereg.data.columns import ArrayColumn, MatrixColumn
from purereg.data.raw import kind_of


def is_library_array(values: Any) -> bool:
    return is_tensor(values) or (IS_STANDARD[type(values)] and hasattr(values, "__dlpack__"))


class LibraryColumn(MatrixColumn):
    """Held as a `Matrix`, which slices and pickles the arrays of any library."""

    def __init__(self, name: str, array: Any) -> None:
        super().__init__(name, Matrix(array))
        self._kind = kind_of(array)

    def read_values(self, numeric: bool) -> RawColumn:
        if self._kind == "f" or (numeric and self._kind in "biu"):
            return super().read_values(numeric)
        array = self.values.data
        labels = on_host(array) if IS_STANDARD[type(array)] else array
        return ArrayColumn(self.name, labels[:, 0]).read_values(numeric)


def vector_like(like: Any, column: Matrix) -> Any:
    """The column as a float64 vector of the same library as `like`, and on its device."""
    if type(column.data) is type(like):
        values = column.data[:, 0]
    else:
        values = column.column() if column.in_lists else on_host(column.data)[:, 0].copy()
    if is_tensor(like):
        torch = sys.modules["torch"]
        return torch.as_tensor(values, dtype=torch.float64, device=like.device)
    xp = like.__array_namespace__()
    with float64_enabled():
        vector = xp.asarray(values, dtype=xp.float64)
        with suppress(ValueError):  # that device has no float64, or is several devices
            vector = vector.to_device(like.device)
    return vector
