"""What the residual plot shows: a sample's residuals and leverages, and the worst rows of all."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from purereg.design.sides import Side
from purereg.model.diagnostics import diagnostics
from purereg.model.row_results import RowJob, was_split
from purereg.model.saved import Saved
from purereg.plots.canvas import Dots
from purereg.plots.means import Observed, weight_remark
from purereg.plots.row_residuals import badness, residuals
from purereg.plots.sample import Sample, Sampling, sample_rows
from purereg.plots.subject import Subject
from purereg.plots.values import Values, evaluate


class Rows(NamedTuple):
    """`standardized` and `leverages` are NaN in rows that the model was not fitted to."""

    values: Values
    observed: Observed
    pearson: Any
    standardized: Any
    leverages: Any
    held_out: Any
    places: list[str]

    @classmethod
    def of(cls, saved: Saved, values: Values, places: list[str]) -> Rows:
        diagnose = partial(diagnostics, saved.predictor)
        found = evaluate(saved.predictor, values, partial(residuals, saved.predictor, diagnose))
        columns = [np.array(found[n]) for n in ("pearson", "standardized_residual", "leverage")]
        parts = np.array(values.get(Side.PART.hidden, np.zeros(len(columns[0]))))
        return cls._make([values, Observed.of(saved, values), *columns, parts > 0, places])

    @property
    def fitted(self) -> Any:
        return self.observed.fitted[:, 0]

    def standardized_by(self, deviation: float) -> Rows:
        return self._replace(standardized=self.pearson / deviation)


class Findings(NamedTuple):
    saved: Saved
    sample: Sample
    rows: Rows
    worst: dict[str, Rows]  # by measure
    has_leverages: bool  # without them, residuals are standardized by their own spread

    @classmethod
    def of(cls, subject: Subject) -> Findings:
        saved = subject.saved
        job = RowJob.diagnosing(saved, subject.rows.backend, was_split(saved, subject.rows))
        measures = partial(badness, job.predictor, job.compute)
        sampling = Sampling(parts="part" in job.labels, badness=measures)
        sample = sample_rows(saved.predictor, subject.rows, sampling)
        rows = Rows.of(saved, sample.values, [])
        worst = {measure: Rows.of(saved, *found) for measure, found in sample.worst.items()}
        lacks_weights = saved.report.weights and saved.report.weights not in sample.values
        if np.isfinite(rows.standardized).any() and not lacks_weights:
            return cls(saved, sample, rows, worst, has_leverages=True)
        deviation = np.sqrt(np.mean(rows.pearson**2)) or 1.0
        worst = {measure: found.standardized_by(deviation) for measure, found in worst.items()}
        return cls(saved, sample, rows.standardized_by(deviation), worst, has_leverages=False)

    @property
    def dots(self) -> Dots:
        return Dots.of(self.rows.observed.weights)

    @property
    def residual_name(self) -> str:
        return "residual" if self.saved.predictor.family.least_squares else "Pearson residual"

    def remarks(self) -> Iterator[str]:
        family = self.saved.predictor.family
        yield "Solid lines join the means of equally large bins."
        if self.worst:
            yield "The worst rows of all the data are labelled, by residual and by Cook's distance."
        if not family.least_squares and not family.categorical:
            yield "Deviance residuals are only roughly normal, and not where many outcomes are 0."
        if self.rows.held_out.any() and not family.categorical:
            yield "Green points are held-out rows."
        if self.rows.held_out.any() and np.isfinite(self.rows.leverages).any():
            yield "Only training rows have a standardized residual and a leverage."
        yield weight_remark(self.saved, self.sample)
        yield from self.sample.remarks
