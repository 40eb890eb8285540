"""Residual diagnostics, and the ROC curve."""

from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.algebra import Matrix
from purereg.errors import PureregError
from purereg.model.class_scores import area_under_curve, class_rows, ranked
from purereg.model.diagnostics import diagnostics
from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, GREY, label, legend, new_figure, points
from purereg.plots.sample import Sample, evaluate


def residual_plot(saved: Saved, sample: Sample) -> Figure:
    predictor = saved.predictor
    found = {
        n: np.array(v)
        for n, v in evaluate(predictor, sample.values, partial(diagnostics, predictor)).items()
    }
    residuals, binary = found["residual"], predictor.family.categorical
    standardized, with_leverage = found["standardized_residual"], predictor.covariance is not None
    if not with_leverage:
        standardized = residuals / (residuals.std() or 1.0)
    remarks = ["Orange lines join the means of equally large bins.", sample.remark]
    panels = (1 if binary else 3) + with_leverage
    size = (9.5, 7.5) if panels == 4 else (2.5 + 3.3 * panels, 4.3)
    figure = new_figure(saved.report.formula, remarks, size)
    axes = iter(np.ravel(figure.subplots(*((2, 2) if panels == 4 else (1, panels)))))
    fitted = found["probability" if binary else "prediction"]
    along = "Fitted probability" if binary else f"Fitted {saved.report.response}"
    _with_trend(next(axes), fitted, residuals, (along, "Residual", "Residuals against fit"), True)
    if not binary:
        _normal_quantiles(next(axes), standardized)
        names = (along, "√|Standardized residual|", "Spread against fit")
        _with_trend(next(axes), fitted, np.sqrt(abs(standardized)), names, False)
    if with_leverage:
        _influence(next(axes), found["leverage"], standardized, predictor.rank)
    return figure


def roc_plot(saved: Saved, sample: Sample) -> Figure:
    rows = evaluate(
        saved.predictor, sample.values, lambda batch: class_rows(saved.predictor, batch)
    )
    _, negatives, positives = ranked({name: Matrix(values) for name, values in rows.items()})
    area = area_under_curve(negatives, positives)
    if area is None:
        raise PureregError("A ROC curve needs rows of both classes.")
    remarks = [
        f"The positive class is {saved.report.positive}.",
        sample.remark.replace("Points are", "From"),
    ]
    figure = new_figure(saved.report.formula, remarks, (6.2, 6))
    axes = figure.add_subplot(aspect="equal")
    rates = [
        np.cumsum([0, *weights.column()[::-1]]) / weights.sum()
        for weights in (negatives, positives)
    ]
    chance = axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)[0]
    curve = axes.plot(*rates, color=COLOURS[0], linewidth=2)[0]
    label(axes, "False positive rate", "True positive rate")
    legend(axes, [(curve, f"Model, AUC {area:.3f}"), (chance, "Chance")])
    return figure


def _with_trend(axes: Any, x: Any, y: Any, names: tuple[str, str, str], zero_line: bool) -> None:
    points(axes, x, y, COLOURS[0], len(x))
    order = np.array([row for row in np.argsort(x) if np.isfinite(y[row])], dtype=int)
    if len(order) >= 20:
        bins = np.array_split(order, min(len(order) // 10, int(len(order) ** 0.4)))
        axes.plot(
            [x[rows].mean() for rows in bins], [y[rows].mean() for rows in bins], color=COLOURS[1]
        )
    if zero_line:
        axes.axhline(0, color=GREY, linewidth=1, linestyle="--")
    label(axes, *names)
    axes.locator_params(axis="x", nbins=6)


def _normal_quantiles(axes: Any, standardized: Any) -> None:
    ordered = np.sort(standardized[np.isfinite(standardized)])
    quantiles = [NormalDist().inv_cdf((i + 0.5) / len(ordered)) for i in range(len(ordered))]
    points(axes, quantiles, ordered.tolist(), COLOURS[0], min(len(ordered), 1000))
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle="--")
    label(axes, "Normal quantile", "Standardized residual", "Normal Q-Q")


def _influence(axes: Any, leverages: Any, standardized: Any, rank: int) -> None:
    points(axes, leverages, standardized, COLOURS[0], min(len(leverages), 1000))
    label(axes, "Leverage", "Standardized residual", "Influence")
    axes.axhline(0, color=GREY, linewidth=1, linestyle="--")
    axes.set(xlim=(0, axes.get_xlim()[1]), ylim=axes.get_ylim())
    grid = np.linspace(1e-3, 1, 300) * min(axes.get_xlim()[1], 0.999)
    reach = np.sqrt(0.5 * rank * (1 - grid) / grid)
    if reach.min() < max(map(abs, axes.get_ylim())):
        lines = axes.plot(grid, reach, grid, -reach, color=COLOURS[3], linewidth=1)
        legend(axes, [(lines[0], "Cook's distance 0.5")])
