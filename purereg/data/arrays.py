"""A matrix of inputs as a source, with the response and the like as columns beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Chunk, Request, Source
from purereg.data.memory import RowSource
from purereg.data.names import Header, folded
from purereg.data.shaping import array_like
from purereg.data.values import as_column, as_matrix
from purereg.errors import ShapeError, counted


class NamedArray(NamedTuple):
    """An array that was made of a frame, with the frame's names."""

    values: Any
    columns: Sequence[str]


class Inputs(Source):
    """Inputs that stand in an order, and so can go by whatever names a model has for them."""

    extra_names: Sequence[str] = ()
    own_names: Sequence[str] = ()  # of a frame's columns

    def keep_names(self) -> None:
        """Call the inputs as their frame does. A column beside them yields its name to theirs."""
        if self.own_names:
            taken = set(map(folded, self.own_names))
            self._name(self.own_names, [_unused(name, taken) for name in self.extra_names])

    def match(self, names: Sequence[str]) -> None:
        """Find a model's inputs: in a frame by name, and in a plain array by position."""
        # A model of a plain array has no names for a frame to match, unless it has those.
        is_numbered = tuple(names) == numbered_names(len(names))
        if self.own_names and (not is_numbered or set(names) <= set(self.own_names)):
            self._name([n if n not in self.extra_names else "" for n in self.own_names])
        elif len(names) == len(self.input_names):
            self._name(names)
        else:
            raise ShapeError(
                f"X has {counted(len(self.input_names), 'column')}, and the model has "
                f"{counted(len(names), 'input')}. Pass a list of rows, even for one row."
            )

    def _name(self, inputs: Sequence[str], extras: Sequence[str] | None = None) -> None:
        self.input_names, self.extra_names = list(inputs), list(extras or self.extra_names)
        self.header = _header((*self.input_names, *self.extra_names))


class ArraySource(Inputs, RowSource):
    """Its inputs are x1, x2, ... until they are named."""

    def __init__(self, inputs: Any, extras: Mapping[str, Any] | None = None) -> None:
        self.own_names = column_names(inputs)
        self._like = inputs.values if isinstance(inputs, NamedArray) else inputs
        self._inputs = self._as_matrix(self._like)
        self.size, width = self._inputs.shape
        self._extras = [as_column(name, values) for name, values in (extras or {}).items()]
        for column in self._extras:
            if len(column) != self.size:
                raise ShapeError(
                    f"X is {self.size}×{width}, but {column.name} has {len(column)} values."
                )
        self._name(numbered_names(width), list(extras or ()))
        self.width = width + 1

    def select(self, names: Sequence[str]) -> None:
        pass

    def rows(self, picked: slice) -> RowSource:
        part: ArraySource = self._copy()
        part._like, part._inputs = None, self._inputs[picked, :]
        part._extras = [column[picked] for column in self._extras]
        return part

    def thinned(self, stride: int, backend: Backend) -> Source:
        thin: Any = super().thinned(stride, backend)
        thin._inputs = thin._inputs.on(backend) + 0.0  # a copy: scattered rows are slow to read
        return cast(Source, thin)

    def read(self, request: Request, backend: Backend) -> Chunk:
        chunk = self._read_extras(request)
        if self.whole:
            chunk.panel = self._inputs.with_backend(backend)
            if not backend.vectorized or self._inputs.in_lists:
                chunk.panel = chunk.panel.on(backend)
        else:
            for name in request.kinds:
                if name not in chunk.columns:
                    chunk.columns[name] = self._inputs[:, self.header.position(name)]
        return chunk

    def shaped(self, columns: dict[str, Any], single: bool) -> Any:
        like = self._like
        if not hasattr(type(like), "__dlpack__"):
            return super().shaped(columns, single)
        arrays = {name: array_like(like, column) for name, column in columns.items()}
        return next(iter(arrays.values())) if single else arrays

    def _as_matrix(self, inputs: Any) -> Matrix:
        return as_matrix(inputs)

    def _read_extras(self, request: Request) -> Chunk:
        chunk = Chunk(self.size, {}, self.locate)
        for name, column in zip(self.extra_names, self._extras):
            if name in request.kinds:
                chunk.columns[name] = column.read(request.kinds[name].numeric)
        return chunk


def column_names(inputs: Any) -> list[str]:
    """A frame's names, if each is a text of its own. pandas numbers the columns that have none."""
    holder = type(inputs)
    attribute = "column_names" if hasattr(holder, "column_names") else "columns"
    if not hasattr(holder, attribute) or callable(getattr(inputs, attribute)):
        return []
    names = list(getattr(inputs, attribute))
    usable = all(isinstance(name, str) and name not in ("", "(Intercept)") for name in names)
    return list(map(str, names)) if usable and len(set(names)) == len(names) else []


@lru_cache(maxsize=16)
def numbered_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{j + 1}" for j in range(width))


@lru_cache(maxsize=16)
def _header(names: tuple[str, ...]) -> Header:
    return Header(names, "The array")


def _unused(name: str, taken: set[str]) -> str:
    while folded(name) in taken:
        name += "_"
    return name
