"""Sending each row of new data to its group's model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories, Chunk
from purereg.design.batch import by_label
from purereg.design.design import Design
from purereg.design.preparation import prepare
from purereg.design.tally import Tally
from purereg.errors import PureregError, option, quoted
from purereg.execution.shard import Shard
from purereg.groups.chunks import rows_by_code, taken
from purereg.groups.roster import Roster, groups_in

# Chunks are joined until each group has this many rows on average, as each share costs as much as
# some hundred rows do. But they are not joined beyond the second number.
_ROWS_IN_SHARE, _MOST_JOINED = 200, 1 << 18


class Share(NamedTuple):
    group: int
    rows: Matrix  # their positions in the whole chunk
    chunk: Chunk


class Router(NamedTuple):
    roster: Roster
    design: Design  # of any one of the models
    errors: Mapping[int, str]  # for the groups that have no model

    def runs(self, shard: Shard) -> Iterator[list[Chunk]]:
        """The chunks in order, as many at a time as are worth joining."""
        run, rows = [], 0
        for chunk in shard.chunks():
            run.append(chunk)
            rows += chunk.size
            if rows >= min(_ROWS_IN_SHARE * len(self.roster), _MOST_JOINED):
                yield run
                run, rows = [], 0
        if run:
            yield run

    def codes(self, chunk: Chunk) -> Matrix:
        """Each row's group, or one past the last if it has no model."""
        groups, outside = groups_in(chunk, self.design), len(self.roster)
        positions = self.roster.positions(groups.labels)
        return by_label(groups, [outside if p in self.errors else p for p in positions])

    def shares(self, chunk: Chunk, backend: Backend, strict: bool) -> tuple[list[Share], Tally]:
        """With a count of the other rows. If `strict`, one that lacks only a model is an error."""
        shares, tally, outside = [], Tally(), len(self.roster)
        for group, rows in (
            rows_by_code(self.codes(chunk), range(outside + 1)) if chunk.size else ()
        ):
            if group < outside:
                shares.append(Share(group, rows, taken(chunk, rows)))
            else:
                tally = self._strays(taken(chunk, rows), backend, strict)
        tally.bare_rows = chunk.bare_rows
        return shares, tally

    def _strays(self, chunk: Chunk, backend: Backend, strict: bool) -> Tally:
        batch, tally = prepare(chunk, self.design, backend)
        if batch.size and strict:
            raise self._refusal(chunk, 0 if batch.kept is None else int(batch.kept[0, 0]))
        tally.used, tally.unseen_rows = 0, batch.size
        tally.unseen = +Counter({self.roster.column: batch.size})
        return tally

    def _refusal(self, chunk: Chunk, row: int) -> PureregError:
        groups: Categories = groups_in(chunk, self.design)
        label = groups.label_at(row)
        group = self.roster.position(label)
        if group is None:
            problem = f"the fit has not seen the group {quoted(label)}.{self.roster.advice(label)}"
        else:
            problem = f"the group {quoted(label)} could not be fitted.\n{self.errors[group]}"
        return PureregError(
            f"{chunk.locate(row)}, column {quoted(self.roster.column)}: {problem}\n"
            f"Pass {option('unknown', 'empty')} to leave such rows without a prediction."
        )
