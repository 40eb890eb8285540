"""Durbin and Watson's statistic Σ (eₜ − eₜ₋₁)² / Σ eₜ², of the fitted rows in input order."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from purereg.access import Access, reading
from purereg.design.batch import Batch
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset
from purereg.execution.merging import is_finite, merged
from purereg.execution.shard import Shard
from purereg.model.diagnostics import fitted_residuals
from purereg.model.predictor import Predictor
from purereg.model.row_results import RowJob, usable_rows, was_split
from purereg.model.saved import Saved


class Steps(NamedTuple):
    """Of consecutive rows. Adding the next ones brings in the step across their seam."""

    rows: int
    first: float
    last: float
    steps: float  # the sum of their squares
    squares: float

    @classmethod
    def of(cls, predictor: Predictor, batch: Batch) -> Steps | None:
        if predictor.family.terms_by_class or not batch.size:
            return None
        residuals = fitted_residuals(predictor, batch)
        if not len(residuals):
            return None
        steps = residuals[1:] - residuals[:-1]
        sums = (float((values * values).sum()) for values in (steps, residuals))
        return cls(len(residuals), residuals[0, 0], residuals[-1, 0], *sums)

    def __add__(self, later: Steps) -> Steps:  # type: ignore[override]
        seam = later.first - self.last
        steps = self.steps + seam * seam + later.steps
        squares = self.squares + later.squares
        return Steps(self.rows + later.rows, self.first, later.last, steps, squares)

    def is_finite(self) -> bool:
        return is_finite(self.squares)


def statistic(predictor: Predictor, steps: Steps | None) -> float | None:
    """None where there is no step, or the residuals are only rounding."""
    if steps is None or steps.rows < 2 or not steps.squares:
        return None
    if predictor.inverse is not None and not predictor.dispersion:
        return None
    return steps.steps / steps.squares


def durbin_watson(saved: Saved, data: Any, y: Any, access: Access) -> float | None:
    if saved.predictor.family.terms_by_class:
        raise PureregError(
            "Durbin and Watson's statistic needs one residual for each row, and with several "
            "classes a row has several."
        )
    design = saved.predictor.design
    with reading(design, data, access, y, labelled=True, weighted=True, split=saved.split) as rows:
        return statistic(saved.predictor, rows.run(partial(_all_steps, saved)))


def _all_steps(saved: Saved, data: Dataset) -> Steps | None:
    job = RowJob.diagnosing(saved, data.backend, was_split(saved, data), Steps.of)
    steps: Steps | None = data.verified(merged(data.each(partial(_steps_by_chunk, job))))
    return steps


def _steps_by_chunk(job: RowJob, shard: Shard) -> Iterator[Steps | None]:
    for chunk in shard.chunks():
        yield job.summary(usable_rows(job.predictor, chunk, shard.preparation.backend)[0])
