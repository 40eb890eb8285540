"""Runs of gradient descent side by side: their costs, and their paths over the cost's contours."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from purereg.plots.canvas import COLOURS, GREY, label, new_figure
from purereg.solvers.descent.landscape import RADII, Landscape
from purereg.solvers.descent.trial import Trial

Styled = list[tuple[Trial, dict[str, str]]]  # runs, each with its colour and dashes

_TITLES = {"mean": "Mean normalization", "zscore": "Z-scores", "none": "No normalization"}
_DASHES = ("-", "--", ":", "-.")  # for when the colours run out
_PANEL_WIDTH, _PANEL_HEIGHT = 4.6, 2.9
_STRIP_HEIGHT = 1.0
_CEILING = 1e300  # where an infinite cost is drawn, so that its line leaves through the top
# How far the view reaches above the first cost, as a power of the fall to the least one.
_HEADROOM = 0.45
_DEEPEST = 1e-8  # of the first cost: where the view ends if the least is next to nothing
_MARGIN = 1.3  # around the paths
_MARKED_STEPS = 30  # after these, dots would merge into the line
_DIVERGING_STEPS = 12  # more of a path that swings would cover the others


def descent_plot(
    formula: str, trials: Sequence[Trial], least_cost: float, landscapes: Mapping[str, Landscape]
) -> Figure:
    """A column of panels for each normalization. A rate has one colour in all of them."""
    names = list(dict.fromkeys(trial.normalize for trial in trials))
    rates = list(dict.fromkeys(trial.learning_rate for trial in trials))
    pens = cycle({"color": colour, "linestyle": dash} for dash in _DASHES for colour in COLOURS)
    styles = dict(zip(rates, pens))
    remarks = ["α is the learning rate. The dashed grey line is the least possible cost."]
    view = _view(trials[0].costs[0], least_cost)
    heights = {"costs": _PANEL_HEIGHT}
    if any(not cost <= view[1] for trial in trials for cost in trial.costs):
        heights = {"soaring": _STRIP_HEIGHT, **heights}
        remarks.append("The strip on top follows the costs that rise out of view.")
    if landscapes:
        heights["paths"] = _PANEL_HEIGHT
        remarks.append(
            "Over the contours, the normalized columns' coefficients go from the circle "
            "towards the star. Dots are the first steps, and a cross is a stop."
        )
    size = (max(_PANEL_WIDTH * len(names), 7), sum(heights.values()) + 1.8)
    figure = new_figure(formula, remarks, size)
    grid = figure.subplots(
        len(heights), len(names), squeeze=False, height_ratios=list(heights.values())
    )
    for name, column in zip(names, grid.T):
        panels = dict(zip(heights, column))
        own = [(trial, styles[trial.learning_rate]) for trial in trials if trial.normalize == name]
        _draw_costs(panels["costs"], own, least_cost, view)
        if "soaring" in panels:
            panels["soaring"].sharex(panels["costs"])
            _draw_soaring(panels["soaring"], own, view[1])
        if landscapes:
            _draw_contours(panels["paths"], landscapes[name], least_cost)
            _draw_paths(panels["paths"], own, landscapes[name])
        next(axes for axes in column if axes.axison).set_title(_TITLES[name], fontsize=10)
    return figure


def _view(first: float, least: float) -> tuple[float, float]:
    """The range of costs that shows the fall from the first to the least."""
    first = first or 1.0
    floor = max(least, _DEEPEST * first)
    fall = max(first / floor, 1.1)
    return floor / fall**0.05, min(first * fall**_HEADROOM, _CEILING / 10)


def _draw_costs(axes: Any, trials: Styled, least: float, view: tuple[float, float]) -> None:
    bottom, top = view
    _draw_curves(axes, trials)
    axes.axhline(least, color=GREY, linestyle="--", linewidth=0.8)
    axes.set_xscale("symlog", linthresh=1, linscale=0.5)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    longest = max(trial.iterations for trial, _ in trials)
    axes.set(xlim=(0, 1.3 * max(longest, 10)), ylim=view)
    axes.set_yscale("log" if top > 20 * bottom else "linear")
    label(axes, "Iteration", "Cost")
    axes.legend(loc="upper right", fontsize=8, ncols=2, columnspacing=1, handlelength=1.5)


def _draw_soaring(axes: Any, trials: Styled, bottom: float) -> None:
    costs = [cost for trial, _ in trials for cost in trial.costs if cost < _CEILING]
    if all(cost <= bottom for trial, _ in trials for cost in trial.costs):
        axes.set_axis_off()
        return
    rise = max(np.log10(max([bottom, *costs])) - np.log10(bottom), 1)
    axes.set_ylim(bottom, 10 ** min(np.log10(bottom) + 1.15 * rise, np.log10(_CEILING)))
    axes.set_yscale("log")
    _draw_curves(axes, trials)
    axes.yaxis.set_major_locator(LogLocator(numticks=4))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.tick_params(labelbottom=False)
    label(axes, "", "Cost")


def _draw_curves(axes: Any, trials: Styled) -> None:
    """A dot marks where a run ends."""
    for trial, style in trials:
        name = f"α = {trial.learning_rate:g}: {trial.outcome}"
        costs = np.fmin(trial.costs, _CEILING)
        width = 0.9 if trial.outcome == "diverged" else 1.6
        axes.plot(costs, label=name, lw=width, marker="o", markersize=4, markevery=[-1], **style)


def _draw_contours(axes: Any, landscape: Landscape, least: float) -> None:
    """One for the typical cost of each ring.

    Along a ray, the cost's height over the least is near a power of the radius. So few rings are
    enough to interpolate their logarithms, and for least squares that is exact.
    """
    rings = np.array(landscape.rings)
    outward = (rings[0, :, :2] - landscape.optimum) / RADII[0]
    heights = np.log(np.fmax(np.fmin(rings[:, :, 2], _CEILING) - least, 1 / _CEILING))
    levels = np.median(heights[1:-1], axis=1)
    radii = np.exp([np.interp(levels, ray, np.log(RADII), np.nan, np.nan) for ray in heights.T])
    contours = landscape.optimum + radii.T[:, :, None] * outward
    closed = np.concatenate([contours, contours[:, :1]], axis=1)
    axes.add_collection(LineCollection(list(closed), colors="#b5b5b5", linewidths=0.7))
    label(axes, *(f"β of {name}" for name in landscape.names))
    axes.grid(False)


def _draw_paths(axes: Any, trials: Styled, landscape: Landscape) -> None:
    optimum = np.array(landscape.optimum)
    # A coefficient that need not move still gets the width of a contour.
    reach = np.fmax(abs(optimum), np.ptp(np.array(landscape.rings[1])[:, :2], axis=0))
    paths = [np.array(trial.path)[:, landscape.positions] for trial, _ in trials]
    for (trial, _), path in zip(trials, paths):
        if trial.outcome != "diverged":
            reach = np.fmax(reach, abs(path - optimum).max(axis=0))
    # Slower runs follow the same line for less of the way, so they are drawn last.
    for (trial, style), path in sorted(zip(trials, paths), key=lambda p: -p[0][0].learning_rate):
        if trial.outcome == "diverged":
            path, style = _in_sight(path, optimum, reach), {**style, "linestyle": ":"}
        marked = slice(1, _MARKED_STEPS)
        axes.plot(*path.T, marker="o", markersize=3, markevery=marked, linewidth=1, **style)
        if trial.outcome == "stopped":
            axes.plot(*path[-1], "X", color=style["color"], markeredgecolor="white", markersize=9)
    axes.plot(0, 0, "o", color="black", markerfacecolor="white", markersize=6)
    axes.plot(*optimum, "*", color="black", markersize=10)
    low, high = optimum - _MARGIN * reach, optimum + _MARGIN * reach
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.locator_params(nbins=6)


def _in_sight(path: Any, optimum: Any, reach: Any) -> Any:
    """The first steps of a diverging path, up to the one that leaves the view."""
    path = path[: _DIVERGING_STEPS + 1]
    outside = np.flatnonzero(~(abs(path - optimum) <= _MARGIN * reach).all(axis=1))
    return path[: outside[0] + 1] if outside.size else path
