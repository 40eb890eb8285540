"""Fitting groups one by one, each as if it were alone: here, on other cores, or on a cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextvars import copy_context
from typing import Any, NamedTuple

from purereg.algebra import PYTHON, Backend
from purereg.data.chunk import Chunk, Part, Request, Source
from purereg.design.binding import Bound
from purereg.design.tally import Tally
from purereg.errors import PureregError, UsageError, on_command_line
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Preparation, Shard
from purereg.fitting import findings_of
from purereg.groups.chunks import Locate, handed_to, joined
from purereg.groups.conditions import excluded_rows
from purereg.groups.source import GroupSource, Piece, by_number
from purereg.model.describe import Fresh
from purereg.model.saved import Draft, Finished, Saved
from purereg.options import FitOptions
from purereg.progress import listener, tracked
from purereg.threads import available_threads

Outcome = Draft | str  # a group's model, or the reason that it has none
Attempt = Outcome | Tally  # or else a count of its rows, which all fail the condition

# A small fit takes a millisecond or two, so fewer groups than this do not repay a process.
FEWEST_FOR_PROCESSES = 400
_SLOWER_START = 5  # of a process that has to import a numerical library
_GROUPS_IN_BUNDLE = 50


class GroupFit(NamedTuple):
    """What the fits of all groups have in common."""

    bound: Bound
    options: FitOptions
    backend: Backend

    def of(self, source: GroupSource) -> Attempt:
        context = copy_context()
        context.run(listener.set, None)  # progress is told by the group, not within one
        try:
            return Fresh(context.run(findings_of, source, self.bound, self.options, self.backend))
        except UsageError:  # which would be the same in every group
            raise
        except PureregError as error:
            return excluded_rows(source, self.bound.design, self.backend) or str(error)

    def of_each(self, groups: Sequence[list[Chunk]], locate: Locate, client: Any) -> list[Attempt]:
        """`client` is that of a Dask cluster, or None."""
        fewest = FEWEST_FOR_PROCESSES * (_SLOWER_START if self.backend.vectorized else 1)
        if client is None and (len(groups) < fewest or available_threads() == 1):
            sources = (GroupSource(list(map(Piece.held, rows)), locate) for rows in groups)
            return list(tracked(map(self.of, sources), "Fitting", len(groups)))
        source, design = _Bundles(groups, client), self.bound.design
        with Dataset(source, Preparation(design, design.request, self.backend)) as data:
            results = list(data.each(_WorkerTask(self, on_command_line.get()).run))
        return [Finished(found) if isinstance(found, Saved) else found for found in results]


class _Bundle(Part):
    """Each of its chunks is one whole group."""

    def __init__(self, groups: Sequence[list[Chunk]]) -> None:
        self._groups = [handed_to(PYTHON, joined(chunks)) for chunks in groups]

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        for chunk in self._groups:
            chunk.is_typed = True
            yield chunk


class _Bundles(Source):
    """Groups as the parts of a table, which is what workers are given."""

    large, threadable = True, False

    def __init__(self, groups: Sequence[list[Chunk]], client: Any) -> None:
        self._groups, self.scheduler = groups, client

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        count = len(self._groups)
        step = min(_GROUPS_IN_BUNDLE, -(-count // jobs))
        return [_Bundle(self._groups[start : start + step]) for start in range(0, count, step)]


class _WorkerTask(NamedTuple):
    """It words its notes and errors for the caller."""

    fit: GroupFit
    on_command_line: bool

    def run(self, shard: Shard) -> list[Saved | str | Tally]:
        return copy_context().run(self._fitted, shard)

    def _fitted(self, shard: Shard) -> list[Saved | str | Tally]:
        on_command_line.set(self.on_command_line)
        sources = (GroupSource([Piece.held(chunk)], by_number) for chunk in shard.chunks())
        outcomes = map(self.fit.of, sources)
        return [found.saved if isinstance(found, Draft) else found for found in outcomes]
