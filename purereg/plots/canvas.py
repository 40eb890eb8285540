"""What every figure shares: its frame, colours, caption, and text that stays literal."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter
from matplotlib.transforms import Affine2D

from purereg.errors import one_line

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#555555"
# A line to compare the data with.
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": "--"}
MOST_LEVELS = 60  # whose names fit along an axis
_LONGEST_LABEL = 70
_TITLE_DENSITY, _REMARK_DENSITY = 11, 15  # characters to the inch
_LABEL_SPACING = 11  # points between the lines of labels that would collide
_PANELS_ACROSS = 3
# The area and opacity of a point, among fewer than so many.
_DOTS = {200: (22, 0.7), 1500: (12, 0.45), math.inf: (6, 0.3)}
_AREAS = (2, 300)  # of a weighted point: the least that is seen, and the most that hides little


class NotebookFigure(Figure):
    """Shows in a notebook without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def literal(text: str, longest: int = _LONGEST_LABEL) -> str:
    """matplotlib would typeset what stands between dollar signs."""
    text = one_line(text)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def new_figure(
    title: str, remarks: Iterable[str] = (), size: tuple[float, float] = (7.5, 5)
) -> Figure:
    figure = NotebookFigure(figsize=size, dpi=130, layout="constrained")
    figure.suptitle(literal(title, int(size[0] * _TITLE_DENSITY)), fontsize=11)
    caption = " ".join(filter(None, remarks))
    lines = textwrap.wrap(caption, int(size[0] * _REMARK_DENSITY), max_lines=6)
    if lines:
        figure.supxlabel("\n".join(literal(line, 400) for line in lines), fontsize=8, color=GREY)
    return figure


def label(axes: Any, x: str, y: str, title: str = "") -> None:
    axes.set_xlabel(literal(x))
    axes.set_ylabel(literal(y, 50))
    axes.set_title(literal(title), fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    axes.set_axisbelow(True)


def panelled(
    title: str, remarks: Iterable[str], count: int, shared: bool = True
) -> tuple[Figure, list[Any]]:
    """A figure with a grid of so many panels, whose vertical scale may be `shared`."""
    across = 2 if count == 4 else min(count, _PANELS_ACROSS)
    down = math.ceil(count / across)
    size = (7.5, 5) if count == 1 else (1.5 + 3.2 * across, 1.4 + 3 * down)
    figure = new_figure(title, remarks, size)
    panels = list(figure.subplots(down, across, sharey=shared, squeeze=False).ravel())
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]


def palette(count: int) -> list[Any]:
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [tuple(colour) for colour in colormaps["turbo"](np.linspace(0.05, 0.95, count))]


class Dots(NamedTuple):
    """The look of a figure's points: smaller and fainter, the more of them it has."""

    areas: Any
    alpha: float

    @classmethod
    def of(cls, weights: Any) -> Dots:
        """Areas are in proportion to the weights."""
        count = len(weights)
        area, alpha = next(look for fewer, look in _DOTS.items() if count < fewer)
        least, most = _AREAS
        if count and np.ptp(weights):
            area *= 2  # to leave room for the light rows
        unit = min(area / weights.mean(), most / weights.max()) if count else 0
        return cls(np.fmax(weights * unit, least), alpha)

    def draw(self, axes: Any, x: Any, y: Any, colour: Any, rows: Any = slice(None)) -> Any:
        # With one size for all, the points share one shape, which is much quicker to write.
        areas = self.areas[rows] if len(set(self.areas)) > 1 else self.areas[:1]
        return axes.scatter(x[rows], y[rows], s=areas, alpha=self.alpha, color=colour, linewidths=0)


def name_points(axes: Any, x: Any, y: Any, names: Sequence[str]) -> None:
    """Ring the points, and label each on the side where the panel has more room."""
    shown = [row for row in np.argsort(-y) if np.isfinite(x[row] + y[row])]
    axes.scatter(
        x[shown], y[shown], s=45, facecolors="none", edgecolors="black", linewidths=0.7, zorder=4
    )
    axes.autoscale_view()
    in_points = axes.transData + axes.figure.dpi_scale_trans.inverted() + Affine2D().scale(72)
    middle = (axes.transAxes - axes.transData).transform((0.5, 0.5))[0]
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    free = math.inf  # the height from which labels are still free to go down
    for row in shown:
        height = in_points.transform((x[row], y[row]))[1]
        drop = max(height - free, 0)
        free = height - drop - _LABEL_SPACING
        side, align = (-6, "right") if x[row] > middle else (6, "left")
        style = {"textcoords": "offset points", "ha": align, "va": "center", "fontsize": 8}
        axes.annotate(
            literal(names[row], 40), (x[row], y[row]), (side, -drop), bbox=backing, **style
        )


def show_dates(axis: Any) -> None:
    """matplotlib also counts days from 1970."""
    locator = AutoDateLocator(maxticks=8)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def show_levels(axes: Any, labels: Sequence[str], width: float) -> None:
    """Along the horizontal axis, whose `width` is in inches."""
    names = [literal(name, 24) for name in labels]
    room = width / len(names)
    style: dict[str, Any] = {}
    if room < 0.2:  # too little even for slanted names
        style = {"rotation": 90, "fontsize": min(10, 65 * room)}
    elif room < 0.09 * max(map(len, names)):  # too little for the longest
        style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **style)
    axes.set_xlim(-0.6, len(names) - 0.4)


def show_logarithms(axes: Any) -> None:
    """A logarithmic horizontal axis with plain numbers, however narrow or wide its range."""
    axes.set_xscale("log")
    decades = np.ptp(np.log10(axes.get_xlim()))
    steps = (1, 2, 5) if decades < 3 else (1,)
    locator = MaxNLocator(6, steps=[1, 2, 5, 10]) if decades < 1 else LogLocator(subs=steps)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}" if decades < 6 else "{x:g}"))


def legend(axes: Any, entries: list[tuple[Any, str]], title: str = "", **style: Any) -> None:
    # Labels are set afterwards, as matplotlib hides those that start with an underscore.
    handles, names = [handle for handle, _ in entries], [name for _, name in entries]
    style |= {"title": literal(title, 30), "fontsize": 9, "framealpha": 0.85}
    box = axes.legend(handles, ["-"] * len(entries), **style)
    for text, name in zip(box.get_texts(), names):
        text.set_text(literal(name))
