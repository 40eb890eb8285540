"""The columns of pandas, Arrow and polars. A library is imported only if its objects are here."""

import math
import sys
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from purereg.algebra import Matrix
from purereg.data.chunk import Categories
from purereg.data.columns import ArrayColumn, Column, Holds, TypedColumn
from purereg.data.raw import cell_text
from purereg.forks import polars_is_stuck


def is_a(value: Any, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, attrgetter(*classes)(module))


def series_column(name: str, values: Any) -> Column | None:
    """None if the values belong to none of the three libraries."""
    if is_a(values, "polars", "Series"):
        return PolarsColumn(name, values)
    if is_a(values, "pyarrow", "Array", "ChunkedArray"):
        return ArrowColumn(name, values)
    pandas = sys.modules.get("pandas")
    values = values.array if is_a(values, "pandas", "Series", "Index") else values
    if pandas is None or not isinstance(values, pandas.api.extensions.ExtensionArray):
        return None
    if isinstance(values.dtype, pandas.ArrowDtype):
        return ArrowColumn(name, values.__arrow_array__())
    if type(values) is pandas.arrays.NumpyExtensionArray and values.dtype.kind != "O":
        return ArrayColumn(name, sys.modules["numpy"].asarray(values))
    return PandasColumn(name, values)


def column_keys(frame: Any) -> list[Any] | None:
    """The names of a frame's columns. None if it is no frame of the three libraries."""
    if is_a(frame, "pandas", "DataFrame"):
        return list(frame.columns.tolist())
    if is_a(frame, "polars", "DataFrame"):
        return list(frame.columns)
    return list(frame.schema.names) if is_a(frame, "pyarrow", "Table", "RecordBatch") else None


def series_at(frame: Any, position: int, key: Any) -> Any:
    if is_a(frame, "pandas", "DataFrame"):  # where a name is the quicker way, if it is a plain one
        is_plain = isinstance(key, str) and frame.columns.is_unique
        return frame[key] if is_plain else frame.iloc[:, position]
    is_polars = is_a(frame, "polars", "DataFrame")
    return frame.to_series(position) if is_polars else frame.column(position)


def named_series(frame: Any) -> list[tuple[Any, Any]] | None:
    """Each column of a frame with its name. None if it is no frame of the three libraries."""
    keys = column_keys(frame)
    if keys is None:
        return None
    return [(key, series_at(frame, position, key)) for position, key in enumerate(keys)]


class PandasColumn(TypedColumn):
    def __init__(self, name: str, values: Any) -> None:
        super().__init__(name, values)
        if is_a(values, "pandas", "Categorical"):
            self.levels = values.categories

    def cells(self) -> Sequence[Any]:
        return list(self.values.astype(object))

    def holds(self) -> Holds:
        from pandas.api.types import infer_dtype

        kind = self.values.dtype.kind
        if self.levels is not None or (kind == "O" and infer_dtype(self.values) == "string"):
            return Holds.LABELS
        return _PANDAS_KINDS.get(kind, Holds.OBJECTS)

    def floats(self) -> Any:
        return self.values.to_numpy(float, na_value=math.nan)

    def times(self) -> Any:
        return self.values.to_numpy(f"{self.values.dtype.kind}8[us]")

    def labelled(self) -> Categories:
        codes, found = self.values.factorize()
        distinct = found.categories[found.codes] if self.levels is not None else found
        labels = list(map(cell_text, distinct.tolist()))
        if codes.min(initial=0) < 0:
            codes[codes < 0] = len(labels)
            labels.append("")
        return Categories(Matrix(codes), labels)


_PANDAS_KINDS = {"f": Holds.FLOATS, "b": Holds.BOOLEANS, "M": Holds.TIMES, "m": Holds.TIMES}
_PANDAS_KINDS |= dict.fromkeys("iu", Holds.INTEGERS)


class ArrowColumn(TypedColumn):
    def __init__(self, name: str, values: Any) -> None:
        import pyarrow

        is_whole = isinstance(values, pyarrow.Array)
        super().__init__(name, pyarrow.chunked_array([values]) if is_whole else values)
        if pyarrow.types.is_dictionary(values.type):
            self.levels = ()
            # Otherwise a dictionary lists its values as the rows happened to bring them.
            if values.type.ordered:
                self.trust_dictionary()

    def trust_dictionary(self) -> None:
        """Take the dictionary's order for that of the levels, if all rows have the same one."""
        dictionaries = [p.dictionary for p in self.values.chunks if hasattr(p, "dictionary")]
        if dictionaries and all(dictionaries[0].equals(other) for other in dictionaries):
            self.levels = dictionaries[0].to_pylist()

    def cells(self) -> Sequence[Any]:
        return list(self.values.to_pylist())

    def holds(self) -> Holds:
        from pyarrow import types

        tests = {
            Holds.FLOATS: [types.is_floating],
            Holds.INTEGERS: [types.is_integer],
            Holds.BOOLEANS: [types.is_boolean],
            Holds.TIMES: [types.is_date, types.is_timestamp, types.is_duration],
            Holds.LABELS: [types.is_dictionary, types.is_string, types.is_large_string],
        }
        found = (holds for holds in tests for test in tests[holds] if test(self.values.type))
        return next(found, Holds.OBJECTS)

    def floats(self) -> Any:
        return self.values.cast("float64", safe=False).to_numpy()

    def times(self) -> Any:
        return self.values.to_numpy()

    def labelled(self) -> Categories:
        import numpy

        positions: dict[str, int] = {}
        codes = [numpy.empty(0, int)]
        for piece in self.values.chunks:  # each has a dictionary of its own
            coded = piece if hasattr(piece, "dictionary") else piece.dictionary_encode()
            labels = [*map(cell_text, coded.dictionary.to_pylist()), ""]
            places = [positions.setdefault(label, len(positions)) for label in labels]
            indices = coded.indices.cast("int64").fill_null(len(labels) - 1)
            codes.append(numpy.take(places, indices.to_numpy()))
        return Categories(Matrix(numpy.concatenate(codes)), list(positions))


class PolarsColumn(TypedColumn):
    def __init__(self, name: str, values: Any) -> None:
        import polars

        super().__init__(name, values)
        if values.dtype == polars.Enum:
            self.levels = values.dtype.categories.to_list()
        elif values.dtype == polars.Categorical:
            self.levels = ()

    def cells(self) -> Sequence[Any]:
        return list(self.values.to_list())

    def has_arrays(self) -> bool:
        return super().has_arrays() and not polars_is_stuck()  # lists need none of its threads

    def holds(self) -> Holds:
        import polars

        dtype = self.values.dtype
        if dtype.is_float() or dtype.is_integer():
            return Holds.FLOATS if dtype.is_float() else Holds.INTEGERS
        if dtype in (polars.Date, polars.Datetime, polars.Duration):
            return Holds.TIMES
        if dtype in (polars.String, polars.Categorical, polars.Enum):
            return Holds.LABELS
        return Holds.BOOLEANS if dtype == polars.Boolean else Holds.OBJECTS

    def floats(self) -> Any:
        return self.values.cast(float).to_numpy()

    def times(self) -> Any:
        return self.values.to_numpy()

    def labelled(self) -> Categories:
        import polars

        values = self.values
        if values.dtype != polars.Enum:
            labels = values.unique().drop_nulls().cast(polars.String).sort()
            values = values.cast(polars.Enum(labels))
        labels = values.dtype.categories.to_list()
        codes = values.to_physical()
        if codes.has_nulls():
            codes, labels = codes.cast(int).fill_null(len(labels)), [*labels, ""]
        return Categories(Matrix(codes.to_numpy()), labels)
