"""Tables that are cut by row ranges: dicts of columns, lists of dicts, and arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, cast

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import HEAD_ROWS, Chunk, Part, Request, Source
from purereg.data.names import Header
from purereg.data.values import array_like, as_matrix, raw_column, sliceable
from purereg.errors import PureregError, ShapeError, quoted

# Entries in a chunk: enough to hide the cost of a call, and few enough to stay in the cache.
PYTHON_ENTRIES, VECTORIZED_ENTRIES = 1 << 16, 1 << 21
PARALLEL_PYTHON_ENTRIES, PARALLEL_VECTORIZED_ENTRIES = 1 << 21, 1 << 20
_MOST_ROWS = 1 << 17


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
        pieces = -(-self.size // (32 * self._chunk_rows(backend) * jobs)) * jobs
        step = -(-self.size // pieces)
        return [self._range(start, start + step) for start in range(0, self.size, step)]

    def thinned(self, stride: int, backend: Backend) -> Source:
        thin = self.rows(slice(0, self.size, stride))
        thin.size = len(range(0, self.size, stride))
        return thin

    def _chunk_rows(self, backend: Backend) -> int:
        entries = VECTORIZED_ENTRIES if backend.vectorized else PYTHON_ENTRIES
        # Each chunk also costs width² to merge, which a wide table needs more rows to hide.
        return min(
            max(entries // self.width, (16 if backend.vectorized else 2) * self.width), _MOST_ROWS
        )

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
    """A dict of columns, each a list or anything else that slices."""

    def __init__(self, columns: Mapping[Any, Any]) -> None:
        if all(isinstance(v, str) or not hasattr(v, "__iter__") for v in columns.values()):
            columns = {name: [value] for name, value in columns.items()}  # one row
        self.header = Header([str(name) for name in columns], "The data")
        self._columns = [sliceable(str(name), values) for name, values in columns.items()]
        lengths = {len(column): name for name, column in zip(self.header.names, self._columns)}
        if len(lengths) > 1:
            sizes = " and ".join(f"{quoted(name)} has {size}" for size, name in lengths.items())
            raise ShapeError(f"The columns differ in length: {sizes} values.")
        self.size = next(iter(lengths), 0)

    @classmethod
    def of_records(cls, records: Sequence[Mapping[Any, Any]]) -> ColumnSource:
        if not all(isinstance(record, Mapping) for record in records):
            raise PureregError("In a list of dicts, every row must be a dict.")
        names = {name: None for record in records for name in record}
        return cls({name: [record.get(name) for record in records] for name in names})

    def select(self, names: Sequence[str]) -> None:
        super().select(names)
        used = set(map(self.header.position, names))
        self._columns = [c if j in used else [] for j, c in enumerate(self._columns)]

    def rows(self, picked: slice) -> RowSource:
        part: ColumnSource = self._copy()
        part._columns = [column[picked] for column in self._columns]
        return part

    def read(self, request: Request, backend: Backend) -> Chunk:
        columns = {
            name: raw_column(self._columns[self.header.position(name)], kind.numeric)
            for name, kind in request.kinds.items()
        }
        return Chunk(self.size, columns, self.locate)


class ArraySource(RowSource):
    """A matrix with the columns x1, x2, ..., and perhaps some named columns beside it."""

    def __init__(self, inputs: Any, extras: Mapping[str, Any] | None = None) -> None:
        self._like, self._inputs = inputs, as_matrix(inputs)
        self.size, width = self._inputs.shape
        self._extras = {name: sliceable(name, values) for name, values in (extras or {}).items()}
        for name, values in self._extras.items():
            if len(values) != self.size:
                raise ShapeError(f"X is {self.size}×{width}, but {name} has {len(values)} values.")
        self.header = _array_header(width, tuple(self._extras))
        self.width = width + 1
        self.input_names = self.header.names[:width]

    def select(self, names: Sequence[str]) -> None:
        pass

    def rows(self, picked: slice) -> RowSource:
        part: ArraySource = self._copy()
        part._like, part._inputs = None, self._inputs[picked, :]
        part._extras = {name: values[picked] for name, values in self._extras.items()}
        return part

    def thinned(self, stride: int, backend: Backend) -> Source:
        thin: Any = super().thinned(stride, backend)
        thin._inputs = thin._inputs.on(backend) + 0.0  # a copy: scattered rows are slow to read
        return cast(Source, thin)

    def read(self, request: Request, backend: Backend) -> Chunk:
        chunk = Chunk(self.size, {}, self.locate)
        for name in self._extras:
            if name in request.kinds:
                chunk.columns[name] = raw_column(self._extras[name], request.kinds[name].numeric)
        if self.whole:
            chunk.panel = Matrix(self._inputs, backend)
            if not backend.vectorized or type(self._inputs.data) is list:
                chunk.panel = chunk.panel.on(backend)
        else:
            for name in request.kinds:
                if name not in chunk.columns:
                    chunk.columns[name] = self._inputs[:, self.header.position(name)]
        return chunk

    def shaped(self, columns: dict[str, Any], single: bool) -> Any:
        like = self._like
        if not hasattr(like, "__dlpack__"):
            return super().shaped(columns, single)
        arrays = {name: array_like(like, column) for name, column in columns.items()}
        return next(iter(arrays.values())) if single else arrays


def _row_place(place: str, first: int, row: int) -> str:
    return f"{place}row {first + row + 1}"


@lru_cache(maxsize=16)
def _array_header(width: int, extras: tuple[str, ...]) -> Header:
    return Header([*(f"x{j + 1}" for j in range(width)), *extras], "The array")
