"""pandas, polars and Arrow tables through narwhals, and Parquet files as such tables."""

from __future__ import annotations

import importlib.util
import math
from collections.abc import Iterator, Sequence
from typing import Any

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories, Chunk, Dates, Part, RawColumn, Request, Source
from purereg.data.memory import RowSource
from purereg.data.names import Header
from purereg.data.values import cell_text, raw_column
from purereg.errors import PureregError, quoted
from purereg.plugins import get_reader, require

_MICROSECONDS_A_DAY = 86_400e6


def narwhals() -> Any:
    return require("narwhals.stable.v2", "frames", "Reading a data frame")


class FrameSource(RowSource):
    def __init__(self, native: Any) -> None:
        nw = narwhals()
        try:
            frame = nw.from_native(native)
        except TypeError:
            raise PureregError(
                f"Cannot read data of type {type(native).__name__}. Pass a file name, a data "
                "frame, a dict of columns or a list of dicts."
            ) from None
        except nw.exceptions.DuplicateError as error:
            raise PureregError(f"The frame repeats a column name. {error}") from None
        self._frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        self._keys = list(self._frame.columns)
        self.header, self.size = Header(list(map(str, self._keys)), "The frame"), len(self._frame)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_frame": self._frame.to_native()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _frame=narwhals().from_native(state["_frame"]))

    def select(self, names: Sequence[str]) -> None:
        super().select(names)
        used = sorted(set(map(self.header.position, names)))
        if used and len(used) < len(self._keys):
            self._frame = self._frame[:, used]

    def rows(self, picked: slice) -> RowSource:
        part: FrameSource = self._copy()
        part._frame = self._frame[picked.start : picked.stop]
        if picked.step:
            part._frame = part._frame.gather_every(picked.step)
        return part

    def read(self, request: Request, backend: Backend) -> Chunk:
        def series(name: str) -> Any:
            return self._frame.get_column(self._keys[self.header.position(name)])

        return frame_chunk(series, self.size, request, backend, self.locate)

    def shaped(self, columns: dict[str, Any], single: bool) -> Any:
        """A series or frame of the input's own library, with its index if it has one."""
        nw = narwhals()
        library, index = nw.get_native_namespace(self._frame), nw.maybe_get_index(self._frame)
        series = {
            name: nw.new_series(name, _values(column), backend=library)
            for name, column in columns.items()
        }
        shaped = next(iter(series.values())) if single else nw.from_dict(series, backend=library)
        native = shaped.to_native()
        return native if index is None else native.set_axis(index)


class ParquetFile(RowSource):
    """The reader plugin loads a range of its rows at a time."""

    in_memory = False

    def __init__(self, name: str, path: str) -> None:
        self.place, self._table = f"{name}, ", get_reader("Parquet").open_parquet(path)
        self.header, self.size = Header(self._table.names, name), self._table.size

    def rows(self, picked: slice) -> RowSource:
        part: ParquetFile = self._copy()
        return part

    def read(self, request: Request, backend: Backend) -> Chunk:
        keys = {
            n: self.header.names[self.header.position(n)]
            for n in (*request.kinds, *request.verbatim)
        }
        rows = self._table.rows(
            list(dict.fromkeys(keys.values())), self.first, self.first + self.size
        )
        frame = narwhals().from_native(rows)
        return frame_chunk(
            lambda n: frame.get_column(keys[n]), self.size, request, backend, self.locate
        )


class ParquetFiles(Source):
    def __init__(self, files: list[ParquetFile]) -> None:
        self._files, self.header = files, files[0].header

    def select(self, names: Sequence[str]) -> None:
        for file in self._files:
            for name in names:
                file.header.position(name)
            file.select(names)

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        for file in self._files:
            yield from file.head(request, backend)

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        parts = [part for file in self._files for part in file.parts(backend, jobs)]
        self.large = any(file.large for file in self._files)
        return parts


def frame_chunk(series: Any, size: int, request: Request, backend: Backend, locate: Any) -> Chunk:
    columns = {
        name: _raw(name, series(name), kind.numeric, backend.vectorized)
        for name, kind in request.kinds.items()
    }
    chunk = Chunk(size, columns, locate)
    chunk.verbatim = {n: list(map(cell_text, series(n).to_list())) for n in request.verbatim}
    return chunk


def _raw(name: str, series: Any, numeric: bool, vectorized: bool) -> RawColumn:
    nw, dtype = narwhals(), series.dtype
    if dtype.is_numeric() and dtype != nw.Decimal:
        if dtype.is_integer() and not numeric and (series.cast(nw.Float64).abs() >= 2**53).any():
            return raw_column(series.to_list(), numeric)
        return _numbers(series, vectorized)
    if dtype in (nw.Date, nw.Datetime):
        return Dates(_numbers(series.dt.timestamp("us"), vectorized) / _MICROSECONDS_A_DAY)
    if dtype in (nw.Categorical, nw.Enum):
        levels = _declared_levels(series)
        return _coded(series, levels, vectorized)._replace(
            declared=True, order=list(map(cell_text, levels))
        )
    if dtype.is_nested() or dtype in (nw.Duration, nw.Time, nw.Binary):
        raise PureregError(
            f"Column {quoted(name)} has the type {dtype}, which is neither numbers, dates nor "
            "categories. Convert it, or leave it out of the formula."
        )
    if vectorized and dtype in (nw.String, nw.Boolean):
        if series.implementation.is_pandas_like():  # whose lookups of text go through Python
            series = series.cast(nw.Categorical)
        values = series.unique().drop_nulls().to_list()
        if set(map(type, values)) <= {str, bool}:
            return _coded(series, values, vectorized)
    return raw_column(series.to_list(), False)


def _declared_levels(series: Any) -> list[Any]:
    if series.dtype == narwhals().Enum:
        return list(series.dtype.categories)
    if series.implementation.is_polars():  # its Categorical has no order, as its Enum has
        return sorted(series.unique().drop_nulls().to_list())
    return list(series.cat.get_categories().to_list())


def _coded(series: Any, values: list[Any], vectorized: bool) -> Categories:
    labels = [*map(cell_text, values), ""]
    if not vectorized or not values:
        codes = {value: code for code, value in enumerate(values)}
        found = [codes.get(value, len(values)) for value in series.to_list()]
        return Categories(Matrix.from_columns([found]), labels)
    nw = narwhals()
    if series.implementation.is_pyarrow() and series.dtype == nw.Categorical:
        series, values = series.cast(nw.String), list(map(str, values))
    codes = series.replace_strict(values, range(len(values)), return_dtype=nw.Float64)
    return Categories(_numbers(codes.fill_null(len(values)), vectorized), labels)


def _numbers(series: Any, vectorized: bool) -> Matrix:
    series = series if series.dtype == narwhals().Float64 else series.cast(narwhals().Float64)
    if vectorized and importlib.util.find_spec("numpy"):
        return Matrix(series.to_numpy().astype(float, copy=False))
    return Matrix.from_columns([[v if type(v) is float else math.nan for v in series.to_list()]])


def _values(column: Matrix | list[Any]) -> Any:
    if not isinstance(column, Matrix):
        return column
    return column.column() if type(column.data) is list else column.__array__()[:, 0]
