"""Passes that give a row of results for each row of input, each from its own group's model."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, cast

from purereg.algebra import Backend, Matrix
from purereg.algebra.sparse import counting
from purereg.data.chunk import Chunk
from purereg.design.batch import Batch
from purereg.design.cells import sizes_of
from purereg.design.tally import Tally
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Holdout, Shard
from purereg.groups.chunks import joined
from purereg.groups.routing import Router
from purereg.model.predictor import Predictor, Results
from purereg.model.row_results import RowJob
from purereg.model.saved import Saved
from purereg.options import PredictionOptions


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
        splits = {
            group: saved.split
            for group, saved in models.items()
            if saved.split.shares and totals[group] == saved.report.n_rows
        }
        jobs = {
            g: RowJob.diagnosing(saved, data.backend, g in splits) for g, saved in models.items()
        }
        fullest = max(jobs.values(), key=lambda job: (len(job.labels), _has_errors(job.predictor)))
        return _Jobs(router, jobs, fullest, splits, starts).as_one()

    def run_with_summary(self, shard: Shard) -> Iterator[tuple[Any, Tally, None]]:
        """There is none, as the rows of different models have nothing in common."""
        jobs, backend = cast(_Jobs, self.compute), shard.preparation.backend
        positions = Counter(jobs.starts[shard.index] if jobs.splits else ())
        names = list(self.empty(shard.preparation))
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
    numbers = counting(backend, len(stacked) - 1) + 1.0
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
