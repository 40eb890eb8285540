"""The fitted surface over two inputs, and the data as partial residuals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from purereg.data.chunk import Kind
from purereg.errors import PureregError, option
from purereg.model.saved import Saved
from purereg.plots.canvas import Dots, legend, literal, new_figure, palette, show_dates
from purereg.plots.inputs import (
    Input,
    check_shown,
    describe_inputs,
    held_remark,
    holding,
    source_remarks,
)
from purereg.plots.means import (
    Observed,
    adjusted,
    adjustment_remark,
    dependency_remark,
    mean_name,
    predicted,
    weight_remark,
)
from purereg.plots.sample import Sample
from purereg.plots.subject import Subject

_GRID_POINTS = 30


def surface_plot(subject: Subject) -> Figure:
    saved, family = subject.saved, subject.saved.predictor.family
    sample = subject.sample()
    inputs = describe_inputs(saved, sample, subject.named)
    across = [found for found in inputs if not found.levels][:2]
    check_shown(subject.named, across)
    if len(across) < 2:
        raise PureregError(
            f"A surface needs two inputs that are numbers. Try {option('kind', 'fit')}."
        )
    held = [found for found in inputs if found not in across]
    remarks = [*_remarks(saved, sample, held), *source_remarks(sample, across[0])]
    figure = new_figure(saved.report.formula, remarks, (7.5, 6.2))
    axes = figure.add_subplot(projection="3d", computed_zorder=False)
    _draw_surfaces(axes, saved, across, held)
    if sample and family.terms_by_class:
        _draw_classes(axes, saved, sample, across)
    elif sample:
        _draw_rows(axes, saved, sample, across, held)
    _label(axes, across, mean_name(saved))
    return figure


def _remarks(saved: Saved, sample: Sample | None, held: list[Input]) -> Iterator[str]:
    family = saved.predictor.family
    yield held_remark(held)
    if sample is None:
        return
    if family.terms_by_class:
        yield "Points on the floor show each row's class."
    elif held and not family.categorical:
        yield adjustment_remark(family)
    yield dependency_remark(saved, holding(held, sample.values))
    yield weight_remark(saved, sample)


def _draw_surfaces(axes: Any, saved: Saved, across: list[Input], held: list[Input]) -> None:
    x, y = np.meshgrid(*(found.grid(_GRID_POINTS) for found in across))
    varied = {across[0].name: x.ravel().tolist(), across[1].name: y.ravel().tolist()}
    heights = [z.reshape(x.shape) for z in predicted(saved, holding(held, varied)).mean.T]
    family = saved.predictor.family
    if family.terms_by_class:
        # Surfaces that cross cannot be drawn one behind the other, so they are meshes.
        colours = palette(len(heights))
        for z, colour in zip(heights, colours):
            axes.plot_wireframe(
                x, y, z, color=colour, linewidth=0.7, rcount=15, ccount=15, zorder=2
            )
        entries = [(Patch(color=colour), name) for colour, name in zip(colours, family.classes)]
        legend(axes, entries, saved.report.response, loc="upper left")
    else:
        axes.plot_surface(x, y, heights[0], cmap="viridis", alpha=0.6, linewidth=0, zorder=2)
    # From near the lowest corner the surface shows its face, and correlated points their spread.
    z = heights[0]
    corner = np.argmin([z[0, 0], z[0, -1], z[-1, -1], z[-1, 0]])
    axes.view_init(22, -108 + 90 * int(corner))


def _draw_rows(
    axes: Any, saved: Saved, sample: Sample, across: list[Input], held: list[Input]
) -> None:
    actual, fitted, weights = Observed.of(saved, sample.values)
    target = predicted(saved, holding(held, sample.values)).mean
    z = adjusted(saved.predictor.family, actual, fitted, target)[:, 0]
    cloud = np.array([*(sample.values[found.name] for found in across), z])
    areas = Dots.of(weights).areas / 2
    # Points below the surface are drawn behind it.
    for order, side in ((1, z < target[:, 0]), (3, z >= target[:, 0])):
        axes.scatter(
            *cloud[:, side], s=areas[side], color="#222222", alpha=0.5, linewidths=0, zorder=order
        )


def _draw_classes(axes: Any, saved: Saved, sample: Sample, across: list[Input]) -> None:
    actual, _fitted, weights = Observed.of(saved, sample.values)
    cloud, dots = np.array([sample.values[found.name] for found in across]), Dots.of(weights)
    for has_class, colour in zip(actual.T == 1, palette(actual.shape[1])):
        areas = dots.areas[has_class]
        axes.scatter(
            *cloud[:, has_class], 0, s=areas, color=colour, alpha=dots.alpha, linewidths=0, zorder=1
        )


def _label(axes: Any, across: list[Input], height: str) -> None:
    axes.set_box_aspect(None, zoom=0.9)
    names = [across[0].name, across[1].name, height]
    for axis, name in zip((axes.xaxis, axes.yaxis, axes.zaxis), names):
        axis.set_label_text(literal(name, 40))
        axis.labelpad = 10
        axis.get_major_locator().set_params(nbins=5)
    for axis, shown in zip((axes.xaxis, axes.yaxis), across):
        if shown.kind is Kind.DATE:
            show_dates(axis)
