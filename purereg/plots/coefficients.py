"""The coefficients of one model or several, with their intervals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.errors import PureregError, counted, listed
from purereg.model.saved import Saved
from purereg.plots.canvas import GUIDE, label, legend, literal, new_figure, palette, show_logarithms
from purereg.plots.marks import lane
from purereg.plots.means import level_name
from purereg.plots.subject import Subject
from purereg.report.report import Term

_MOST_TERMS = 60  # that fit on a page
_SCALE_RANGE = 30  # a term this many times smaller than another would be a dot on the same axis
_LARGEST_LOG_RATIO = 100  # past this, a ratio has too many digits to mean more than its logarithm
_ROW_HEIGHT, _LANE_HEIGHT, _PANEL_MARGIN = 0.12, 0.09, 0.5  # inches

Terms = dict[str, Term]  # by key


def coefficient_plot(subject: Subject) -> Figure:
    models = subject.models
    tables = [_terms(saved, subject.named) for saved in models]
    keys = list(dict.fromkeys(key for table in tables for key in table))
    if not keys:
        raise PureregError("There is no coefficient to plot.")
    shown = _most_important(keys, models, tables)
    reaches = {key: max(_reach(table[key]) for table in tables if key in table) for key in shown}
    groups, ratio = _by_scale(reaches), _shared_ratio(models, max(reaches.values()))
    remarks = _remarks(subject, len(keys) - len(shown), len(groups))
    heights = [(len(group) + 0.5) * (_ROW_HEIGHT + _LANE_HEIGHT * len(models)) for group in groups]
    size = (7.5, sum(heights) + _PANEL_MARGIN * len(groups) + 0.9 + 0.25 * len(subject.others))
    responses = listed(list(dict.fromkeys(saved.report.response for saved in models)))
    title = f"Models of {responses}" if subject.others else subject.saved.report.formula
    figure = new_figure(title, remarks, size)
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=heights).ravel()
    for axes, group in zip(panels, groups):
        handles = _draw_terms(axes, group, tables, bool(ratio))
    panels[-1].set_xlabel(f"{ratio.capitalize()} ratio (log scale)" if ratio else "Coefficient")
    if subject.others:
        entries = list(zip(handles, _titles(subject)))
        legend(panels[0], entries, loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return figure


def _terms(saved: Saved, inputs: Sequence[str]) -> Terms:
    """Those that use the inputs, if any are named. An intercept is shown only if it is alone."""
    columns, terms = saved.predictor.columns, saved.report.terms
    uses = {
        name: {
            used for part in columns.design.effects[column.effect].parts for used in part.columns()
        }
        for name, column in zip(columns.names[1:], columns.by_slot[1:])
    }
    slopes = [term for term in terms if term.name in uses]
    if inputs:
        terms = [term for term in slopes if not uses[term.name].isdisjoint(inputs)]
    elif slopes:
        terms = slopes
    return {term.key: term for term in terms if term.coefficient is not None}


def _most_important(keys: list[str], models: list[Saved], tables: list[Terms]) -> list[str]:
    """Left out first are zeros, then the largest categories' levels, then the least certain."""
    ranks: dict[str, tuple[bool, int, float]] = {}
    for saved, table in zip(models, tables):
        columns = saved.predictor.columns
        sizes = Counter(column.effect for column in columns.by_slot)
        siblings = {name: sizes[c.effect] for name, c in zip(columns.names, columns.by_slot)}
        for key, term in table.items():
            strength = abs(term.statistic or term.coefficient or 0.0)
            rank = (not term.coefficient, siblings[term.name], -strength)
            ranks[key] = min(rank, ranks.get(key, rank))
    kept = set(sorted(keys, key=ranks.__getitem__)[:_MOST_TERMS])
    return [key for key in keys if key in kept]


def _values(term: Term) -> Any:
    """The coefficient and its bounds, which are NaN if it has none."""
    return np.array([term.coefficient, term.ci_low, term.ci_high], dtype=float)


def _reach(term: Term) -> float:
    return float(np.nanmax(abs(_values(term))))


def _by_scale(reaches: dict[str, float]) -> list[list[str]]:
    """Groups of terms that can share an axis, from the largest down. Each keeps their order."""
    largest: list[float] = []
    groups = {}
    for key in sorted(reaches, key=reaches.__getitem__, reverse=True):
        if not largest or 0 < reaches[key] < largest[-1] / _SCALE_RANGE:
            largest.append(reaches[key])
        groups[key] = len(largest) - 1
    return [[key for key in reaches if groups[key] == group] for group in range(len(largest))]


def _shared_ratio(models: list[Saved], reach: float) -> str | None:
    ratios = {saved.predictor.family.ratio for saved in models}
    return ratios.pop() if len(ratios) == 1 and reach < _LARGEST_LOG_RATIO else None


def _draw_terms(axes: Any, keys: list[str], tables: list[Terms], as_ratios: bool) -> list[Any]:
    handles = []
    for position, (table, colour) in enumerate(zip(tables, palette(len(tables)))):
        shift = lane(position, len(tables)).shift
        y = [row + shift for row, key in enumerate(keys) if key in table]
        values = np.reshape([_values(table[key]) for key in keys if key in table], (-1, 3)).T
        estimates, low, high = np.exp(values) if as_ratios else values
        axes.hlines(y, low, high, color=colour, linewidth=1.5)
        handles.append(axes.plot(estimates, y, "o", color=colour, markersize=4.5)[0])
    axes.plot([1 if as_ratios else 0] * 2, [-1, len(keys)], **GUIDE)
    axes.set_yticks(range(len(keys)), [literal(key, 45) for key in keys], fontsize=9)
    axes.set_ylim(len(keys) - 0.4, -0.6)
    label(axes, "", "")
    if as_ratios:
        show_logarithms(axes)
    return handles


def _titles(subject: Subject) -> Sequence[str]:
    formulas = [saved.report.formula for saved in subject.models]
    return subject.titles or [f"{n}: {formula}" for n, formula in enumerate(formulas, 1)]


def _remarks(subject: Subject, hidden: int, panels: int) -> Iterator[str]:
    models = subject.models
    tested = [saved for saved in models if saved.predictor.covariance is not None]
    if tested:
        levels = " and ".join(dict.fromkeys(map(level_name, tested)))
        yield f"Lines: {levels} confidence intervals."
    if len(tested) < len(models):
        yield "A model without standard errors, as after a penalty, has no intervals."
    yield "A number's coefficient is for one unit of it."
    baselines = (level for saved in models for level in saved.report.absent_baselines)
    if compared := list(dict.fromkeys(baselines)):
        yield f"Compared with: {listed(compared, 5)}."
    if subject.saved.predictor.family.terms_by_class:
        yield f"Each class is set against {subject.saved.predictor.family.classes[0]}."
    if len({(saved.report.link, saved.report.response) for saved in models}) > 1:
        yield "The models differ in link or response, so their coefficients differ in meaning."
    if panels > 1:
        yield "Terms of very different size have axes of their own."
    if hidden:
        yield f"Not shown: {counted(hidden, 'more term')}."
    absent = [name for saved in models for name in (*saved.report.separated, *saved.report.aliased)]
    if absent:
        yield f"Without a coefficient: {listed(list(dict.fromkeys(absent)), 4)}."
