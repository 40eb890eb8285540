"""A mean with its interval along an input: a curve over a number, or a mark for each level."""

from typing import Any, NamedTuple

import numpy as np

from purereg.data.chunk import Kind
from purereg.plots.canvas import MOST_LEVELS, label, show_dates, show_levels
from purereg.plots.inputs import Input
from purereg.plots.means import Band

_LEVEL_WIDTH = 0.7  # that the series share at a level, of the distance between levels


class Lane(NamedTuple):
    """Where one of several series stands beside a level's tick, and how wide it may be."""

    shift: float
    width: float


def lane(position: int, count: int) -> Lane:
    width = _LEVEL_WIDTH / count
    return Lane((position - (count - 1) / 2) * width, width)


def draw_curve(axes: Any, x: Any, band: Band, colour: Any) -> Any:
    if np.isfinite(band.lower).any():
        axes.fill_between(x, band.lower, band.upper, color=colour, alpha=0.2, linewidth=0)
    return axes.plot(x, band.mean, color=colour, linewidth=2)[0]


def draw_levels(axes: Any, shift: float, band: Band, colour: Any) -> Any:
    x = np.arange(len(band.mean)) + shift
    if np.isfinite(band.lower).any():
        axes.vlines(x, band.lower, band.upper, color="black", linewidth=1.5)
    size = 7 if len(x) < MOST_LEVELS / 3 else 4
    return axes.plot(x, band.mean, "D", color=colour, markeredgecolor="black", markersize=size)[0]


def label_along(axes: Any, along: Input, y: str, title: str = "") -> None:
    grid = axes.get_gridspec()
    label(axes, along.name, y if axes.get_subplotspec().is_first_col() else "", title)
    if along.levels:
        width = 0.85 * axes.figure.get_figwidth() / grid.ncols
        show_levels(axes, along.labels[:MOST_LEVELS], width)
    elif along.kind is Kind.DATE:
        show_dates(axes.xaxis)
    elif grid.ncols > 1:
        axes.locator_params(axis="x", nbins=5)


def crowding_remark(along: Input) -> str:
    if len(along.labels) <= MOST_LEVELS:
        return ""
    return f"The first {MOST_LEVELS} of {len(along.labels):,} levels of {along.name}."
