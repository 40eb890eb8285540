"""The fitted curve with its band, and the data as partial residuals."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from purereg.errors import PureregError, counted
from purereg.families import Family
from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, GREY, MOST_LEVELS, Dots, legend, palette, panelled
from purereg.plots.inputs import (
    Input,
    check_shown,
    describe_inputs,
    held_remark,
    holding,
    source_remarks,
)
from purereg.plots.marks import Lane, crowding_remark, draw_curve, draw_levels, label_along, lane
from purereg.plots.means import (
    Band,
    Observed,
    adjusted,
    adjustment_remark,
    bin_means,
    bins_of,
    dependency_remark,
    level_name,
    mean_name,
    predicted,
    weight_remark,
)
from purereg.plots.sample import Sample
from purereg.plots.subject import Subject

_CURVE_POINTS = 200
# Up to so many, a curve visits the rows' own values too, where a condition or date part may jump.
_MOST_VISITED = 1000
_JITTER = 0.35  # of a lane's width, to either side


class _View(NamedTuple):
    along: Input
    by: Input | None  # a small category, with a curve for each level
    held: list[Input]

    @property
    def groups(self) -> list[str]:
        return self.by.labels if self.by else [""]


class _Cloud(NamedTuple):
    """The rows that can be drawn."""

    x: Any  # for a category, the position of the level
    groups: Any
    observed: Observed
    target: Any  # the fit at each row, with the other inputs held

    @classmethod
    def of(cls, saved: Saved, sample: Sample, view: _View) -> _Cloud:
        along, by, held = view
        x = _positions(along, sample)
        groups = _positions(by, sample) if by else np.zeros(sample.size)
        observed = Observed.of(saved, sample.values)
        target = predicted(saved, holding(held, sample.values)).mean if held else observed.fitted
        shown = np.isfinite(target[:, 0]) & ((x < MOST_LEVELS) | (along.levels is None))
        return cls(x[shown], groups[shown], Observed(*(a[shown] for a in observed)), target[shown])


class _Series(NamedTuple):
    """The rows that go with one curve."""

    group: int
    column: int  # of the means, which have one for each class
    lane: Lane | None  # along a category
    colour: Any


def fit_plot(subject: Subject) -> Figure:
    """Colours tell the groups apart, or else the classes, and then each group has a panel."""
    saved, family = subject.saved, subject.saved.predictor.family
    sample = subject.sample()
    view = _view(describe_inputs(saved, sample, subject.named))
    check_shown(subject.named, [view.along, view.by])
    cloud = _Cloud.of(saved, sample, view) if sample else None
    by_class = family.terms_by_class
    names = list(family.classes) if by_class else view.groups
    remarks = _remarks(saved, view, sample, cloud)
    figure, panels = panelled(saved.report.formula, remarks, len(view.groups) if by_class else 1)
    curves = [_curve(saved, view, cloud, group) for group in range(len(view.groups))]
    if all(np.isnan(band.mean).all() for _, band in curves):
        raise PureregError(
            "The model has not seen the baseline levels together. Pass the data too."
        )
    colours, handles = palette(len(names)), {}
    for group, column in product(range(len(curves)), range(len(names) if by_class else 1)):
        axes, position = (panels[group], column) if by_class else (panels[0], group)
        x, bands = curves[group]
        band, colour = bands.column(column), colours[position]
        own_lane = lane(position, len(names)) if view.along.levels else None
        if cloud:
            series = _Series(group, column, own_lane, colour if len(names) > 1 else GREY)
            draw = _draw_shares if family.categorical else _draw_rows
            draw(axes, family, cloud, series)
        if own_lane:
            handles[position] = draw_levels(axes, own_lane.shift, band, colour)
        else:
            handles[position] = draw_curve(axes, x, band, colour)
    for axes, level in zip(panels, view.groups):
        title = f"{view.by.name} = {level}" if view.by and by_class else ""
        label_along(axes, view.along, mean_name(saved), title)
    if len(names) > 1:
        heading = view.by.name if view.by and not by_class else saved.report.response
        legend(panels[-1], list(zip(handles.values(), names)), heading)
    return figure


def _view(inputs: list[Input]) -> _View:
    along, *rest = inputs
    by = next((other for other in rest if 1 < len(other.labels) <= len(COLOURS)), None)
    return _View(along, by, [other for other in rest if other is not by])


def _positions(shown: Input, sample: Sample) -> Any:
    values = sample.values[shown.name]
    return np.array([shown.level_of(v) for v in values] if shown.levels else values, dtype=float)


def _curve(saved: Saved, view: _View, cloud: _Cloud | None, group: int) -> tuple[list[Any], Band]:
    along, by, held = view
    own = np.unique(cloud.x[cloud.groups == group]).tolist() if cloud else []
    if along.levels:
        x = [along.value_of(label) for label in along.labels[:MOST_LEVELS]]
    else:
        if len(own) > 1:  # a group's curve stops where its data does
            along = along._replace(low=own[0], high=own[-1])
        x = sorted({*along.grid(_CURVE_POINTS), *(own if len(own) <= _MOST_VISITED else [])})
    if by:
        held = [*held, by._replace(typical=by.value_of(by.labels[group]))]
    return x, predicted(saved, holding(held, {along.name: x}), banded=True)


def _draw_rows(axes: Any, family: Family, cloud: _Cloud, series: _Series) -> None:
    actual, fitted, weights = cloud.observed
    x, y = cloud.x, adjusted(family, actual, fitted, cloud.target)[:, series.column]
    if series.lane:
        jitter = np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(x))
        x = x + series.lane.shift + series.lane.width * jitter
    Dots.of(weights).draw(axes, x, y, series.colour, cloud.groups == series.group)


def _draw_shares(axes: Any, family: Family, cloud: _Cloud, series: _Series) -> None:
    """One row's class says little about a probability, so rows are pooled."""
    actual, fitted, weights = cloud.observed
    rows = np.flatnonzero(cloud.groups == series.group)
    if series.lane:
        bins = [rows[cloud.x[rows] == level] for level in np.unique(cloud.x[rows])]
        shift = series.lane.shift + _JITTER * series.lane.width
    else:
        bins = [rows[inside] for inside in bins_of(cloud.x[rows])]
        shift = 0.0
    means = (bin_means(a[:, series.column], weights, bins) for a in (actual, fitted, cloud.target))
    x, y = bin_means(cloud.x, weights, bins) + shift, adjusted(family, *means)
    axes.scatter(x, y, s=30, facecolors="white", edgecolors=[series.colour], zorder=3)
    if not family.terms_by_class and not series.lane:
        Dots.of(weights).draw(axes, cloud.x, actual[:, series.column], series.colour, rows)


def _remarks(
    saved: Saved, view: _View, sample: Sample | None, cloud: _Cloud | None
) -> Iterator[str]:
    family = saved.predictor.family
    if saved.predictor.covariance is not None:
        marks = "Bars" if view.along.levels else "Shading"
        yield f"{marks}: {level_name(saved)} confidence interval of the mean."
    yield held_remark(view.held)
    if sample and cloud:
        yield dependency_remark(saved, holding(view.held, sample.values))
        if family.categorical:
            yield f"Rings: observed shares {'at each level' if view.along.levels else 'in bins'}."
        if view.held:
            yield adjustment_remark(family)
        yield weight_remark(saved, sample)
        if len(cloud.x) < sample.size and not crowding_remark(view.along):
            hidden = counted(sample.size - len(cloud.x), "row")
            yield f"Left out: {hidden} whose levels never occur with the held ones."
    yield crowding_remark(view.along)
    yield from source_remarks(sample, view.along)
