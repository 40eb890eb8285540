"""Rows of results as CSV in which text stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.data.cells import is_number
from purereg.data.chunk import Chunk
from purereg.errors import printable
from purereg.plugins import get_reader

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
# Fewer rows than this do not repay loading the fast writer.
_FAST_ROWS = 20_000


class CsvRows(NamedTuple):
    """Turns a chunk's kept columns and results into lines."""

    labels: Mapping[str, Sequence[str]]  # for the results that are positions in a list
    for_terminal: bool

    def line(self, texts: Sequence[str]) -> bytes:
        return (",".join(self._cells(list(texts))) + "\n").encode(errors="replace")

    def __call__(self, chunk: Chunk, results: dict[str, Matrix]) -> bytes:
        columns: list[Matrix | list[str]] = [
            self._cells(texts) for texts in chunk.verbatim.values()
        ]
        for name, values in results.items():
            if name in self.labels:
                labels = dict(enumerate(self._cells(list(self.labels[name]))))
                columns.append([labels.get(value, "") for value in values.column()])
            else:
                columns.append(values)
        vectorized = not all(values.in_lists for values in results.values())
        writer = get_reader() if vectorized and chunk.size >= _FAST_ROWS else None
        if writer:
            lines: bytes = writer.write_block(columns)
            return lines
        # Readers skip a blank line, which would shift every later row.
        empty = '""' if len(columns) == 1 else ""
        texts = [_spelled(c, empty) if isinstance(c, Matrix) else c for c in columns]
        rows = texts[0] if len(texts) == 1 else map(",".join, zip(*texts))
        return ("\n".join(rows) + "\n").encode(errors="replace")

    def _cells(self, texts: list[str]) -> list[str]:
        if _are_plain(texts):
            return texts
        cells = {text: self._cell(text) for text in set(texts)}
        return list(map(cells.__getitem__, texts))

    def _cell(self, text: str) -> str:
        start = text.lstrip(" \n")
        if start.startswith(_FORMULA_START) and not is_number(start.strip().replace(",", ".")):
            text = "'" + text  # a spreadsheet would run it
        if self.for_terminal:
            text = printable(text)
        return '"' + text.replace('"', '""') + '"' if re.search('[,"\r\n]', text) else text


def _spelled(numbers: Matrix, for_nan: str) -> list[str]:
    return [repr(x) if x == x else for_nan for x in numbers.column()]


def _are_plain(texts: list[str]) -> bool:
    """Whether no cell needs quoting or guarding. One search of them all is quicker than many."""
    joined = "".join(texts)
    return joined.isprintable() and not re.search(r'[,"=+@\-]', joined)


def csv_text(columns: Mapping[str, Sequence[Any]]) -> str:
    """A small table of texts, numbers and None, with its header."""
    writer = CsvRows({}, for_terminal=False)
    rows = ([("" if x is None else str(x)) for x in row] for row in zip(*columns.values()))
    return b"".join(map(writer.line, [list(columns), *rows])).decode()
