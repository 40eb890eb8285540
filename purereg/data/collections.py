"""Dask frames and arrays as a source. Its parts are tasks, which run where the data is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from purereg.algebra import PYTHON, Backend
from purereg.data.chunk import Chunk, Request, Source
from purereg.data.frames import FrameSource
from purereg.data.memory import ArraySource, RowSource
from purereg.data.names import Header
from purereg.errors import PureregError, ShapeError


class CollectionSource(Source):
    lazy = large = True

    def __init__(self, collection: Any, extras: Mapping[str, Any] | None = None) -> None:
        import dask.array

        self._collection, self._is_frame = collection, hasattr(collection, "columns") and not extras
        self._extras: dict[str, Any] = {}
        if self._is_frame:
            self.header = Header(list(map(str, collection.columns)), "The frame")
            return
        array = _as_array(collection)
        self._collection = (array[:, None] if array.ndim == 1 else array).rechunk({1: -1})
        for name, values in (extras or {}).items():
            values = _as_array(values) if hasattr(values, "dask") else dask.array.asarray(values)
            if values.shape[0] != array.shape[0]:
                raise ShapeError(f"X has {array.shape[0]} rows, but {name} has {values.shape[0]}.")
            self._extras[name] = values.reshape(-1).rechunk((self._collection.chunks[0],))
        self.input_names = [f"x{j + 1}" for j in range(self._collection.shape[1])]
        self.header = Header([*self.input_names, *self._extras], "The array")

    def select(self, names: Sequence[str]) -> None:
        if self._is_frame and names:
            keys = list(self._collection.columns)
            used = sorted(set(map(self.header.position, names)))
            self._collection = self._collection[[keys[position] for position in used]]

    def parts(self, backend: Backend, jobs: int) -> Sequence[Any]:
        import dask

        pieces = self._collection.to_delayed()
        extras = {name: values.to_delayed() for name, values in self._extras.items()}
        return [
            dask.delayed(_part)(piece, {name: blocks[i] for name, blocks in extras.items()}, i)
            for i, piece in enumerate(pieces if self._is_frame else pieces[:, 0])
        ]

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        import dask

        for part in self.parts(backend, 1):
            task = dask.delayed(partial(_first_chunks, request))(part)
            yield from task.compute(scheduler=self.scheduler)

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        """The function's result for each partition, as a collection that is still lazy."""
        if self._is_frame:
            return self._collection.map_partitions(function, meta=function(self._collection._meta))
        meta = function(self._collection[:1].compute(scheduler=self.scheduler))
        if isinstance(meta, dict):
            raise PureregError("For several columns of results, pass a Dask frame, not an array.")
        return self._collection.map_blocks(function, drop_axis=1, meta=meta[:0])


def _as_array(collection: Any) -> Any:
    if hasattr(collection, "to_dask_array"):
        return collection.to_dask_array(lengths=True)
    unknown = any(size != size for size in collection.shape)
    return collection.compute_chunk_sizes() if unknown else collection


def _part(piece: Any, extras: dict[str, Any], index: int) -> RowSource:
    part = FrameSource(piece) if hasattr(piece, "columns") else ArraySource(piece, extras)
    part.place, part.width = f"partition {index + 1}, ", len(part.header.names)
    return part


def _first_chunks(request: Request, part: RowSource) -> list[Chunk]:
    return list(islice(part.head(request, PYTHON), 1))
