"""One group's rows as a table of their own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Chunk, Part, Request, Source
from purereg.groups.chunks import Locate, handed_to

ROW = "\0row"  # a column that no table can have: each row's position in the whole table


def by_number(row: int) -> str:
    """Where a row is, once its line in a file is no longer known."""
    return f"Row {row + 1} of the data"


class Piece(NamedTuple):
    """Some rows, wherever they wait."""

    fetch: Callable[[], Chunk]

    @classmethod
    def held(cls, chunk: Chunk) -> Piece:
        return cls(lambda: chunk)


class GroupSource(Source):
    """`locate` names the place of a row of the whole table. `large` pieces are on disk."""

    def __init__(self, pieces: Sequence[Piece], locate: Locate, large: bool = False) -> None:
        self._parts = [_TypedPart(piece, locate) for piece in pieces]
        self.large = large

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        for part in self._parts:
            yield from part.chunks(request, backend)

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        self.local = not backend.vectorized  # threads can share the pieces, but processes cannot
        return self._parts


class _TypedPart(Part):
    def __init__(self, piece: Piece, locate: Locate) -> None:
        self._piece, self._locate = piece, locate

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        stored = handed_to(backend, self._piece.fetch())
        rows: Matrix = stored.columns[ROW]
        columns = {name: stored.columns[name] for name in request.kinds}
        chunk = Chunk(stored.size, columns, lambda row: self._locate(int(rows[row, 0])))
        chunk.gaps = {name: markers for name, markers in stored.gaps.items() if name in columns}
        chunk.is_typed, chunk.where = True, request.where
        yield chunk
