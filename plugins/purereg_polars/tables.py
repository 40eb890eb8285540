"""Parquet files, a range of rows at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from purereg.backend_kit import PureregError, require


class ParquetTable:
    def __init__(self, path: str) -> None:
        self._path = path
        with reading(path), open(path, "rb") as file:
            self.names = self._scan().collect_schema().names()
            self.size = int(self._scan().select(pl.len()).collect().item())
            self.pandas_metadata = pl.read_parquet_metadata(file).get("pandas")

    def rows(self, names: list[str], start: int, end: int) -> pl.DataFrame:
        with reading(self._path):
            columns = pl.nth([self.names.index(name) for name in names] or [0])
            return self._scan().select(columns).slice(start, end - start).collect()

    def levels(self, name: str, from_pandas: bool) -> list[str]:
        """The order is that of each row group's dictionary, which polars does not show."""
        parquet = require("pyarrow.parquet", "polars", "Reading categories from Parquet")
        with reading(self._path), parquet.ParquetFile(self._path) as file:
            dtype = file.schema_arrow.field(name).type
            if not hasattr(dtype, "ordered") or not (dtype.ordered or from_pandas):
                return []
            orders = set()
            for group in range(file.num_row_groups):
                first_row = next(file.iter_batches(1, [group], [name], use_threads=False), None)
                if first_row is not None:
                    orders.add(tuple(first_row.column(0).dictionary.to_pylist()))
        return list(orders.pop()) if len(orders) == 1 else []

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False)


@contextmanager
def reading(path: str) -> Iterator[None]:
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:  # each library has its own classes
        reason = str(error).partition("\n")[0]
        raise PureregError(f"Cannot read {os.path.basename(path)}: {reason}") from None
