"""Cutting typed chunks apart, putting them together, and sending them elsewhere."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories, Chunk
from purereg.design.batch import by_label

Locate = Callable[[int], str]

# Up to this many codes, a vectorized search for each beats one walk over the rows in Python.
_FEW_CODES = 32


def rows_by_code(codes: Matrix, wanted: Sequence[int]) -> Iterator[tuple[int, Matrix]]:
    """The positions of the rows of each wanted code that has any."""
    backend = codes.backend
    if backend.vectorized and len(wanted) <= _FEW_CODES:
        found = ((code, backend.nonzero(codes.apply("equal", code))) for code in wanted)
        return ((code, rows) for code, rows in found if len(rows))
    lists: dict[int, list[int]] = {code: [] for code in wanted}
    for row, code in enumerate(codes.column()):
        if code in lists:
            lists[code].append(row)
    return ((code, _column(rows, backend)) for code, rows in lists.items() if rows)


def taken(chunk: Chunk, rows: Matrix) -> Chunk:
    """Those rows, with only their own labels: a small group is not to pay for all the others'."""
    picked = chunk.take(rows)
    picked.gaps = dict(picked.gaps)
    for name, column in picked.columns.items():
        if isinstance(column, Categories):
            used, codes = rows.backend.unique(column.codes)
            labels = [column.labels[int(code)] for code in used.column()]
            picked.columns[name] = column._replace(codes=codes, labels=labels)
            if markers := picked.gaps.pop(name, frozenset()).intersection(labels):
                picked.gaps[name] = markers
    return picked


def joined(chunks: Sequence[Chunk]) -> Chunk:
    """One below the other."""
    columns = {name: _joined([c.columns[name] for c in chunks]) for name in chunks[0].columns}
    whole = Chunk(sum(chunk.size for chunk in chunks), columns, locator(chunks))
    whole.where, whole.bare_rows = chunks[0].where, sum(chunk.bare_rows for chunk in chunks)
    for chunk in chunks:
        for name, markers in chunk.gaps.items():
            whole.gaps[name] = whole.gaps.get(name, markers) | markers
    return whole


def locator(chunks: Sequence[Chunk]) -> Locate:
    """Names the place of a row, given its position among the rows of all the chunks."""
    starts = list(accumulate((chunk.size for chunk in chunks), initial=0))
    locators = [chunk.locate for chunk in chunks]

    def locate(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return locators[at](row - starts[at])

    return locate


def handed_to(backend: Backend, chunk: Chunk) -> Chunk:
    """The same storage under another backend, and free of its file, so that it can be pickled."""

    def handed(column: Matrix | Categories) -> Matrix | Categories:
        if isinstance(column, Matrix):
            return column.with_backend(backend)
        return column._replace(codes=column.codes.with_backend(backend))

    free = Chunk(chunk.size, {name: handed(c) for name, c in chunk.columns.items()}, str)
    free.gaps, free.where = chunk.gaps, chunk.where
    return free


def _joined(columns: list[Any]) -> Matrix | Categories:
    if isinstance(columns[0], Matrix):
        return Matrix.vstack(columns)
    positions: dict[str, int] = {}
    codes = [
        by_label(column, [positions.setdefault(label, len(positions)) for label in column.labels])
        for column in columns
    ]
    return Categories(Matrix.vstack(codes), list(positions), columns[0].declared)


def _column(values: list[int], backend: Backend) -> Matrix:
    return Matrix.from_columns([values]).on(backend)
