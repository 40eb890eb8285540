"""How the fit came about: the cost by iteration, and the error by penalty."""

import numpy as np
from matplotlib.figure import Figure

from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, GREY, label, legend, new_figure
from purereg.report.summary import loss_name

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
    # Most of the fall may lie in the first few of thousands of iterations.
    if len(costs) > 200 and costs[len(costs) // 20] - costs[-1] < 0.02 * (costs[0] - costs[-1]):
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", integer=True)
    cost = "RSS / 2n" if family.least_squares else "deviance / 2n"
    cost = "mean log loss" if family.categorical else cost
    label(axes, "Iteration", f"Cost: {cost}{' + penalty' if saved.report.alpha else ''}")
    return figure


def path_plot(saved: Saved) -> Figure:
    path, alpha = saved.report.cross_validation, saved.report.alpha
    assert path is not None and alpha is not None
    alphas, errors = np.array(path.alphas), np.array(path.errors, dtype=float)
    remark = f"{path.folds}-fold cross-validation. The band is one standard error either side."
    figure = new_figure(saved.report.formula, [remark if path.folds else "On the validation rows."])
    axes = figure.add_subplot(xscale="log")
    if path.std_errors:
        spreads = np.array(path.std_errors, dtype=float)
        axes.fill_between(
            alphas, errors - spreads, errors + spreads, color=COLOURS[0], alpha=0.2, linewidth=0
        )
    axes.plot(alphas, errors, ".-", color=COLOURS[0])
    if np.nanmax(errors) > 10 * np.nanmin(errors) > 0:
        axes.set_yscale("log")
    chosen = axes.axvline(alpha, color=GREY, linestyle="--", linewidth=1)
    measure = loss_name(saved.predictor.family)
    label(axes, "Penalty (alpha)", f"Held-out {measure}")
    legend(axes, [(chosen, f"Chosen: alpha = {alpha:.3g}")])
    return figure
