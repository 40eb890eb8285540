"""What a reader plugin provides."""

from collections.abc import Sequence
from typing import Any, Protocol

from purereg.algebra import Matrix
from purereg.data.chunk import RawColumn


class ParquetTable(Protocol):
    names: list[str]
    size: int
    pandas_metadata: str | None

    def rows(self, names: list[str], start: int, end: int) -> Any:
        """A frame."""

    def levels(self, name: str, from_pandas: bool) -> list[str]:
        """The declared order of a column of categories. Empty if it has none."""


class Workbook(Protocol):
    names: list[str]

    def shows_cells(self, sheet: str) -> bool:
        """Whether the sheet is visible, and neither empty nor a chart."""

    def as_csv(self, sheet: str) -> tuple[bytes, bool]:
        """A line for each row, and whether it has durations, which are written as days."""


class FastReader(Protocol):
    """What a `purereg.readers` plugin gives. It may decline any block, and must if in doubt."""

    def read_block(
        self, data: bytes, delimiter: str, decimal: str, width: int, markers: frozenset[str],
        numbers: Sequence[int], texts: Sequence[int], verbatim: Sequence[int],
    ) -> tuple[int, list[RawColumn]] | None:  # fmt: skip
        """The row count and the columns at the three lists of positions, one after another."""

    def write_block(self, columns: Sequence[Matrix | list[str]]) -> bytes:
        """CSV lines of numbers, with NaN left empty, and of text that is already quoted."""

    def open_parquet(self, path: str) -> ParquetTable: ...

    def open_workbook(self, path: str) -> Workbook: ...
