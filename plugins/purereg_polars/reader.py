"""Blocks of text through polars. Whatever is not plainly regular is left to the standard reader."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from purereg.backend_kit import Categories, Matrix, RawColumn
from purereg_polars.regularity import regular_rows
from purereg_polars.tables import ParquetTable
from purereg_polars.workbooks import Workbook


class PolarsReader:
    def read_block(
        self, data: bytes, delimiter: str, decimal: str, width: int, markers: frozenset[str],
        numbers: Sequence[int], texts: Sequence[int], verbatim: Sequence[int],
    ) -> tuple[int, list[RawColumn]] | None:  # fmt: skip
        if delimiter[0] == " " or not delimiter.isascii() or width < 2:
            return None
        as_text = {*texts, *verbatim}
        numeric = [position for position in numbers if position not in as_text]
        fields = regular_rows(data, delimiter, width)
        if fields is None or (decimal == "," and delimiter == ","):
            return None
        size, used = fields[0], sorted({*numbers, *as_text})
        if not used:
            return size, []
        # polars takes a point as the decimal mark even where it may be something else.
        floats = () if decimal in (",", "either;") and b"." in data else set(numeric)
        schema = {f"c{j}": pl.Float64 if j in floats else pl.String for j in range(fields[1])}
        try:
            frame = self._read(data, delimiter, decimal, schema, used)
        except pl.exceptions.PolarsError:
            try:  # perhaps for markers of missing values, which only text can hold
                frame = self._read(data, delimiter, decimal, dict.fromkeys(schema, pl.String), used)
            except pl.exceptions.PolarsError:
                return None
        if len(frame) != size:
            return None
        columns: list[RawColumn] = []
        for position in numbers:
            values = _numbers(frame[f"c{position}"], decimal, markers)
            if values is None:
                return None
            columns.append(Matrix(values.to_numpy()))
        columns += [_categories(frame[f"c{position}"]) for position in texts]
        return size, columns + [_texts(frame[f"c{position}"]).to_list() for position in verbatim]

    def _read(
        self, data: bytes, delimiter: str, decimal: str, schema: Any, used: list[int]
    ) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=delimiter,
            quote_char='"' if b'"' in data else None,  # which spares it looking for them
            schema=schema,
            columns=used,
            decimal_comma=decimal == ",",
        )

    def write_block(self, columns: Sequence[Matrix | list[str]]) -> bytes:
        frame = pl.DataFrame({
            f"c{j}": pl.Series(np.asarray(column)[:, 0], nan_to_null=True)
            if isinstance(column, Matrix)
            else pl.Series(column, dtype=pl.String)
            for j, column in enumerate(columns)
        })  # fmt: skip
        lines, empty = io.BytesIO(), '""' if len(columns) == 1 else ""
        frame.write_csv(lines, include_header=False, quote_style="never", null_value=empty)
        return lines.getvalue()

    def open_parquet(self, path: str) -> ParquetTable:
        return ParquetTable(path)

    def open_workbook(self, path: str) -> Workbook:
        return Workbook(path)


def _numbers(column: pl.Series, decimal: str, markers: frozenset[str]) -> pl.Series | None:
    if column.dtype == pl.Float64:
        return column
    texts = column.str.strip_chars(" ")
    missing = texts.is_null() | texts.is_in(list(markers))
    if decimal in (",", "either;") and (texts.str.contains(".", literal=True) & ~missing).any():
        return None
    if decimal == ",":
        texts = texts.str.replace(",", ".", literal=True)
    values = texts.cast(pl.Float64, strict=False)
    return None if (values.is_null() & ~missing).any() else values


def _texts(column: pl.Series) -> pl.Series:
    return column.fill_null("")


def _categories(column: pl.Series) -> Categories:
    texts = _texts(column)
    labels = texts.unique(maintain_order=True)
    codes = texts.cast(pl.Enum(labels)).to_physical()
    return Categories(Matrix(codes.to_numpy()), labels.to_list())
