"""Reading a table once, and sorting its groups into loads that memory can hold one at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from purereg import limits
from purereg.algebra import PYTHON, Backend, Matrix
from purereg.algebra.sparse import counting
from purereg.data.chunk import PYTHON_CELLS, VECTORIZED_CELLS, Categories, Chunk
from purereg.design.batch import by_label
from purereg.design.cells import sizes_of
from purereg.design.sides import Side
from purereg.errors import PureregError, option, quoted
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Shard
from purereg.execution.spool import Spool
from purereg.groups.chunks import Locate, handed_to, joined, locator, rows_by_code, taken
from purereg.groups.roster import Roster, groups_in
from purereg.groups.source import ROW, GroupSource, Piece, by_number

GROUP = Side.GROUP.hidden  # a column with each row's group, by its position in the load

# A group's pieces are put together if they would have fewer rows than this on average.
_FEWEST_IN_PIECE = 4096


class Load(NamedTuple):
    """The rows of some groups. A row that has none of them is given the position past the last."""

    groups: range  # their positions in the roster
    pieces: list[Piece]
    rows: int
    backend: Backend
    locate: Locate
    oversized: bool = False  # one group that has to stay on disk

    def chunks(self) -> list[Chunk]:
        return [piece.fetch() for piece in self.pieces]

    def source(self) -> GroupSource:
        """Of an oversized group."""
        return GroupSource(self.pieces, self.locate, large=True)

    def split(self, chunks: list[Chunk], wanted: Sequence[int]) -> dict[int, list[Chunk]]:
        """The rows of the groups at these positions in the load."""
        if ROW not in chunks[0].columns:
            _number(chunks, self.backend)
        if self.rows < _FEWEST_IN_PIECE * len(self.groups) * len(chunks):
            chunks = [joined(chunks)]
        found: dict[int, list[Chunk]] = {group: [] for group in wanted}
        for chunk in chunks:
            for group, rows in rows_by_code(chunk.columns.pop(GROUP), wanted):
                found[group].append(taken(chunk, rows))
        return found


class SortedTable(NamedTuple):
    roster: Roster
    loads: list[Load]
    rows: int
    ungrouped: int  # how many of them have no group


def sort_into_loads(data: Dataset, declared: Sequence[str], spool: Spool) -> SortedTable:
    """`declared` is the table's own order of the groups. A large table waits in the spool."""
    source, backend, column = data.source, data.backend, data.design.sides[Side.GROUP]
    is_held = not source.large or (source.in_memory and backend.vectorized)
    is_held = is_held and source.scheduler is None
    census, pieces = _Census(column, by_size=not is_held), []
    for chunk, sizes in data.each(partial(_read, not is_held)):
        if not is_held:
            chunk.columns[ROW] = counting(backend, chunk.size) + census.rows
        census.add(chunk.columns[GROUP].labels, sizes)
        pieces.append(Piece.held(chunk) if is_held else _spooled(chunk, backend, spool))
    roster = Roster.of(column, list(filter(None, census.sizes)), declared)
    if is_held:
        loads = [_held_load([piece.fetch() for piece in pieces], roster, backend)]
    else:
        cells = VECTORIZED_CELLS if backend.vectorized else PYTHON_CELLS
        most_rows = cells // len(data.preparation.request.kinds)
        loads = _planned(census.sizes, roster, most_rows, backend)
        _distribute(pieces, loads, roster, spool)
    return SortedTable(roster, loads, census.rows, census.sizes[""])


class _Census:
    """The labels that rows have. Those of groups are counted only `by_size`, as that takes time."""

    def __init__(self, column: str, by_size: bool) -> None:
        self._column, self._by_size = column, by_size
        self.sizes = Counter[str]()
        self.rows = 0

    def add(self, labels: list[str], sizes: list[float]) -> None:
        self.rows += int(sum(sizes))
        if self._by_size or "" in labels:
            for label, size in compress(zip(labels, sizes), sizes):
                self.sizes[label] += int(size)
        else:
            self.sizes.update(compress(labels, sizes))
        if len(self.sizes) - ("" in self.sizes) > limits.GROUPS:
            raise PureregError(
                f"Column {quoted(self._column)} has more than the limit of {limits.GROUPS:,} "
                f"groups. Give {option('by')} a coarser column, or fit the groups in parts."
            )


def _read(portable: bool, shard: Shard) -> Iterator[tuple[Chunk, list[float]]]:
    """Each chunk with a column of its groups, and the number of rows with each of their labels."""
    for chunk in shard.chunks():
        if chunk.size:
            groups = chunk.columns[GROUP] = groups_in(chunk, shard.preparation.design)
            sizes = sizes_of(groups.codes, len(groups.labels))
            yield handed_to(shard.preparation.backend, chunk) if portable else chunk, sizes


def _held_load(chunks: list[Chunk], roster: Roster, backend: Backend) -> Load:
    for chunk in chunks:
        chunk.columns[GROUP] = _positions(chunk.columns[GROUP], roster)
    pieces, rows = list(map(Piece.held, chunks)), sum(chunk.size for chunk in chunks)
    return Load(range(len(roster)), pieces, rows, backend, locator(chunks))


def _planned(
    by_label: Counter[str], roster: Roster, most_rows: int, backend: Backend
) -> list[Load]:
    """Loads of neighbouring groups, as yet without their pieces."""
    sizes = [0] * (len(roster) + 1)
    for position, size in zip(roster.positions(list(by_label)), by_label.values()):
        sizes[position] += size
    loads, first, rows = [], 0, 0
    for group in range(len(roster)):
        rows += sizes[group]
        if group + 1 == len(roster) or rows + sizes[group + 1] > most_rows:
            groups = range(first, group + 1)
            loads.append(Load(groups, [], rows, backend, by_number, rows > most_rows))
            first, rows = group + 1, 0
    return loads


def _distribute(pieces: Iterable[Piece], loads: list[Load], roster: Roster, spool: Spool) -> None:
    homes = [number for number, load in enumerate(loads) for _ in load.groups] + [len(loads)]
    for piece in pieces if loads else ():
        chunk, backend = piece.fetch(), loads[0].backend
        groups: Categories = chunk.columns[GROUP]
        positions = roster.positions(groups.labels)
        chunk.columns[GROUP] = by_label(groups, positions)
        destinations = by_label(groups, [homes[position] for position in positions])
        for number, rows in rows_by_code(destinations, range(len(loads))):
            share = taken(chunk, rows)
            share.columns[GROUP] -= loads[number].groups.start
            loads[number].pieces.append(_spooled(share, backend, spool))


def _positions(groups: Categories, roster: Roster) -> Matrix:
    positions = roster.positions(groups.labels)
    return groups.codes if positions == list(range(len(positions))) else by_label(groups, positions)


def _number(chunks: list[Chunk], backend: Backend) -> None:
    start = 0
    for chunk in chunks:
        chunk.columns[ROW] = counting(backend, chunk.size) + start
        start += chunk.size


def _spooled(chunk: Chunk, backend: Backend, spool: Spool) -> Piece:
    import pickle

    read = spool.keep_bytes(pickle.dumps(handed_to(PYTHON, chunk), pickle.HIGHEST_PROTOCOL))
    return Piece(lambda: handed_to(backend, pickle.loads(read())))
