"""The learning curve: training and held-out error against the number of training rows."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from purereg.errors import counted
from purereg.execution.dataset import Dataset
from purereg.learning_curve import LearningCurve, learning_curve
from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, label, legend, new_figure

_MEASURES = {
    "rmse": "Root mean squared error",
    "log_loss": "Log loss",
    "mean_deviance": "Mean deviance",
}
# The smallest fits can be wild. The view ends at this multiple of the largest fit's errors.
_HEADROOM = 4


def learning_plot(saved: Saved, rows: Dataset) -> Figure:
    curve = learning_curve(saved, rows)
    sizes, training, held_out = np.ma.masked_invalid(np.array(curve.points)).filled(np.nan).T
    figure = new_figure(saved.report.formula, _remarks(saved, curve))
    axes = figure.add_subplot(xscale="log")
    lines = [
        (axes.plot(sizes, training, "o-", color=COLOURS[0], markersize=4)[0], "Training rows"),
        (axes.plot(sizes, held_out, "s-", color=COLOURS[1], markersize=4)[0], "Held-out rows"),
    ]
    final = np.nanmax([training[-1], held_out[-1], 0.0])
    axes.set_ylim(0, min(axes.get_ylim()[1], _HEADROOM * final or np.inf))
    spans_decades = sizes[-1] > 10 * sizes[0]
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if spans_decades else "all"))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    label(axes, "Number of training rows", _MEASURES[curve.measure])
    legend(axes, lines)
    return figure


def _remarks(saved: Saved, curve: LearningCurve) -> Iterator[str]:
    yield (
        "The model is fitted again to ever more rows, and each fit is scored on the same "
        f"{counted(curve.held_out_rows, 'held-out row')}."
    )
    if curve.grouped:
        yield f"The rows of each {saved.report.fold_by} are held out together."
    elif saved.report.fold_by:
        yield f"The data has no column {saved.report.fold_by}, so rows are held out one by one."
    if curve.orders > 1:
        yield f"A point is the median over {curve.orders} shuffles of the training rows."
    if curve.sampled_from:
        yield f"All are a random sample of the {curve.sampled_from:,} rows."
    if saved.report.alpha:
        yield f"The penalty stays at alpha = {saved.report.alpha:.3g}."
    if saved.report.weights and not curve.weighted:
        yield f"The data has no column {saved.report.weights}, so rows are not weighted."
    if any(np.isinf(point.held_out) for point in curve.points):
        yield "A missing point is infinite: that fit rules out an outcome that occurs."
