"""Residuals against the fit, their distribution and spread, and each row's influence."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from purereg.design.sides import Side
from purereg.model.diagnostics import diagnostics
from purereg.model.row_results import RowJob, was_split
from purereg.model.saved import Saved
from purereg.plots.canvas import (
    COLOURS,
    GREY,
    Dots,
    label,
    legend,
    name_points,
    new_figure,
    palette,
    show_logarithms,
)
from purereg.plots.means import Observed, bin_means, bins_of, mean_name, weight_remark
from purereg.plots.row_residuals import badness, deviance_residuals, residuals
from purereg.plots.sample import Sample, Sampling, Values, evaluate, sample_rows
from purereg.plots.subject import Subject

_LARGE_COOKS_DISTANCE = 0.5  # the usual mark of a row that moves the fit
_GUIDE = {"color": GREY, "linewidth": 1, "linestyle": "--"}


class _Rows(NamedTuple):
    """`standardized` and `leverages` are NaN in rows that the model was not fitted to."""

    values: Values
    observed: Observed
    pearson: Any
    standardized: Any
    leverages: Any
    held_out: Any
    places: list[str]

    @classmethod
    def of(cls, saved: Saved, values: Values, places: list[str]) -> _Rows:
        diagnose = partial(diagnostics, saved.predictor)
        found = evaluate(saved.predictor, values, partial(residuals, saved.predictor, diagnose))
        columns = [np.array(found[n]) for n in ("pearson", "standardized_residual", "leverage")]
        parts = np.array(values.get(Side.PART.hidden, np.zeros(len(columns[0]))))
        return cls._make([values, Observed.of(saved, values), *columns, parts > 0, places])

    @property
    def fitted(self) -> Any:
        return self.observed.fitted[:, 0]


class _Findings(NamedTuple):
    saved: Saved
    rows: _Rows
    worst: dict[str, _Rows]
    is_whole: bool  # whether the rows are all of the data

    @property
    def dots(self) -> Dots:
        return Dots.of(self.rows.observed.weights)

    @property
    def residual_name(self) -> str:
        return "residual" if self.saved.predictor.family.least_squares else "Pearson residual"


def residual_plot(subject: Subject) -> Figure:
    saved, family = subject.saved, subject.saved.predictor.family
    job = RowJob.diagnosing(saved, subject.rows.backend, was_split(saved, subject.rows))
    measures = partial(badness, job.predictor, job.compute)
    sample = sample_rows(
        saved.predictor, subject.rows, Sampling(parts="part" in job.labels, badness=measures)
    )
    rows = _Rows.of(saved, sample.values, [])
    worst = {measure: _Rows.of(saved, *found) for measure, found in sample.worst.items()}
    panels = (
        [_classes_against_fit] if family.categorical else [_against_fit, _normal_quantiles, _spread]
    )
    lacks_weights = saved.report.weights and saved.report.weights not in sample.values
    if np.isfinite(rows.standardized).any() and not lacks_weights:
        panels.append(_influence)
    else:
        deviation = np.sqrt(np.mean(rows.pearson**2)) or 1.0
        rows = rows._replace(standardized=rows.pearson / deviation)
        worst = {
            m: found._replace(standardized=found.pearson / deviation) for m, found in worst.items()
        }
    findings = _Findings(saved, rows, worst, sample.size == sample.population)
    shape, size = (
        ((2, 2), (9.5, 7.5))
        if len(panels) == 4
        else ((1, len(panels)), (3 + 3.3 * len(panels), 4.6))
    )
    figure = new_figure(saved.report.formula, _remarks(findings, sample), size)
    for draw, axes in zip(panels, figure.subplots(*shape, squeeze=False).ravel()):
        draw(axes, findings)
    return figure


def _remarks(findings: _Findings, sample: Sample) -> Iterator[str]:
    family = findings.saved.predictor.family
    yield "Solid lines join the means of equally large bins."
    if findings.worst:
        yield "The worst rows of all the data are labelled, by residual and by Cook's distance."
    if not family.least_squares and not family.categorical:
        yield "Deviance residuals are only roughly normal, and not where many outcomes are 0."
    if findings.rows.held_out.any() and not family.categorical:
        yield "Green points are held-out rows."
    if findings.rows.held_out.any() and np.isfinite(findings.rows.leverages).any():
        yield "Only training rows have a standardized residual and a leverage."
    yield weight_remark(findings.saved, sample)
    yield from sample.remarks


def _against_fit(axes: Any, findings: _Findings) -> None:
    rows, name = findings.rows, findings.residual_name
    if findings.saved.predictor.family.least_squares and np.ptp(rows.observed.weights):
        name = "weighted residual"
    _along_fit(
        axes,
        findings,
        lambda rows: rows.pearson,
        name[0].upper() + name[1:],
        "Residuals against fit",
    )
    axes.axhline(0, **_GUIDE)


def _spread(axes: Any, findings: _Findings) -> None:
    name = f"√|Standardized {findings.residual_name}|"
    _along_fit(
        axes, findings, lambda rows: np.sqrt(abs(rows.standardized)), name, "Spread against fit"
    )


def _along_fit(
    axes: Any, findings: _Findings, height: Callable[[_Rows], Any], name: str, title: str
) -> None:
    rows, y = findings.rows, height(findings.rows)
    findings.dots.draw(axes, rows.fitted, y, COLOURS[0], ~rows.held_out)
    if rows.held_out.any():
        findings.dots.draw(axes, rows.fitted, y, COLOURS[2], rows.held_out)
    _trend(axes, rows.fitted, y, np.ones(len(y)), COLOURS[1])
    label(axes, f"Fitted {mean_name(findings.saved)}", name, title)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    if findings.saved.report.link == "log":
        show_logarithms(axes)
    _name_worst(axes, findings, "residual", lambda rows: (rows.fitted, height(rows)))


def _classes_against_fit(axes: Any, findings: _Findings) -> None:
    actual, fitted, weights = findings.rows.observed
    count, lines = actual.shape[1], []
    for y, p, colour in zip(actual.T, fitted.T, palette(count)):
        findings.dots.draw(axes, p, y - p, colour)
        lines.append(_trend(axes, p, y - p, weights, colour if count > 1 else COLOURS[1]))
    if count > 1:
        classes = findings.saved.predictor.family.classes
        legend(axes, list(zip(lines, classes)), findings.saved.report.response, loc="lower left")
    axes.axhline(0, **_GUIDE)
    label(axes, "Fitted probability", "Outcome (0 or 1) minus probability", "Residuals against fit")

    def own_class(rows: _Rows) -> tuple[Any, Any]:
        y, p, _ = rows.observed
        own = np.arange(len(y)), y.argmax(axis=1)
        return p[own], (y - p)[own]

    _name_worst(axes, findings, "residual", own_class)


def _normal_quantiles(axes: Any, findings: _Findings) -> None:
    predictor, family = findings.saved.predictor, findings.saved.predictor.family

    def heights(rows: _Rows) -> Any:
        if family.least_squares:
            return rows.standardized
        roots = evaluate(predictor, rows.values, partial(deviance_residuals, predictor))["deviance"]
        return rows.standardized * roots / np.fmax(abs(rows.pearson), np.finfo(float).tiny)

    y = heights(findings.rows)
    ordered = np.sort(y[np.isfinite(y)])
    quantiles = np.array(
        [NormalDist().inv_cdf((i + 0.5) / len(ordered)) for i in range(len(ordered))]
    )
    Dots.of(np.ones(len(ordered))).draw(axes, quantiles, ordered, COLOURS[0])
    axes.axline((0, 0), slope=1, **_GUIDE)
    name = "residual" if family.least_squares else "deviance residual"
    label(axes, "Normal quantile", f"Standardized {name}", "Normal Q-Q")
    if findings.is_whole:  # a row from outside a sample has no rank in it
        _name_worst(
            axes,
            findings,
            "residual",
            lambda rows: (np.interp(heights(rows), ordered, quantiles), heights(rows)),
        )


def _influence(axes: Any, findings: _Findings) -> None:
    rows = findings.rows
    findings.dots.draw(axes, rows.leverages, rows.standardized, COLOURS[0])
    label(axes, "Leverage", f"Standardized {findings.residual_name}", "Influence")
    axes.axhline(0, **_GUIDE)
    axes.locator_params(axis="x", nbins=6)
    _name_worst(axes, findings, "influence", lambda rows: (rows.leverages, rows.standardized))
    axes.set(xlim=(0, axes.get_xlim()[1]), ylim=axes.get_ylim())
    grid = np.linspace(1e-3, 1, 300) * min(axes.get_xlim()[1], 0.999)
    reach = np.sqrt(_LARGE_COOKS_DISTANCE * findings.saved.predictor.rank * (1 - grid) / grid)
    if reach.min() < max(map(abs, axes.get_ylim())):
        axes.plot(grid, reach, grid, -reach, color=COLOURS[3], linewidth=1)
        axes.title.set_text(f"Influence, with curves at Cook's distance {_LARGE_COOKS_DISTANCE}")


def _trend(axes: Any, x: Any, y: Any, weights: Any, colour: Any) -> Any:
    rows = np.flatnonzero(np.isfinite(y))
    bins = [rows[inside] for inside in bins_of(x[rows])]
    return axes.plot(bin_means(x, weights, bins), bin_means(y, weights, bins), color=colour)[0]


def _name_worst(
    axes: Any, findings: _Findings, measure: str, spot: Callable[[_Rows], tuple[Any, Any]]
) -> None:
    if worst := findings.worst.get(measure):
        name_points(axes, *spot(worst), worst.places)
