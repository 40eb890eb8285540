"""How the fit came about: the cost by iteration, and errors and coefficients by penalty."""

from itertools import zip_longest
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, GREY, GUIDE, label, legend, new_figure
from purereg.report.penalty import loss_name

_MARKED_COSTS = 40  # more dots would merge into the line


def cost_plot(saved: Saved) -> Figure:
    costs, family = np.array(saved.cost_history), saved.predictor.family
    outcome = "Converged" if saved.report.converged else "Not converged"
    remark = (
        f"{outcome} after {saved.report.iterations:,} iterations. The last cost is {costs[-1]:.6g}."
    )
    figure = new_figure(saved.report.formula, [remark])
    axes = figure.add_subplot()
    marker = "." if len(costs) < _MARKED_COSTS else None
    axes.plot(np.arange(1, len(costs) + 1), costs, color=COLOURS[0], marker=marker)
    if costs.min() > 0 and costs.max() > 20 * costs.min():
        axes.set_yscale("log")
    if _falls_early(costs):
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", integer=True)
    cost = "RSS / 2n" if family.least_squares else "deviance / 2n"
    cost = "mean log loss" if family.categorical else cost
    label(axes, "Iteration", f"Cost: {cost}{' + penalty' if saved.report.alpha else ''}")
    return figure


def _falls_early(costs: Any) -> bool:
    """Whether a long run has 98% of its fall in its first twentieth."""
    left = costs[len(costs) // 20] - costs[-1]
    return len(costs) > 200 and bool(left < 0.02 * (costs[0] - costs[-1]))


def path_plot(saved: Saved) -> Figure:
    path, alpha = saved.report.cross_validation, saved.report.alpha
    assert path is not None and alpha is not None
    alphas, errors = np.array(path.alphas), np.array(path.errors, dtype=float)
    remark = f"{path.folds}-fold cross-validation. The band is one standard error either side."
    remarks = [remark if path.folds else "On the validation rows."]
    paths = path.coefficients or {}
    if len(paths) > len(COLOURS):
        remarks.append(f"Below are the {len(paths)} largest coefficients over all the penalties.")
    figure = new_figure(saved.report.formula, remarks, (7.5, 7.5 if paths else 5))
    axes = figure.add_subplot(2 if paths else 1, 1, 1, xscale="log")
    if path.std_errors:
        spreads = np.array(path.std_errors, dtype=float)
        axes.fill_between(
            alphas, errors - spreads, errors + spreads, color=COLOURS[0], alpha=0.2, linewidth=0
        )
    axes.plot(alphas, errors, ".-", color=COLOURS[0])
    if np.nanmax(errors) > 10 * np.nanmin(errors) > 0:
        axes.set_yscale("log")
    chosen = axes.axvline(alpha, **GUIDE)
    measure = loss_name(saved.predictor.family)
    label(axes, "Penalty (alpha)", f"Held-out {measure}")
    legend(axes, [(chosen, f"Chosen: alpha = {alpha:.3g}")])
    if paths:
        below = figure.add_subplot(2, 1, 2, sharex=axes)
        _draw_coefficients(below, alphas, paths, saved.report.standardize is not False)
        below.axvline(alpha, **GUIDE)
    return figure


def _draw_coefficients(
    axes: Any, alphas: Any, paths: dict[str, list[float]], standardized: bool
) -> None:
    """The largest come first, and as many of them are named as colours can be told apart."""
    named = []
    for (name, values), colour in zip_longest(paths.items(), COLOURS[: len(paths)]):
        style = {"color": colour, "zorder": 3} if colour else {"color": GREY, "alpha": 0.3}
        (line,) = axes.plot(alphas, np.array(values, dtype=float), **style)
        if colour:
            named.append((line, name))
    per = " per standard deviation" if standardized else ""
    label(axes, "Penalty (alpha)", f"Coefficient{per}")
    legend(axes, named, loc="center left", bbox_to_anchor=(1, 0.5))
