"""What a reader plugin provides."""

from collections.abc import Sequence
from typing import IO, Any, Protocol

from purereg.algebra import Matrix
from purereg.data.chunk import RawColumn


class FastReader(Protocol):
    """What a `purereg.readers` plugin gives. It may decline any block, and must if in doubt."""

    def read_block(
        self, data: bytes, delimiter: str, decimal: str, width: int, markers: frozenset[str],
        numbers: Sequence[int], texts: Sequence[int], verbatim: Sequence[int],
    ) -> tuple[int, list[RawColumn]] | None:  # fmt: skip
        """The row count and the columns at the three lists of positions, one after another."""

    def write_block(self, columns: Sequence[Matrix | list[str]]) -> bytes:
        """CSV lines of numbers, with NaN left empty, and of text that is already quoted."""

    def open_parquet(self, path: str) -> Any:
        """An object with `names`, `size`, and `rows(names, start, end)`, which gives a frame."""

    def open_workbook(self, path: str) -> IO[bytes]:
        """The first sheet as CSV."""
