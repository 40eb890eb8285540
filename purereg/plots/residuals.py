"""Residuals against the fit, their distribution and spread, and each row's influence."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.plots.canvas import (
    COLOURS,
    GUIDE,
    Dots,
    label,
    legend,
    name_points,
    new_figure,
    palette,
    show_logarithms,
)
from purereg.plots.findings import Findings, Rows
from purereg.plots.means import bin_means, bins_of, mean_name
from purereg.plots.row_residuals import deviance_residuals
from purereg.plots.subject import Subject
from purereg.plots.values import evaluate

_LARGE_COOKS_DISTANCE = 0.5  # the usual mark of a row that moves the fit


def residual_plot(subject: Subject) -> Figure:
    findings, family = Findings.of(subject), subject.saved.predictor.family
    panels = [_against_fit, _normal_quantiles, _spread]
    if family.categorical:
        panels = [_classes_against_fit]
    if findings.has_leverages:
        panels.append(_influence)
    shape, size = (1, len(panels)), (3 + 3.3 * len(panels), 4.6)
    if len(panels) == 4:
        shape, size = (2, 2), (9.5, 7.5)
    figure = new_figure(subject.saved.report.formula, findings.remarks(), size)
    for draw, axes in zip(panels, figure.subplots(*shape, squeeze=False).ravel()):
        draw(axes, findings)
    return figure


def _against_fit(axes: Any, findings: Findings) -> None:
    rows, name = findings.rows, findings.residual_name
    if findings.saved.predictor.family.least_squares and np.ptp(rows.observed.weights):
        name = "weighted residual"
    name = name[0].upper() + name[1:]
    _along_fit(axes, findings, lambda rows: rows.pearson, name, "Residuals against fit")
    axes.axhline(0, **GUIDE)


def _spread(axes: Any, findings: Findings) -> None:
    name = f"√|Standardized {findings.residual_name}|"
    _along_fit(
        axes, findings, lambda rows: np.sqrt(abs(rows.standardized)), name, "Spread against fit"
    )


def _along_fit(
    axes: Any, findings: Findings, height: Callable[[Rows], Any], name: str, title: str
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


def _classes_against_fit(axes: Any, findings: Findings) -> None:
    actual, fitted, weights = findings.rows.observed
    count, lines = actual.shape[1], []
    for y, p, colour in zip(actual.T, fitted.T, palette(count)):
        findings.dots.draw(axes, p, y - p, colour)
        lines.append(_trend(axes, p, y - p, weights, colour if count > 1 else COLOURS[1]))
    if count > 1:
        classes = findings.saved.predictor.family.classes
        legend(axes, list(zip(lines, classes)), findings.saved.report.response, loc="lower left")
    axes.axhline(0, **GUIDE)
    label(axes, "Fitted probability", "Outcome (0 or 1) minus probability", "Residuals against fit")

    def own_class(rows: Rows) -> tuple[Any, Any]:
        y, p, _ = rows.observed
        own = np.arange(len(y)), y.argmax(axis=1)
        return p[own], (y - p)[own]

    _name_worst(axes, findings, "residual", own_class)


def _normal_quantiles(axes: Any, findings: Findings) -> None:
    predictor, family = findings.saved.predictor, findings.saved.predictor.family

    def heights(rows: Rows) -> Any:
        if family.least_squares:
            return rows.standardized
        roots = evaluate(predictor, rows.values, partial(deviance_residuals, predictor))["deviance"]
        return rows.standardized * roots / np.fmax(abs(rows.pearson), np.finfo(float).tiny)

    y = heights(findings.rows)
    ordered = np.sort(y[np.isfinite(y)])
    shares = (np.arange(len(ordered)) + 0.5) / len(ordered)
    quantiles = np.array(list(map(NormalDist().inv_cdf, shares)))
    Dots.of(np.ones(len(ordered))).draw(axes, quantiles, ordered, COLOURS[0])
    axes.axline((0, 0), slope=1, **GUIDE)
    name = "residual" if family.least_squares else "deviance residual"
    label(axes, "Normal quantile", f"Standardized {name}", "Normal Q-Q")

    def spot(rows: Rows) -> tuple[Any, Any]:
        return np.interp(heights(rows), ordered, quantiles), heights(rows)

    if findings.sample.size == findings.sample.population:  # outside a sample, a row has no rank
        _name_worst(axes, findings, "residual", spot)


def _influence(axes: Any, findings: Findings) -> None:
    rows = findings.rows
    findings.dots.draw(axes, rows.leverages, rows.standardized, COLOURS[0])
    label(axes, "Leverage", f"Standardized {findings.residual_name}", "Influence")
    axes.axhline(0, **GUIDE)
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
    axes: Any, findings: Findings, measure: str, spot: Callable[[Rows], tuple[Any, Any]]
) -> None:
    if worst := findings.worst.get(measure):
        name_points(axes, *spot(worst), worst.places)
