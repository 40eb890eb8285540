"""One column of a table in memory. Frames, dicts and Parquet files are all read through these."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from purereg.algebra import Matrix
from purereg.data.chunk import HEAD_ROWS, Categories, RawColumn
from purereg.data.raw import are_exact, cell_text, read_array, read_list, read_times


class Column:
    """A list of values."""

    def __init__(self, name: str, values: Any) -> None:
        self.name, self.values = name, values
        # None unless the column's type says that it holds categories. Empty if in no order.
        self.levels: Sequence[Any] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, picked: slice) -> Column:
        part = object.__new__(type(self))
        vars(part).update(vars(self), values=self.values[picked])
        return part

    def read(self, numeric: bool) -> RawColumn:
        """`numeric` says that numbers are wanted, and not labels."""
        if self.levels is None:
            return self.read_values(numeric)
        return self.coded()._replace(declared=True, order=self.order())

    def order(self) -> list[str]:
        return [] if self.levels is None else list(map(cell_text, self.levels))

    def texts(self) -> list[str]:
        return list(map(cell_text, self.cells()))

    def cells(self) -> Sequence[Any]:
        """As Python's own values."""
        cells: Sequence[Any] = self.values
        return cells

    def read_values(self, numeric: bool) -> RawColumn:
        return read_list(self.name, self.cells(), numeric)

    def coded(self) -> Categories:
        positions: dict[str, int] = {}
        codes = [positions.setdefault(text, len(positions)) for text in self.texts()]
        return Categories(Matrix.from_columns([codes]), list(positions))


class MatrixColumn(Column):
    def cells(self) -> Sequence[Any]:
        return list(self.values.column())

    def read_values(self, numeric: bool) -> RawColumn:
        column: Matrix = self.values
        return column


class ArrayColumn(Column):
    """A NumPy array or a tensor."""

    def cells(self) -> Sequence[Any]:
        kind = getattr(self.values.dtype, "kind", None)
        # Times finer than Python's would come as bare integers.
        values = self.values.astype(f"{kind}8[us]") if kind in ("M", "m") else self.values
        return list(values.tolist())

    def read_values(self, numeric: bool) -> RawColumn:
        raw = read_array(self.values, numeric)
        return super().read_values(numeric) if raw is None else raw


class Holds(Enum):
    FLOATS = auto()
    INTEGERS = auto()
    BOOLEANS = auto()
    TIMES = auto()  # dates or durations
    LABELS = auto()  # text or categories
    OBJECTS = auto()


class TypedColumn(Column):
    """A column of a data frame library, which is read through NumPy where that is loaded."""

    def holds(self) -> Holds:
        raise NotImplementedError

    def floats(self) -> Any:
        """Numbers or booleans as an array, with NaN where they are missing."""
        raise NotImplementedError

    def times(self) -> Any:
        """An array of datetime64 in UTC, or of timedelta64."""
        raise NotImplementedError

    def labelled(self) -> Categories:
        raise NotImplementedError

    def has_arrays(self) -> bool:
        return "numpy" in sys.modules

    def read_values(self, numeric: bool) -> RawColumn:
        holds = self.holds() if self.has_arrays() else Holds.OBJECTS
        if holds is Holds.TIMES:
            return read_times(self.times())
        if holds is Holds.LABELS and len(self) > HEAD_ROWS:  # fewer do not repay the library's call
            return self.labelled()
        if holds in (Holds.LABELS, Holds.OBJECTS):
            return super().read_values(numeric)
        floats = self.floats()
        if numeric or holds is Holds.FLOATS:
            return Matrix(floats)
        if holds is Holds.BOOLEANS:
            codes = sys.modules["numpy"].nan_to_num(floats, nan=2)
            return Categories(Matrix(codes), ["False", "True", ""])
        return Matrix(floats) if are_exact(floats) else self.texts()

    def coded(self) -> Categories:
        quick = self.has_arrays() and self.holds() is Holds.LABELS
        return self.labelled() if quick else super().coded()


def unmasked(array: Any) -> Any:
    """A masked array's hidden values are missing ones."""
    import numpy

    if array.dtype.kind not in "fMm":
        return numpy.where(array.mask, None, array.data.astype(object))
    missing = numpy.array("nan" if array.dtype.kind == "f" else "NaT", array.dtype)
    return numpy.where(array.mask, missing, array.data)
