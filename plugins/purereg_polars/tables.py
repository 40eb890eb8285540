"""Files that are not text: Parquet, a range of rows at a time, and workbooks."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from purereg.backend_kit import PureregError, require


class ParquetTable:
    def __init__(self, path: str) -> None:
        self._path = path
        with _reading(path):
            self.names = self._scan().collect_schema().names()
            self.size = int(self._scan().select(pl.len()).collect().item())

    def rows(self, names: list[str], start: int, end: int) -> pl.DataFrame:
        with _reading(self._path):
            columns = pl.nth([self.names.index(name) for name in names] or [0])
            return self._scan().select(columns).slice(start, end - start).collect()

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False)


def sheet_as_text(path: str) -> io.BytesIO:
    """The first sheet as CSV, so that titles, totals and odd cells are found as in any file."""
    fastexcel = require("fastexcel", "polars", "Reading a workbook")
    with _reading(path):
        workbook = fastexcel.read_excel(path)

        def cells(dtype: str) -> pl.DataFrame:
            return pl.DataFrame(workbook.load_sheet(0, header_row=None, skip_rows=0, dtypes=dtype))

        # As text, numbers come rounded, so they are read a second time as floats.
        texts, numbers, lines = cells("string"), cells("float"), io.BytesIO()
        columns = [
            pl.when(text.cast(pl.Float64, strict=False).is_not_null() & number.is_not_null())
            .then(number.cast(pl.String).str.strip_suffix(".0"))
            .otherwise(text)
            .alias(text.name)
            for text, number in zip(texts, numbers)
        ]
        pl.select(columns).write_csv(lines, include_header=False)
    lines.seek(0)
    return lines


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:  # each library has its own classes
        reason = str(error).partition("\n")[0]
        raise PureregError(f"Cannot read {os.path.basename(path)}: {reason}") from None
