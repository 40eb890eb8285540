"""Parquet files as a source. The reader plugin loads a range of their rows at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from purereg.algebra import Backend
from purereg.data.chunk import Chunk, Part, Request, Source
from purereg.data.columns import Column
from purereg.data.frames import PandasRoles, TableHeader
from purereg.data.memory import RowSource
from purereg.data.series import named_series
from purereg.data.values import as_column
from purereg.forks import where_polars_runs
from purereg.plugins import get_reader


class ParquetFile(RowSource):
    in_memory = False
    header: TableHeader

    def __init__(self, name: str, path: str) -> None:
        self.place, self._table = f"{name}, ", where_polars_runs(_opened, path)
        self._roles = PandasRoles.of(self._table.pandas_metadata)
        self.header = TableHeader(self._table.names, name, self._roles.indexes)
        self.size = self._table.size
        self.orders: dict[str, list[str]] = {}  # of each used column of categories

    def select(self, names: Sequence[str]) -> None:
        super().select(names)
        self.orders = where_polars_runs(self._declared_orders, names)

    def rows(self, picked: slice) -> RowSource:
        part: ParquetFile = self._copy()
        return part

    def read(self, request: Request, backend: Backend) -> Chunk:
        return where_polars_runs(self._read, request)

    def _read(self, request: Request) -> Chunk:
        columns = self._columns([*request.kinds, *request.verbatim], self.size)
        for name in columns.keys() & self.orders.keys():
            columns[name].levels = self.orders[name]
        return self.chunk_of(columns.__getitem__, request)

    def _declared_orders(self, names: Sequence[str]) -> dict[str, list[str]]:
        orders = {}
        for name, column in self._columns(names, 0).items():
            from_pandas = column.name in self._roles.categorical
            if column.levels is not None:
                orders[name] = column.order() or self._table.levels(column.name, from_pandas)
            elif from_pandas:  # Parquet keeps a dictionary only of text
                orders[name] = []
        return orders

    def _columns(self, names: Sequence[str], count: int) -> dict[str, Column]:
        stored = self.header.stored
        keys = {name: self._table.names[stored[self.header.position(name)]] for name in names}
        rows = self._table.rows(list(dict.fromkeys(keys.values())), self.first, self.first + count)
        series = dict(named_series(rows) or ())
        return {name: as_column(key, series[key]) for name, key in keys.items()}


class ParquetFiles(Source):
    def __init__(self, files: list[ParquetFile]) -> None:
        self._files, self.header = files, files[0].header

    def select(self, names: Sequence[str]) -> None:
        for file in self._files:
            file.select(names)
        # An order that differs between the files would depend on how the rows were dealt to them.
        filled = [file for file in self._files if file.size]
        for name in {name for file in filled for name in file.orders}:
            if len({tuple(file.orders.get(name, ())) for file in filled}) > 1:
                for file in filled:
                    file.orders[name] = []

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        for file in self._files:
            yield from file.head(request, backend)

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        parts = [part for file in self._files for part in file.parts(backend, jobs)]
        self.large = any(file.large for file in self._files)
        return parts


def _opened(path: str) -> Any:
    return get_reader("Parquet").open_parquet(path)
