"""One part of the data, where it is being worked on, with its parsed rows kept for later passes."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

from purereg.algebra import PYTHON, Backend, Matrix
from purereg.data.chunk import Chunk, Part, Request
from purereg.data.convert import typed_chunks
from purereg.design.batch import FOLD, Batch, prepare
from purereg.design.design import Design
from purereg.design.tally import Tally
from purereg.errors import PureregError

Prepared = list[tuple[Batch, Tally]]  # one chunk's rows, by role


class Dealing(NamedTuple):
    """How rows are dealt to roles (training first, then held out), and training rows to folds."""

    shares: tuple[int, ...] = ()
    folds: int = 0
    seed: int = 0


class Recipe(NamedTuple):
    design: Design
    request: Request
    backend: Backend
    dealing: Dealing = Dealing()

    def prepared(self, chunk: Chunk, position: int) -> Prepared:
        shares, folds, seed = self.dealing
        if folds:
            chunk.columns[FOLD] = self._dealt([1] * folds, f"{seed} folds", position, chunk.size)
        chunks = [chunk]
        if shares:
            roles = self._dealt(shares, f"{seed} split", position, chunk.size)
            picks = (
                self.backend.nonzero(roles.apply("equal", role)) for role in range(len(shares))
            )
            chunks = list(map(chunk.take, picks))
        return [prepare(rows, self.design, self.backend) for rows in chunks]

    def _dealt(self, shares: Any, seed: str, position: int, count: int) -> Matrix:
        from purereg.data.folds import deal

        return Matrix.from_columns([list(deal(shares, seed, position, count))]).on(self.backend)


class Spool:
    """Batches in one temporary file, which has no name and so cannot be left behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = allocate_lock()

    def __reduce__(self) -> Any:
        return Spool, ()

    def keep(self, prepared: Prepared) -> Callable[[], Prepared]:
        import pickle
        import tempfile

        backend = prepared[0][0].backend  # which need not be one that can be pickled
        data = pickle.dumps(_relabelled(prepared, PYTHON), pickle.HIGHEST_PROTOCOL)
        with self._lock:
            try:
                file = self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                offset, size = file.seek(0, 2), len(data)
                view = memoryview(data)
                while view:
                    view = view[file.write(view) :]
            except OSError as error:
                raise PureregError(
                    f"Cannot keep the parsed rows in a temporary file: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from None

        def restored() -> Prepared:
            with self._lock:
                file.seek(offset)
                data = file.read(size)
            return _relabelled(pickle.loads(data), backend)

        return restored

    def close(self) -> None:
        if self._file:
            self._file.close()


def _relabelled(prepared: Prepared, backend: Backend) -> Prepared:
    def relabel(matrix: Matrix) -> Matrix:
        return Matrix.wrap(matrix.data, matrix.shape, backend)

    return [(batch.map(relabel, backend=backend), tally) for batch, tally in prepared]


class Feed:
    def __init__(self, part: Part, index: int, recipe: Recipe, spool: Spool | None) -> None:
        self.index, self.recipe, self._part, self._spool = index, recipe, part, spool
        self._kept: list[Any] | None = None

    def chunks(self) -> Iterator[Chunk]:
        return typed_chunks(self._part, self.recipe.request, self.recipe.backend)

    def count_rows(self) -> Iterator[int]:
        nothing = Request({})
        yield sum(chunk.size for chunk in self._part.chunks(nothing, self.recipe.backend))

    def prepared(self, position: int, keep: bool) -> Iterator[Prepared]:
        """`position` is the number of rows before this part."""
        if self._kept is not None:
            yield from (item() if self._spool else item for item in self._kept)
            return
        kept = []
        for chunk in self.chunks():
            prepared = self.recipe.prepared(chunk, position)
            position += chunk.size
            if keep:
                kept.append(self._spool.keep(prepared) if self._spool else prepared)
            yield prepared
        self._kept = kept if keep else None


class Merger:
    """Adds results in pairs of equal size, so that rounding grows with the log of their number."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, Any]] = []

    def add(self, result: Any) -> None:
        if result is None:
            return
        size = 1
        while self._waiting and self._waiting[-1][0] == size:
            size, result = 2 * size, _added(self._waiting.pop()[1], result)
        self._waiting.append((size, result))

    def total(self) -> Any:
        """None if nothing was added."""
        result = None
        for _, earlier in reversed(self._waiting):
            result = earlier if result is None else _added(earlier, result)
        return result


def _added(a: Any, b: Any) -> Any:
    """Plain tuples add entry by entry, and None is nothing."""
    if type(a) is tuple:
        return tuple(map(_added, a, b))
    return b if a is None else a if b is None else a + b


class Reduction(NamedTuple):
    """A job that merges a task's results over a feed's batches of one role."""

    task: Callable[[Batch], Any] | None
    role: int
    keep: bool
    positions: list[int] | None
    counting: bool

    def __call__(self, feed: Feed) -> Iterable[tuple[Any, Tally]]:
        results, tally = Merger(), None
        for prepared in self.rows_of(feed):
            batch, counts = prepared[self.role]
            if self.counting:
                if tally is not None:
                    counts = tally + counts
                    counts.check_limits(feed.recipe.design)
                tally = counts
            if self.task and batch.size:
                results.add(self.task(batch))
        return [(results.total(), tally or Tally())]

    def rows_of(self, feed: Feed) -> Iterator[Prepared]:
        return feed.prepared(self.positions[feed.index] if self.positions else 0, self.keep)
