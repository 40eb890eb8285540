"""How well probabilities rank the rows, and whether they come true."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.algebra import Matrix
from purereg.errors import PureregError
from purereg.model.class_scores import area_under_curve, ranked
from purereg.model.row_results import was_split
from purereg.model.saved import Saved
from purereg.plots.canvas import COLOURS, GUIDE, label, legend, new_figure, palette, panelled
from purereg.plots.means import Observed, bin_means, bins_of, level_name, mean_name
from purereg.plots.sample import Sample, Sampling, sample_rows
from purereg.plots.subject import Subject
from purereg.plots.values import evaluate

_CALIBRATION_ROWS = 50_000  # rows are pooled, so more of them only narrow the intervals


def roc_plot(subject: Subject) -> Figure:
    saved, predictor = subject.saved, subject.saved.predictor
    sample = sample_rows(predictor, subject.rows, Sampling(separated=True))
    actual, scores, weights = Observed.of(saved, sample.values)
    if predictor.family.terms_by_class:
        names, remark = list(predictor.family.classes), "Each class is set against all the others."
    else:
        names, remark = ["Model"], f"Rows are ranked by {mean_name(saved)}."
        # The linear predictor still tells rows apart where probabilities round to 1.
        found = evaluate(
            predictor, sample.values, lambda b: {"eta": predictor.linear_predictor(b).rounded()}
        )
        scores = np.transpose([found["eta"]])
    figure = new_figure(saved.report.formula, [remark, *_remarks(subject, sample)], (6.2, 6))
    axes, entries = figure.add_subplot(aspect="equal"), []
    chance = axes.plot([0, 1], [0, 1], **GUIDE)[0]
    for name, y, score, colour in zip(names, actual.T, scores.T, palette(len(names))):
        rows = {"eta": score, "negative": weights * (1 - y), "positive": weights * y}
        _, negatives, positives = ranked({n: Matrix(column.tolist()) for n, column in rows.items()})
        area = area_under_curve(negatives, positives)
        if area is not None:
            rates = (np.cumsum([0, *m.column()[::-1]]) / m.sum() for m in (negatives, positives))
            (line,) = axes.plot(*rates, color=colour, linewidth=2)
            entries.append((line, f"{name}, AUC {area:.3f}"))
    if not entries:
        raise PureregError("A ROC curve needs rows of more than one class.")
    label(axes, "False positive rate", "True positive rate")
    legend(axes, [*entries, (chance, "Chance")], loc="lower right")
    return figure


def calibration_plot(subject: Subject) -> Figure:
    saved, family = subject.saved, subject.saved.predictor.family
    sample = sample_rows(saved.predictor, subject.rows, Sampling(_CALIBRATION_ROWS, separated=True))
    actual, fitted, weights = Observed.of(saved, sample.values)
    titles = [mean_name(saved)]
    if family.terms_by_class:
        titles = [f"P({saved.report.response} = {name})" for name in family.classes]
    remark = (
        f"Points are bins of about equal size, with Wilson's {level_name(saved)} intervals. "
        "On the dashed line, probabilities come true."
    )
    remarks = [remark, *_remarks(subject, sample)]
    figure, panels = panelled(saved.report.formula, remarks, len(titles), shared=False)
    for axes, title, y, p in zip(panels, titles, actual.T, fitted.T):
        bins = bins_of(p, sample.values.get(saved.report.trials or ""))
        x, shares = bin_means(p, weights, bins), bin_means(y, weights, bins)
        counts = _effective_trials(saved, sample, weights, bins)
        low, high = _wilson(shares, counts, saved.report.level)
        axes.vlines(x, low, high, color=COLOURS[0], linewidth=1.2)
        axes.plot(x, shares, "o", color=COLOURS[0], markersize=5)
        axes.axline((x[0], x[0]), slope=1, **GUIDE)
        is_first = axes.get_subplotspec().is_first_col()
        label(axes, "Predicted probability", "Observed share" if is_first else "", title)
    return figure


def _effective_trials(saved: Saved, sample: Sample, weights: Any, bins: list[Any]) -> Any:
    """Weights count as trials, as in the fit. With robust errors, it is Kish's effective size."""
    totals = np.array([weights[rows].sum() for rows in bins])
    if saved.predictor.robust is not None:
        own = np.array(sample.values.get(saved.report.weights or "", np.ones(sample.size)))
        totals /= bin_means(own, weights, bins)
    return totals / (saved.predictor.dispersion or 1.0)


def _wilson(shares: Any, trials: Any, level: float) -> tuple[Any, Any]:
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (trials * shares + z**2 / 2) / (trials + z**2)
    reach = z * np.sqrt(trials * shares * (1 - shares) + z**2 / 4) / (trials + z**2)
    return centre - reach, centre + reach


def _remarks(subject: Subject, sample: Sample) -> Iterator[str]:
    saved = subject.saved
    if was_split(saved, subject.rows):
        yield "Training and held-out rows are pooled."
    if saved.report.weights in sample.values:
        yield f"Rows are weighted by {saved.report.weights}."
    if saved.report.trials:
        yield "Each trial counts."
    yield from sample.remarks
