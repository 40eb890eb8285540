"""Results for each row, in the kind of container that the rows came in."""

import sys
from collections.abc import Sequence
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.vectors import vector_like
from purereg.data.library_arrays import is_library_array


class Classes(list[Any]):
    """A class or None for each row. Its type is that of the possible classes, whatever the rows."""

    def __init__(self, codes: Matrix, possible: Sequence[Any]) -> None:
        super().__init__(map(dict(enumerate(possible)).get, codes.column()))
        self.possible = list(possible)


Result = Matrix | list[Any]


def array_like(like: Any, column: Result) -> Any:
    """An array of the input's library. Classes, which may be text, come as NumPy's or as a list."""
    if not is_library_array(like):
        return as_array(column)
    return vector_like(like, column) if isinstance(column, Matrix) else list(column)


def as_array(column: Result) -> Any:
    import numpy

    if isinstance(column, Matrix):
        return numpy.asarray(column)[:, 0]
    if not isinstance(column, Classes):
        return numpy.array(column)
    return numpy.array(column, object if None in column else numpy.array(column.possible).dtype)


def as_series(narwhals: Any, library: Any, name: str, column: Result) -> Any:
    """A narwhals series of the library."""
    if isinstance(column, Matrix):
        return narwhals.new_series(name, _floats(column), narwhals.Float64, backend=library)
    if not isinstance(column, Classes):
        return narwhals.new_series(name, column, backend=library)
    dtype = narwhals.new_series(name, column.possible, backend=library).dtype
    if library.is_pandas_like() and None in column:  # its integers and booleans hold no None
        series = library.to_native_namespace().Series(column, name=name, dtype=object)
        return narwhals.from_native(series, series_only=True)
    return narwhals.new_series(name, list(column), dtype, backend=library)


def _floats(column: Matrix) -> Any:
    return as_array(column) if "numpy" in sys.modules else column.column()
