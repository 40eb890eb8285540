"""Passes that give one row of results for each row of input."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Chunk
from purereg.data.convert import convert
from purereg.design.batch import Batch
from purereg.design.preparation import prepare
from purereg.design.sides import Side
from purereg.design.tally import Tally
from purereg.design.unseen import refuse_unseen, seen_rows
from purereg.errors import option
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Preparation, Shard
from purereg.model.caveats import count_caveats, notes_on_caveats
from purereg.model.predictor import Predictor, Results
from purereg.model.saved import Saved, part_names
from purereg.options import PredictionOptions, refuse_unused


def _nothing(_batch: Batch) -> None:
    return None


class RowJob(NamedTuple):
    """Rows that cannot be used get NaN. `finish` runs where the rows are, to spread its cost."""

    predictor: Predictor
    compute: Callable[[Batch], Results]
    strict: bool = False  # whether a level that the model has not seen is an error
    labels: Mapping[str, Sequence[str]] = {}  # for the results that are positions in a list
    finish: Any = None  # called with each chunk and its results
    summary: Callable[[Batch], Any] = _nothing  # of all rows, merged in their order

    @classmethod
    def predicting(cls, saved: Saved, backend: Backend, options: PredictionOptions) -> RowJob:
        if options.interval is None:
            refuse_unused(options, ["level"], option("interval"))
        predictor, level = saved.predictor.on(backend), options.level or saved.report.level
        predictor.check_interval(options.interval)
        predictor.check_threshold(options.threshold)
        compute = partial(predictor.all_predictions, options.interval, level, options.threshold)
        labels = {"prediction": predictor.family.classes} if predictor.family.categorical else {}
        return cls(predictor, compute, options.unknown == "error", labels)

    @classmethod
    def diagnosing(
        cls,
        saved: Saved,
        backend: Backend,
        has_parts: bool,
        summarize: Callable[[Predictor, Batch], Any] | None = None,
    ) -> RowJob:
        """With `has_parts`, the rows are those that the model's split was made of."""
        from purereg.model.diagnostics import diagnostics

        predictor = saved.predictor.on(backend)

        def bound(function: Callable[[Predictor, Batch], Any]) -> Callable[[Batch], Any]:
            task = partial(function, predictor)
            return task if has_parts else partial(_ignoring_parts, task)

        labels = {"part": part_names(saved.split)} if has_parts else {}
        job = cls(predictor, bound(diagnostics), labels=labels)
        return job._replace(summary=bound(summarize)) if summarize else job

    def collected(self, data: Dataset) -> tuple[Results, Tally]:
        pieces = list(data.each(self.run)) or [(self.empty(data.preparation), Tally())]
        results = {
            name: Matrix.vstack([piece[name] for piece, _ in pieces]) for name in pieces[0][0]
        }
        # Every input shows in the residual if there is one, and else in the prediction.
        data.verified(results.get("residual", results.get("prediction")))
        return results, merged(tally for _, tally in pieces)

    def empty(self, preparation: Preparation) -> Results:
        """The columns that results have, without rows."""
        request, backend = preparation.request, preparation.backend
        chunk = convert(Chunk(0, {name: [] for name in request.kinds}, str), request, backend)
        chunk.columns[Side.PART.hidden] = Matrix.zeros(0)
        return self.results(chunk, backend)[0]

    def run(self, shard: Shard) -> Iterator[tuple[Any, Tally]]:
        return ((piece, tally) for piece, tally, _ in self.run_with_summary(shard))

    def run_with_summary(self, shard: Shard) -> Iterator[tuple[Any, Tally, Any]]:
        for chunk in shard.chunks():
            batch, tally = usable_rows(
                self.predictor, chunk, shard.preparation.backend, self.strict
            )
            results = self._lined_up(chunk, batch)
            piece = self.finish(chunk, results) if self.finish else results
            yield piece, tally, self.summary(batch)

    def results(self, chunk: Chunk, backend: Backend) -> tuple[Results, Tally]:
        batch, tally = usable_rows(self.predictor, chunk, backend, self.strict)
        return self._lined_up(chunk, batch), tally

    def _lined_up(self, chunk: Chunk, batch: Batch) -> Results:
        backend = batch.backend
        results = self.compute(batch)
        if batch.kept is not None:
            # Summing by position scatters the values, and an absent row's mean is 0 / 0.
            sums = backend.group_sums(list(results.values()), batch.kept, chunk.size, False)[0]
            results = {name: sums[:, j] / sums[:, 0] for j, name in enumerate(results, 1)}
        if "part" in self.labels:
            results["part"] = chunk.columns[Side.PART.hidden]
        return results


def was_split(saved: Saved, data: Dataset) -> bool:
    """The parts of a split go by position, so they are known only in the very same table."""
    return bool(saved.split.shares) and data.row_positions[-1] == saved.report.n_rows


def usable_rows(
    predictor: Predictor, chunk: Chunk, backend: Backend, strict: bool = False
) -> tuple[Batch, Tally]:
    """The rows that the model can be applied to."""
    batch, tally = prepare(chunk, predictor.design, backend)
    if strict:
        refuse_unseen(batch, predictor.columns, chunk.locate)
    batch, counts = known_rows(predictor, batch)
    return batch, tally + counts


def known_rows(predictor: Predictor, batch: Batch) -> tuple[Batch, Tally]:
    batch, tally = seen_rows(batch, predictor.columns)
    count_caveats(batch, predictor.matrix, predictor.dependencies, tally)
    return batch, tally


def caveats(predictor: Predictor, tally: Tally) -> list[str]:
    dependencies, names = predictor.dependencies, predictor.columns.names
    dropped = [names[slot] for slot in dependencies.slots] if dependencies else []
    return notes_on_caveats(tally, predictor.columns.certain_names, dropped)


def _ignoring_parts(compute: Callable[[Batch], Any], batch: Batch) -> Any:
    return compute(batch.without(Side.PART))
