"""Sending each row of new data to its group's model, and putting the results back in order."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, cast

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories, Chunk
from purereg.design.batch import Batch, by_label
from purereg.design.cells import sizes_of
from purereg.design.design import Design
from purereg.design.preparation import prepare
from purereg.design.tally import Tally
from purereg.errors import PureregError, option, quoted
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Holdout, Shard
from purereg.groups.chunks import counting, joined, rows_by_code, taken
from purereg.groups.roster import Roster, groups_in
from purereg.model.predictor import Predictor, Results
from purereg.model.row_results import RowJob
from purereg.model.saved import Saved
from purereg.options import PredictionOptions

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
        label = groups.labels[int(groups.codes[row, 0])]
        group = self.roster.position(label)
        if group is None:
            problem = f"the fit has not seen the group {quoted(label)}.{self.roster.advice(label)}"
        else:
            problem = f"the group {quoted(label)} could not be fitted.\n{self.errors[group]}"
        return PureregError(
            f"{chunk.locate(row)}, column {quoted(self.roster.column)}: {problem}\n"
            f"Pass {option('unknown', 'empty')} to leave such rows without a prediction."
        )


class _Jobs(NamedTuple):
    """A job for each group. `fullest` gives every column that any of them does."""

    router: Router
    by_group: Mapping[int, RowJob]
    fullest: RowJob
    # Parts of a split go by a row's position in its group, so each shard needs where those start.
    splits: Mapping[int, Holdout] = {}
    starts: Sequence[Counter[int]] = ()

    def __call__(self, batch: Batch) -> Results:
        return self.fullest.compute(batch)

    def as_one(self) -> GroupedJob:
        return GroupedJob._make(self.fullest)._replace(compute=self)  # type: ignore[arg-type]


class GroupedJob(RowJob):
    """What a group's own model cannot give, as an interval without standard errors, is NaN."""

    @classmethod
    def of_predictions(
        cls,
        router: Router,
        models: Mapping[int, Saved],
        backend: Backend,
        wanted: PredictionOptions,
    ) -> GroupedJob:
        fullest = max(models.values(), key=lambda saved: _has_errors(saved.predictor))
        bare, jobs = wanted._replace(interval=None, level=None), {}
        for group, saved in models.items():
            options = wanted if _has_errors(saved.predictor) else bare
            jobs[group] = RowJob.predicting(saved, backend, options)
        return _Jobs(router, jobs, RowJob.predicting(fullest, backend, wanted)).as_one()

    @classmethod
    def of_diagnostics(
        cls, router: Router, models: Mapping[int, Saved], data: Dataset
    ) -> GroupedJob:
        is_split = any(saved.split.shares for saved in models.values())
        counts = data.each(partial(_count, router)) if is_split else ()
        *starts, totals = accumulate(counts, initial=Counter[int]())
        jobs = {
            group: RowJob.diagnosing(saved, cast(Dataset, _Counted(data.backend, [totals[group]])))
            for group, saved in models.items()
        }
        splits = {group: models[group].split for group, job in jobs.items() if "part" in job.labels}
        fullest = max(jobs.values(), key=lambda job: (len(job.labels), _has_errors(job.predictor)))
        return _Jobs(router, jobs, fullest, splits, starts).as_one()

    def run_with_summary(self, shard: Shard) -> Iterator[tuple[Any, Tally, None]]:
        """There is none, as the rows of different models have nothing in common."""
        jobs, backend = cast(_Jobs, self.compute), shard.preparation.backend
        positions = Counter(jobs.starts[shard.index] if jobs.splits else ())
        empty = partial(self.empty, cast(Dataset, _Prepared(shard.preparation, backend)))
        names = list(empty())
        for run in jobs.router.runs(shard):
            whole = joined(run)
            shares, tally = jobs.router.shares(whole, backend, self.strict)
            pieces = []
            for group, _, chunk in shares:
                if group in jobs.splits:
                    preparation = shard.preparation._replace(holdout=jobs.splits[group])
                    preparation.assign(chunk, positions[group])
                    positions[group] += chunk.size
                results, counts = jobs.by_group[group].results(chunk, backend)
                pieces.append(_side_by_side(results, names, chunk.size, backend))
                tally += counts
            table = _in_order(pieces, [share.rows for share in shares], whole.size, names, backend)
            yield from _by_chunk(run, table, names, self.finish, tally)


class _Counted(NamedTuple):
    """All that diagnostics ask of a group's data."""

    backend: Backend
    row_positions: list[int]


class _Prepared(NamedTuple):
    """All that `RowJob.empty` asks of the data."""

    preparation: Any
    backend: Backend


def _has_errors(predictor: Predictor) -> bool:
    return predictor.covariance is not None


def _count(router: Router, shard: Shard) -> list[Counter[int]]:
    count = len(router.roster) + 1
    sizes = (sizes_of(router.codes(chunk), count) for chunk in shard.chunks() if chunk.size)
    return [merged(+Counter(dict(enumerate(map(int, found)))) for found in sizes) or Counter()]


def _side_by_side(results: Results, names: list[str], rows: int, backend: Backend) -> Matrix:
    absent = Matrix.full(rows, 1, math.nan)
    return backend.stack([results.get(name, absent) for name in names])


def _in_order(
    pieces: list[Matrix], rows: list[Matrix], size: int, names: list[str], backend: Backend
) -> Matrix:
    """Each piece's rows at their positions, and NaN in the others."""
    stacked = Matrix.vstack([_side_by_side({}, names, 1, backend), *pieces])
    if not pieces:
        return backend.take(stacked, Matrix.zeros(size, 1, backend))
    # Summing by position scatters the rows' numbers, and leaves 0, the row of NaN, elsewhere.
    numbers = counting(1, len(stacked) - 1, backend)
    order = backend.group_sums([numbers], Matrix.vstack(rows), size, False)[0][:, 1]
    return backend.take(stacked, order)


def _by_chunk(
    run: Iterable[Chunk],
    table: Matrix,
    names: list[str],
    finish: Callable[[Chunk, Results], Any] | None,
    tally: Tally,
) -> Iterator[tuple[Any, Tally, None]]:
    start = 0
    for chunk in run:
        results = {name: table[start : start + chunk.size, j] for j, name in enumerate(names)}
        yield finish(chunk, results) if finish else results, tally, None
        start, tally = start + chunk.size, Tally()
