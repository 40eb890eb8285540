"""Data frames as a source. narwhals collects lazy ones, and builds results in their library."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from purereg.data.columns import Column
from purereg.data.memory import ColumnSource
from purereg.data.names import Header
from purereg.data.series import ArrowColumn, column_keys, is_a, series_at
from purereg.data.shaping import as_series
from purereg.data.values import as_column
from purereg.errors import PureregError
from purereg.forks import polars_is_stuck
from purereg.libraries import require

_UNNAMED_INDEX = r"__index_level_\d+__|__null_dask_index__"


class PandasRoles(NamedTuple):
    """What pandas records of its columns when it makes an Arrow table or a Parquet file."""

    indexes: Collection[str] = ()
    categorical: Collection[str] = ()

    @classmethod
    def of(cls, metadata: str | bytes | None) -> PandasRoles:
        if not metadata:
            return cls()
        import json

        try:
            record = json.loads(metadata)
            index = {name for name in record["index_columns"] if isinstance(name, str)}
            types = {c.get("field_name", c["name"]): c["pandas_type"] for c in record["columns"]}
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()  # another program's record under the same key
        return cls(index, {name for name in types if types[name] == "categorical"})


class TableHeader(Header):
    """A saved index is no column of the table: only a formula that names it finds it."""

    def __init__(self, names: Sequence[str], table: str, index: Collection[str]) -> None:
        hidden = [name in index or bool(re.fullmatch(_UNNAMED_INDEX, name)) for name in names]
        self.stored = sorted(range(len(names)), key=hidden.__getitem__)  # by position here
        super().__init__([names[j] for j in self.stored], table)
        del self.names[hidden.count(False) :]


class FrameSource(ColumnSource):
    def __init__(self, frame: Any, unordered: Collection[Any] = ()) -> None:
        """`unordered` names categories whose order holds for these rows only."""
        table, keys = frame, column_keys(frame)
        if keys is None:
            collected = _collected(frame)
            frame = collected.to_native()
            table = collected.to_arrow() if column_keys(frame) is None else frame
            keys = column_keys(table) or []
        is_arrow = is_a(frame, "pyarrow", "Table", "RecordBatch")
        roles = PandasRoles.of((frame.schema.metadata or {}).get(b"pandas") if is_arrow else None)
        self.header: TableHeader = TableHeader(list(map(str, keys)), "The frame", roles.indexes)
        self.size = len(table) if keys else 0
        self._frame, self._table, self._keys = frame, table, keys
        self._unordered, self._categorical = unordered, roles.categorical
        self._columns = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_frame": None, "_table": None}

    def _column(self, position: int) -> Column:
        """Only the columns in use are taken from the frame, which may have thousands."""
        stored = self.header.stored[position]
        key = self._keys[stored]
        column = as_column(str(key), series_at(self._table, stored, key))
        if key in self._unordered:
            column.levels = ()
        elif key in self._categorical and isinstance(column, ArrowColumn):
            column.trust_dictionary()
        return column

    def shaped(self, columns: dict[str, Any], single: bool) -> Any:
        """A series or frame of the input's own library, with its index if it has one."""
        nw, frame = _narwhals(), self._frame
        known = [name for name in ("pandas", "polars") if is_a(frame, name, "DataFrame")]
        if is_a(frame, "pyarrow", "Table", "RecordBatch"):
            known.append("pyarrow")
        library = nw.Implementation(known[0]) if known else nw.from_native(frame).implementation
        series = {name: as_series(nw, library, name, column) for name, column in columns.items()}
        shaped = next(iter(series.values())) if single else nw.from_dict(series, backend=library)
        native = shaped.to_native()
        return native.set_axis(frame.index) if library.is_pandas_like() else native


def _narwhals() -> Any:
    return require("narwhals.stable.v2", "frames", "Working with a data frame")


def _collected(native: Any) -> Any:
    if is_a(native, "polars", "LazyFrame") and polars_is_stuck():
        raise PureregError(
            "polars cannot collect a lazy frame in a process that was forked after it had run. "
            "Collect the frame before the fork, or start your processes by 'spawn'."
        )
    nw = _narwhals()
    frame = nw.from_native(native, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise PureregError(
            f"Cannot read data of type {type(native).__name__}. Pass a file name, a data "
            "frame, a dict of columns or a list of dicts."
        )
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame
