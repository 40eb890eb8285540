"""Tables that are cut by row ranges: the columns of a dict, of a list of dicts, or of a frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from purereg.algebra import Backend
from purereg.data.chunk import HEAD_ROWS, Chunk, Kind, Part, Request, Source
from purereg.data.columns import Column
from purereg.data.names import Header
from purereg.data.raw import as_digits
from purereg.data.values import as_column
from purereg.errors import PureregError, ShapeError, quoted

# Entries in a chunk: enough to hide the cost of a call, and few enough to stay in the cache.
PYTHON_ENTRIES, VECTORIZED_ENTRIES = 1 << 16, 1 << 21
PARALLEL_PYTHON_ENTRIES, PARALLEL_VECTORIZED_ENTRIES = 1 << 21, 1 << 20
# Every chunk lists its labels anew, which matters more than the cache where they are many.
_MOST_ROWS, _MOST_ROWS_WITH_MANY_LABELS = 1 << 17, 1 << 19
_CHUNKS_IN_PART = 32  # at most, as a part that goes to another process is copied


class RowSource(Source, Part):
    """A table that can hand out any range of its rows. Such a range is a table again."""

    in_memory = True
    size: int
    first = 0  # the number of rows before this range
    width = 1
    place = ""  # what a row's number is counted within

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "scheduler": None}  # a part travels, and the client stays

    def rows(self, picked: slice) -> RowSource:
        """A range of rows that holds no more data than it needs."""
        raise NotImplementedError

    def read(self, request: Request, backend: Backend) -> Chunk:
        raise NotImplementedError

    def select(self, names: Sequence[str]) -> None:
        self.width = len(names) or 1

    @property
    def locate(self) -> Callable[[int], str]:
        return partial(_row_place, self.place, self.first)

    def chunk_of(self, column: Callable[[str], Column], request: Request) -> Chunk:
        columns = {name: column(name).read(kind.numeric) for name, kind in request.kinds.items()}
        for name, kind in request.kinds.items():
            if request.date_format and kind in (Kind.DATE, Kind.LABEL):  # all are labels at first
                columns[name] = as_digits(columns[name])
        chunk = Chunk(self.size, columns, self.locate)
        chunk.verbatim = {name: column(name).texts() for name in request.verbatim}
        return chunk

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        if self.size:
            yield self._range(0, HEAD_ROWS).read(request, backend)
        if self.size > HEAD_ROWS:
            yield from self._range(HEAD_ROWS, self.size).chunks(request, backend)

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        step = self._chunk_rows(backend)
        for start in range(0, self.size, step):
            yield self._range(start, start + step).read(request, backend)

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        least = PARALLEL_VECTORIZED_ENTRIES if backend.vectorized else PARALLEL_PYTHON_ENTRIES
        self.large = self.size * self.width >= least
        if not self.large or jobs == 1:
            return [self]
        jobs = min(jobs, 2 * self.size * self.width // (least or 1))
        parts_per_job = math.ceil(self.size / (_CHUNKS_IN_PART * self._chunk_rows(backend) * jobs))
        step = math.ceil(self.size / (parts_per_job * jobs))
        return [self._range(start, start + step) for start in range(0, self.size, step)]

    def thinned(self, stride: int, backend: Backend) -> Source:
        thin = self.rows(slice(0, self.size, stride))
        thin.size = len(range(0, self.size, stride))
        return thin

    def _chunk_rows(self, backend: Backend) -> int:
        entries = VECTORIZED_ENTRIES if backend.vectorized else PYTHON_ENTRIES
        # Each chunk also costs width² to merge, which a wide table needs more rows to hide.
        rows = max(entries // self.width, (16 if backend.vectorized else 2) * self.width)
        return min(rows, _MOST_ROWS_WITH_MANY_LABELS if self.has_many_labels else _MOST_ROWS)

    def _range(self, start: int, end: int) -> RowSource:
        if start == 0 and end >= self.size:
            return self
        part = self.rows(slice(start, min(end, self.size)))
        part.size, part.first = min(end, self.size) - start, self.first + start
        return part

    def _copy(self) -> Any:
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        return copy


class ColumnSource(RowSource):
    def __init__(self, header: Header, columns: Sequence[Column]) -> None:
        self.header, self._columns = header, dict(enumerate(columns))
        lengths = {len(column): column.name for column in columns}
        if len(lengths) > 1:
            sizes = " and ".join(f"{quoted(name)} has {size}" for size, name in lengths.items())
            raise ShapeError(f"The columns differ in length: {sizes} values.")
        self.size = next(iter(lengths), 0)

    def select(self, names: Sequence[str]) -> None:
        super().select(names)
        self.keep(map(self.header.position, names))

    def keep(self, positions: Iterable[int]) -> None:
        self._columns = {position: self._column(position) for position in positions}

    def _column(self, position: int) -> Column:
        return self._columns[position]

    def rows(self, picked: slice) -> RowSource:
        part: ColumnSource = self._copy()
        part._columns = {j: column[picked] for j, column in self._columns.items()}
        return part

    def read(self, request: Request, backend: Backend) -> Chunk:
        return self.chunk_of(lambda name: self._columns[self.header.position(name)], request)


def dict_source(columns: Mapping[Any, Any]) -> ColumnSource:
    if all(isinstance(v, str) or not hasattr(v, "__iter__") for v in columns.values()):
        columns = {name: [value] for name, value in columns.items()}  # one row
    header = Header(list(map(str, columns)), "The data")
    return ColumnSource(header, list(map(as_column, header.names, columns.values())))


def records_source(records: Sequence[Mapping[Any, Any]]) -> ColumnSource:
    if not all(isinstance(record, Mapping) for record in records):
        raise PureregError("In a list of dicts, every row must be a dict.")
    names = {name: None for record in records for name in record}
    return dict_source({name: [record.get(name) for record in records] for name in names})


def _row_place(place: str, first: int, row: int) -> str:
    return f"{place}row {first + row + 1}"
