"""Passes that give one row of results for each row of input."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Chunk
from purereg.data.convert import convert
from purereg.design.batch import Batch, Known, prepare
from purereg.design.tally import Tally
from purereg.execution.dataset import Dataset
from purereg.execution.feed import Feed
from purereg.options import check_value
from purereg.results.predictor import Columns, Predictor


class RowJob(NamedTuple):
    """Rows that cannot be used get NaN. `finish` runs where the rows are, to spread its cost."""

    predictor: Predictor
    compute: Callable[[Batch], Columns]
    strict: bool
    finish: Any = None  # called with each chunk and its results

    @classmethod
    def predicting(
        cls, predictor: Predictor, interval: str | None, level: float, unknown: str
    ) -> RowJob:
        for name, value in {"interval": interval, "level": level, "unknown": unknown}.items():
            check_value(name, value)
        predictor.check_interval(interval)
        return cls(
            predictor,
            partial(predictor.all_predictions, interval, float(level)),
            unknown == "error",
        )

    @classmethod
    def diagnosing(cls, predictor: Predictor) -> RowJob:
        return cls(predictor, predictor.diagnostics, False)

    def collected(self, data: Dataset) -> Columns:
        pieces = [columns for columns, _ in data.each(self)] or [self.empty(data)]
        columns = joined(pieces, data.backend)
        telling = columns.get("residual", columns.get("prediction"))
        if data.source.whole and telling is not None and not math.isfinite(telling.sum()):
            return data.checked(self.collected)
        return columns

    def empty(self, data: Dataset) -> Columns:
        """The columns that results have, without rows."""
        request, backend = data.recipe.request, data.backend
        chunk = convert(Chunk(0, {name: [] for name in request.kinds}, str), request, backend)
        return self.columns(chunk, backend)[0]

    def __call__(self, feed: Feed) -> Iterator[tuple[Any, Tally]]:
        for chunk in feed.chunks():
            columns, tally = self.columns(chunk, feed.recipe.backend)
            yield self.finish(chunk, columns) if self.finish else columns, tally

    def columns(self, chunk: Chunk, backend: Backend) -> tuple[Columns, Tally]:
        layout = self.predictor.evaluator.layout
        batch, tally = prepare(chunk, layout.design, backend, Known(layout.levels, self.strict))
        columns = self.compute(batch)
        if batch.kept is None:
            return columns, tally
        # Summing by position scatters the values, and an absent row's mean is 0 / 0.
        sums = backend.group_sums(list(columns.values()), batch.kept, chunk.size, False)[0]
        return {name: sums[:, j] / sums[:, 0] for j, name in enumerate(columns, 1)}, tally


def joined(pieces: list[Columns], backend: Backend) -> Columns:
    """The results of all chunks, one below the other."""
    if len(pieces) == 1:
        return pieces[0]
    if all(type(column.data) is list for column in pieces[0].values()):
        return {
            name: Matrix.from_columns([[x for piece in pieces for x in piece[name].column()]])
            for name in pieces[0]
        }
    return {name: backend.stack([piece[name].T for piece in pieces]).T for name in pieces[0]}
