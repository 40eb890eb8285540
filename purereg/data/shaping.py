"""Results for each row, in the kind of container that the rows came in."""

import math
import sys
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.vectors import vector_like
from purereg.data.library_arrays import is_library_array


class Classes(NamedTuple):
    """A class or None for each row. Its type is that of the possible classes, whatever the rows."""

    codes: Matrix  # positions among the possible ones, or NaN
    possible: list[Any]

    def column(self) -> list[Any]:
        return list(map(dict(enumerate(self.possible)).get, self.codes.column()))

    def positions(self) -> Any:
        """The codes as NumPy's integers. None without NumPy, or if a row has no class."""
        if "numpy" not in sys.modules or math.isnan(self.codes.sum()):
            return None
        return as_array(self.codes).astype(int)


Result = Matrix | Classes


def array_like(like: Any, column: Result) -> Any:
    """An array of the input's library. Classes, which may be text, come as NumPy's or as a list."""
    if not is_library_array(like):
        return as_array(column)
    return vector_like(like, column) if isinstance(column, Matrix) else column.column()


def as_array(column: Result) -> Any:
    import numpy

    if isinstance(column, Matrix):
        return numpy.asarray(column)[:, 0]
    positions = column.positions()
    if positions is None:
        return numpy.array(column.column(), object)
    return numpy.array(column.possible)[positions]


def as_series(narwhals: Any, library: Any, name: str, column: Result) -> Any:
    """A narwhals series of the library."""
    if isinstance(column, Matrix):
        return narwhals.new_series(name, _floats(column), narwhals.Float64, backend=library)
    possible = narwhals.new_series(name, column.possible, backend=library)
    if (positions := column.positions()) is not None and len(positions):
        return possible[positions]
    classes = column.column()
    if library.is_pandas_like() and None in classes:  # its integers and booleans hold no None
        series = library.to_native_namespace().Series(classes, name=name, dtype=object)
        return narwhals.from_native(series, series_only=True)
    return narwhals.new_series(name, classes, possible.dtype, backend=library)


def _floats(column: Matrix) -> Any:
    return as_array(column) if "numpy" in sys.modules else column.column()
