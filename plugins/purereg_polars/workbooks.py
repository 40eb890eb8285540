"""A workbook's sheets as CSV. fastexcel gives a sheet's cells in one type at a time."""

import io
from typing import Any

import polars as pl

from purereg.backend_kit import require
from purereg_polars.tables import reading

# A workbook stores days since 1900 or 1904, and fastexcel spells them as a date, whatever they are.
_MOMENT = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
_DAY_ZERO = "^1899-12-31 "  # of a time of day
# Asking whether a column holds durations reads the sheet again. None starts at fifty years.
_LONGEST_DURATION = "1950"
_MILLISECONDS_A_DAY = 86_400_000


class Workbook:
    def __init__(self, path: str) -> None:
        fastexcel = require("fastexcel", "polars", "Reading a workbook")
        with reading(path):
            self._path, self._book = path, fastexcel.read_excel(path)
        self.names: list[str] = self._book.sheet_names
        self._last: tuple[str, Any] | None = None

    def shows_cells(self, sheet: str) -> bool:
        with reading(self._path):
            texts = self._texts(sheet)
            return bool(texts.visible == "visible" and texts.width)

    def as_csv(self, sheet: str) -> tuple[bytes, bool]:
        with reading(self._path):
            if not self._texts(sheet).width:
                return b"", False
            texts = pl.DataFrame(self._texts(sheet))
            numbers = pl.DataFrame(self._load(sheet, dtypes="float"))
            columns = [_spelled(text, number) for text, number in zip(texts, numbers)]
            timed = [j for j, text in enumerate(texts) if self._holds_durations(sheet, j, text)]
            spans = pl.DataFrame(self._load(sheet, dtypes="duration")) if timed else texts
            for j in timed:
                columns[j] = _days(spans.to_series(j)).fill_null(columns[j])
            lines = io.BytesIO()
            pl.DataFrame(columns).write_csv(lines, include_header=False)
        return lines.getvalue(), bool(timed)

    def _texts(self, sheet: str) -> Any:
        if self._last is None or self._last[0] != sheet:
            self._last = sheet, self._load(sheet, dtypes="string")
        return self._last[1]

    def _load(self, sheet: str, skip_rows: int = 0, **options: Any) -> Any:
        return self._book.load_sheet(sheet, header_row=None, skip_rows=skip_rows, **options)

    def _holds_durations(self, sheet: str, position: int, text: pl.Series) -> bool:
        """Only the type that fastexcel finds for a cell by itself tells a duration from a date."""
        rows = (text.str.contains(_MOMENT) & (text < _LONGEST_DURATION)).arg_true()
        if rows.is_empty():
            return False
        cell = self._load(sheet, rows[0], n_rows=1, schema_sample_rows=1)
        return bool(cell.selected_columns[position].dtype == "duration")


def _spelled(text: pl.Series, number: pl.Series) -> pl.Series:
    """Each cell as a CSV file would have it."""
    # As text, a number comes rounded. A text such as 007 equals its number, and so stays.
    is_rounded = text.cast(pl.Float64, strict=False) != number
    is_boolean = text.is_in(["true", "false"]) & number.is_not_null()
    spelled = (
        pl.when(is_rounded)
        .then(number.cast(pl.String))
        .when(is_boolean)
        .then(text.str.to_titlecase())
        .when(text.str.contains(_DAY_ZERO))
        .then(text.str.replace(_DAY_ZERO, ""))
        .when(text.str.contains(_MOMENT))
        .then(text.str.strip_suffix(" 00:00:00"))
        .otherwise(text)
    )
    return pl.select(spelled.alias(text.name)).to_series()


def _days(spans: pl.Series) -> pl.Series:
    return (spans.dt.total_milliseconds() / _MILLISECONDS_A_DAY).cast(pl.String)
