"""Tensors and Array API arrays, which stay on their device on the way in and on the way out."""

from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.arrays import IS_STANDARD
from purereg.algebra.tensors import is_tensor
from purereg.algebra.vectors import own_vector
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
        return ArrayColumn(self.name, own_vector(self.values)).read_values(numeric)
