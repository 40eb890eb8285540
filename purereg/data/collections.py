"""Dask frames and arrays as sources. Their parts are tasks, which run where the data is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from purereg.algebra import PYTHON, Backend
from purereg.data.arrays import ArraySource, Inputs, column_names, numbered_names
from purereg.data.chunk import Chunk, Request, Source
from purereg.data.frames import FrameSource, TableHeader
from purereg.data.memory import RowSource
from purereg.errors import PureregError, ShapeError

# A class is missing where an input is, so by its kind it gets a type that can say so.
_FRAME_TYPES = {"b": "boolean", "i": "Int64", "f": "float64", "O": "string"}
_ARRAY_TYPES = {"i": float, "f": float}


class Collection(Source):
    lazy = large = True

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        import dask

        for part in self.parts(backend, 1):
            task = dask.delayed(partial(_first_chunks, request))(part)
            yield from task.compute(scheduler=self.scheduler)

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        """The function's result for each partition: still lazy, and of one type throughout."""
        raise NotImplementedError


class DaskFrame(Collection):
    header: TableHeader

    def __init__(self, frame: Any) -> None:
        self._frame, self._keys = frame, list(frame.columns)
        self.header = TableHeader(list(map(str, self._keys)), "The frame", ())
        self._pieces: list[Any] = []  # kept, as Dask takes milliseconds to plan them

    def select(self, names: Sequence[str]) -> None:
        used = sorted({self.header.stored[self.header.position(name)] for name in names})
        if used:
            self._frame = self._frame[[self._keys[position] for position in used]]
            self._pieces = []

    def parts(self, backend: Backend, jobs: int) -> Sequence[Any]:
        import dask

        frame = self._frame
        categories = [key for key, dtype in frame.dtypes.items() if dtype == "category"]
        # Where Dask does not know the categories, each partition has its own.
        part = dask.delayed(partial(_frame_part, [k for k in categories if not frame[k].cat.known]))
        self._pieces = self._pieces or frame.to_delayed()
        return [part(piece, i) for i, piece in enumerate(self._pieces)]

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        empty = function(self._frame._meta)
        if empty.ndim == 1:
            types: Any = _FRAME_TYPES.get(empty.dtype.kind, object)
        else:
            types = {key: _FRAME_TYPES.get(t.kind, object) for key, t in empty.dtypes.items()}
        typed = partial(_typed, function, types)
        return self._frame.map_partitions(typed, meta=empty.astype(types))


class DaskArray(Inputs, Collection):
    def __init__(self, inputs: Any, extras: Mapping[str, Any]) -> None:
        import dask.array

        array = _as_array(inputs)
        self._array = (array[:, None] if array.ndim == 1 else array).rechunk({1: -1})
        self._extras = []
        for name, values in extras.items():
            is_lazy = hasattr(type(values), "__dask_graph__")
            values = _as_array(values) if is_lazy else dask.array.asarray(values)
            if values.shape[0] != array.shape[0]:
                raise ShapeError(f"X has {array.shape[0]} rows, but {name} has {values.shape[0]}.")
            self._extras.append(values.reshape(-1).rechunk((self._array.chunks[0],)))
        self.own_names = column_names(inputs)
        self._name(numbered_names(self._array.shape[1]), list(extras))

    def parts(self, backend: Backend, jobs: int) -> Sequence[Any]:
        import dask

        part = dask.delayed(partial(_array_part, self.input_names))
        extras = dict(zip(self.extra_names, (values.to_delayed() for values in self._extras)))
        return [
            part(piece, {name: blocks[i] for name, blocks in extras.items()}, i)
            for i, piece in enumerate(self._array.to_delayed()[:, 0])
        ]

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        import numpy

        empty = function(numpy.empty((0, self._array.shape[1])))
        if isinstance(empty, dict):
            raise PureregError("For several columns of results, pass a Dask frame, not an array.")
        dtype = _ARRAY_TYPES.get(empty.dtype.kind, object)
        typed = partial(_typed, function, dtype)
        return self._array.map_blocks(typed, drop_axis=1, meta=empty.astype(dtype))


def _as_array(collection: Any) -> Any:
    if hasattr(type(collection), "to_dask_array"):
        return collection.to_dask_array(lengths=True)
    unknown = any(size != size for size in collection.shape)
    return collection.compute_chunk_sizes() if unknown else collection


def _frame_part(unordered: list[Any], piece: Any, index: int) -> RowSource:
    part = FrameSource(piece, unordered)
    part.keep(range(piece.shape[1]))
    return _placed(part, index)


def _array_part(names: Sequence[str], piece: Any, extras: dict[str, Any], index: int) -> RowSource:
    part = ArraySource(piece, extras)
    part.match(names)
    return _placed(part, index)


def _placed(part: RowSource, index: int) -> RowSource:
    part.place, part.width = f"partition {index + 1}, ", len(part.header.names)
    return part


def _typed(function: Callable[[Any], Any], types: Any, piece: Any) -> Any:
    return function(piece).astype(types)


def _first_chunks(request: Request, part: RowSource) -> list[Chunk]:
    return list(islice(part.head(request, PYTHON), 1))
