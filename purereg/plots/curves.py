"""The data with the fitted curve and its band, or with the fitted surface."""

import random
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.data.chunk import Kind
from purereg.design.batch import Batch
from purereg.model.predictor import Results
from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, GREY, label, legend, literal, new_figure, points
from purereg.plots.inputs import Input, held
from purereg.plots.sample import Sample, Values, evaluate

_CURVE_POINTS, _SURFACE_POINTS, _MOST_LEVELS = 200, 30, 40


def fit_plot(
    saved: Saved, sample: Sample | None, along: Input, by: Input | None, rest: list[Input]
) -> Figure:
    banded = saved.predictor.covariance is not None
    level = f"{100 * saved.report.level:g}%"
    band = f"{'Bars' if along.levels else 'Shading'}: {level} confidence interval of the mean."
    crowded = along.levels and len(along.levels) > _MOST_LEVELS
    remarks = [band * banded, held(rest), _source_remark(sample, along)]
    remarks.append(f"The first {_MOST_LEVELS} of {len(along.levels or ())} levels." * bool(crowded))
    figure = new_figure(saved.report.formula, remarks)
    axes, entries = figure.add_subplot(), []
    groups = by.levels.labels if by and by.levels else [""]
    actual = _actual(saved, sample) if sample else []
    for group, (name, colour) in enumerate(zip(groups, COLOURS)):
        fixed = {i.name: i.typical for i in rest} | ({by.name: by.value_of(name)} if by else {})
        rows = [
            row
            for row in range(sample.size if sample else 0)
            if not (by and sample) or by.level_of(sample.values[by.name][row]) == group
        ]
        x = [sample.values[along.name][row] for row in rows] if sample else []
        y = [actual[row] for row in rows]
        if along.levels:
            offset = (group - (len(groups) - 1) / 2) * 0.7 / len(groups)
            handle = _draw_levels(
                axes, saved, along, fixed, x, y, colour, offset, 0.25 / len(groups)
            )
        else:
            # A group's curve stops where its data does.
            span = along._replace(low=min(x), high=max(x)) if len(set(x)) > 1 else along
            points(axes, x, y, colour if by else GREY, len(actual))
            handle = _draw_curve(axes, saved, span, fixed, colour)
        entries.append((handle, name))
    label(axes, along.name, _response_name(saved))
    if along.kind is Kind.DATE:
        _show_dates(axes.xaxis)
    if by:
        legend(axes, entries, by.name)
    return figure


def surface_plot(
    saved: Saved, sample: Sample | None, across: list[Input], rest: list[Input]
) -> Figure:
    remarks = [held(rest), _source_remark(sample, across[0])]
    figure = new_figure(saved.report.formula, remarks, (7.5, 6.2))
    axes: Any = figure.add_subplot(projection="3d", computed_zorder=False)
    x, y = np.meshgrid(*(i.grid(_SURFACE_POINTS) for i in across))
    varied = {across[0].name: x.ravel().tolist(), across[1].name: y.ravel().tolist()}
    z = np.reshape(
        _predicted(saved, varied, {i.name: i.typical for i in rest}, False)["mean"], x.shape
    )
    axes.plot_surface(x, y, z, cmap="viridis", alpha=0.6, linewidth=0, zorder=2)
    if sample:
        own = {i.name: sample.values[i.name] for i in across}
        fitted = _predicted(saved, own, {i.name: i.typical for i in rest}, False)["mean"]
        cloud = np.array([*own.values(), _actual(saved, sample)])
        # Points below the surface are drawn behind it.
        for order, side in ((1, cloud[2] < fitted), (3, cloud[2] >= fitted)):
            size = 12 if sample.size < 1000 else 3
            axes.scatter(
                *cloud[:, side], s=size, color="#222222", alpha=0.5, linewidths=0, zorder=order
            )
    # From near the lowest corner the surface shows its face, and correlated points their spread.
    corner = np.argmin([z[0, 0], z[0, -1], z[-1, -1], z[-1, 0]])
    axes.view_init(22, -108 + 90 * int(corner))
    axes.set_box_aspect(None, zoom=0.9)
    names = [across[0].name, across[1].name, _response_name(saved)]
    for axis, name, shown in zip((axes.xaxis, axes.yaxis, axes.zaxis), names, [*across, None]):
        axis.set_label_text(literal(name, 40))
        axis.labelpad = 10
        axis.get_major_locator().set_params(nbins=5)
        if shown and shown.kind is Kind.DATE:
            _show_dates(axis)
    return figure


def _draw_curve(axes: Any, saved: Saved, along: Input, fixed: dict[str, Any], colour: str) -> Any:
    grid = along.grid(_CURVE_POINTS)
    curve = _predicted(saved, {along.name: grid}, fixed, True)
    if "lower" in curve:
        axes.fill_between(
            grid, curve["lower"], curve["upper"], color=colour, alpha=0.2, linewidth=0
        )
    return axes.plot(grid, curve["mean"], color=colour, linewidth=2)[0]


def _draw_levels(
    axes: Any, saved: Saved, along: Input, fixed: dict[str, Any], x: list[Any], y: list[float],
    colour: str, offset: float, jitter: float,
) -> Any:  # fmt: skip
    assert along.levels is not None
    names, generator = along.levels.labels[:_MOST_LEVELS], random.Random(0)
    shown = [(at, value) for at, value in zip(map(along.level_of, x), y) if (at or 0) < len(names)]
    spots = [(at or 0) + offset + generator.uniform(-jitter, jitter) for at, _ in shown]
    points(axes, spots, [value for _, value in shown], colour if offset else GREY, len(x))
    means = _predicted(saved, {along.name: list(map(along.value_of, names))}, fixed, True)
    positions = [position + offset for position in range(len(names))]
    if "lower" in means:
        axes.vlines(positions, means["lower"], means["upper"], color="black", linewidth=1.5)
    slanted = sum(map(len, names)) > 60
    style: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(names)), [literal(name, 24) for name in names], **style)
    return axes.plot(positions, means["mean"], "D", color=colour, markeredgecolor="black", ms=7)[0]


def _predicted(saved: Saved, varied: Values, fixed: dict[str, Any], banded: bool) -> Values:
    predictor, size = saved.predictor, len(next(iter(varied.values())))
    interval = "confidence" if banded and predictor.covariance is not None else None
    values = {name: [value] * size for name, value in fixed.items()} | varied
    results = evaluate(
        predictor, values, partial(predictor.predictions, interval, saved.report.level)
    )
    return results | {"mean": results.get("probability", results["prediction"])}


def _actual(saved: Saved, sample: Sample) -> list[float]:
    classes = saved.predictor.family.classes

    def response(batch: Batch) -> Results:
        return {"actual": batch.outcomes(classes).shares.y}

    return evaluate(saved.predictor, sample.values, response)["actual"]


def _response_name(saved: Saved) -> str:
    name: str = saved.report.response
    return f"P({name} = {saved.report.positive})" if saved.predictor.family.categorical else name


def _source_remark(sample: Sample | None, along: Input) -> str:
    guessed = (
        "" if along.levels else "Drawn without the data, over the range that its spread suggests."
    )
    return sample.remark if sample else guessed


def _show_dates(axis: Any) -> None:
    """matplotlib also counts days from 1970."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator(maxticks=8)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
