"""One part of the data, where it is being worked on, with its parsed rows kept for later passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.scipy_sparse import densified, is_sparse
from purereg.data.chunk import Chunk, Part, Request
from purereg.data.convert import typed_chunks
from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.preparation import prepare_for_fit
from purereg.design.sides import Side
from purereg.design.tally import Tally

if TYPE_CHECKING:
    from purereg.execution.spool import Spool

Prepared = list[tuple[Batch, Tally]]  # one chunk's rows: for training, and then each held-out part


class Holdout(NamedTuple):
    """How rows go to the parts of a split, training first, and training rows to folds."""

    shares: tuple[int, ...] = ()
    folds: int = 0
    seed: int = 0
    # Where rows go by their group: the part of each one that is held out, and the others' folds.
    group_parts: Mapping[str, int] = {}
    group_folds: Mapping[str, int] = {}

    @property
    def is_grouped(self) -> bool:
        return bool(self.group_parts or (self.folds and self.group_folds))

    @property
    def is_by_position(self) -> bool:
        return bool(self.shares or self.folds) and not self.is_grouped


class Preparation(NamedTuple):
    """All that it takes to turn a part of a table into batches."""

    design: Design
    request: Request
    backend: Backend
    holdout: Holdout = Holdout()

    def assign(self, chunk: Chunk, position: int) -> Chunk:
        """Add each row's fold and part. `position` is the number of rows before the chunk."""
        shares, folds, seed, group_parts, group_folds = self.holdout
        if self.holdout.is_grouped:
            from purereg.execution.grouping import by_group

            groups = chunk.columns[self.design.sides[Side.FOLD_BY]]
            for side, numbers in {Side.FOLD: group_folds, Side.PART: group_parts}.items():
                if numbers:
                    chunk.columns[side.hidden] = by_group(groups, numbers)
            return chunk
        if folds:
            dealt = self._dealt([1] * folds, f"{seed} folds", position, chunk.size)
            chunk.columns[Side.FOLD.hidden] = dealt
        if shares:
            dealt = self._dealt(shares, f"{seed} split", position, chunk.size)
            chunk.columns[Side.PART.hidden] = dealt
        return chunk

    def prepared(self, chunk: Chunk) -> Prepared:
        chunks, parts = [chunk], chunk.columns.pop(Side.PART.hidden, None)
        if parts is not None:
            masks = (parts.apply("equal", part) for part in range(len(self.holdout.shares)))
            chunks = [chunk.take(self.backend.nonzero(mask)) for mask in masks]
        return [prepare_for_fit(rows, self.design, self.backend) for rows in chunks]

    def _dealt(self, shares: Sequence[int], seed: str, position: int, count: int) -> Matrix:
        from purereg.data.folds import deal

        return Matrix.from_columns([list(deal(shares, seed, position, count))]).on(self.backend)


class Shard:
    def __init__(
        self, part: Part, index: int, preparation: Preparation, spool: Spool | None
    ) -> None:
        self.index = index
        self.preparation = preparation
        self.position = 0  # the number of rows before it, where that matters
        self.keeps = False  # whether to keep the batches for a later pass
        self._part = part
        self._spool = spool
        self._kept: list[Any] | None = None

    def chunks(self) -> Iterator[Chunk]:
        for chunk in self._chunks():
            if chunk.panel is not None and is_sparse(chunk.panel):
                chunk.panel = densified(chunk.panel).on(self.preparation.backend)
            yield chunk

    def _chunks(self) -> Iterator[Chunk]:
        preparation, position = self.preparation, self.position
        for chunk in typed_chunks(self._part, preparation.request, preparation.backend):
            yield preparation.assign(chunk, position)
            position += chunk.size

    def count_rows(self) -> Iterator[int]:
        nothing = Request({})
        yield sum(chunk.size for chunk in self._part.chunks(nothing, self.preparation.backend))

    def prepared(self) -> Iterator[Prepared]:
        """A sparse matrix is still sparse in these."""
        if self._kept is not None:
            yield from (item() if self._spool else item for item in self._kept)
            return
        kept = []
        for chunk in self._chunks():
            prepared = self.preparation.prepared(chunk)
            if self.keeps:
                kept.append(self._spool.keep(prepared) if self._spool else prepared)
            yield prepared
        self._kept = kept if self.keeps else None


class Job(NamedTuple):
    """Work for every shard, with what the shards cannot know by themselves."""

    work: Callable[[Shard], Iterable[Any]]
    positions: list[int] | None = None
    keeps: bool = False

    def run(self, shard: Shard) -> Iterable[Any]:
        return self.work(self.applied_to(shard))

    def applied_to(self, shard: Shard) -> Shard:
        shard.position = self.positions[shard.index] if self.positions else 0
        shard.keeps = self.keeps
        return shard
