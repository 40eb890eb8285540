"""Observed and fitted means as arrays: one column, or one for each of several classes."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.errors import listed
from purereg.families import Family
from purereg.model.predictor import Results
from purereg.model.saved import Saved
from purereg.plots.sample import Sample
from purereg.plots.values import Values, evaluate

_FEWEST_IN_BIN, _MOST_BINS = 10, 20
_BIN_GROWTH = 0.4  # bins grow in number as this power of the rows, and so in size a little faster


class Band(NamedTuple):
    """The bounds are NaN if there are none."""

    mean: Any
    lower: Any
    upper: Any

    def column(self, position: int) -> Band:
        return Band._make(values[:, position] for values in self)


class Observed(NamedTuple):
    actual: Any  # with classes or trials, shares
    fitted: Any
    weights: Any  # each row's own, times its trials

    @classmethod
    def of(cls, saved: Saved, values: Values) -> Observed:
        family = saved.predictor.family

        def outcomes(batch: Batch) -> Results:
            shares = batch.outcomes(family.classes).shares
            y = family.indicators(shares) if family.terms_by_class else shares.y
            weights = shares.weighted(y[:, 0] * 0.0 + 1.0)
            return {"weights": weights} | {str(j): y[:, j] for j in range(y.shape[1])}

        weights, *actual = evaluate(saved.predictor, values, outcomes).values()
        return cls(np.transpose(actual), predicted(saved, values).mean, np.array(weights))


def has_probabilities(family: Family) -> bool:
    return family.categorical or family.takes_trials


def predicted(saved: Saved, values: Values, banded: bool = False) -> Band:
    predictor, family = saved.predictor, saved.predictor.family
    # Beside inputs that are held, a row's response may be out of its range.
    values = {name: values[name] for name in predictor.design.inputs} or values
    interval = "confidence" if banded and predictor.covariance is not None else None
    found = evaluate(
        predictor, values, partial(predictor.predictions, interval, saved.report.level)
    )
    endings = [f"_{label}" for label in family.classes] if family.terms_by_class else [""]

    def columns(name: str) -> Any:
        return np.transpose([found[name + ending] for ending in endings])

    mean = columns("probability" if family.categorical else "prediction")
    if interval is None:
        return Band(mean, mean * np.nan, mean * np.nan)
    return Band(mean, columns("lower"), columns("upper"))


def adjusted(family: Family, actual: Any, fitted: Any, target: Any) -> Any:
    """Partial residuals: outcomes moved to stand to the target as they do to their own fit.

    They keep their difference, their ratio or their odds ratio, and so stay in the family's range.
    """
    if family.least_squares:
        return target + (actual - fitted)
    with np.errstate(all="ignore"):
        if has_probabilities(family):
            wins, losses = actual * target * (1 - fitted), (1 - actual) * (1 - target) * fitted
            moved = wins / (wins + losses)
        else:
            moved = actual * (target / fitted)
    # A fit that has rounded to a limit has no ratio, and an outcome at a limit needs none.
    stays = (target == fitted) | np.isin(actual, family.limits)
    return np.where(stays & np.isfinite(target), actual, moved)


def adjustment_remark(family: Family) -> str:
    kept = "its ratio to its own fitted mean"
    if family.least_squares:
        kept = "its distance from its own fitted value"
    elif has_probabilities(family):
        kept = "its odds ratio to its own fitted probability"
    marks = "Rings" if family.categorical else "Points"
    return f"{marks} are partial residuals: each is moved to those values, keeping {kept}."


def dependency_remark(saved: Saved, values: Values) -> str:
    """The data cannot tell what happens where inputs that always moved together do not."""
    matrix, dependencies = saved.predictor.matrix, saved.predictor.dependencies
    if dependencies is None:
        return ""
    inputs = {name: values[name] for name in matrix.design.inputs}
    found = evaluate(
        saved.predictor, inputs, lambda batch: {"broken": dependencies.broken_in(batch, matrix)}
    )
    if not np.nansum(found["broken"]):
        return ""
    dropped = listed(saved.report.aliased, 4)
    return (
        f"This breaks the dependency of {dropped} on other terms, so it is one of many equal fits."
    )


def bins_of(x: Any, trials: Any = None) -> list[Any]:
    """The rows in each of some bins of about as many rows, or trials. Equal values share a bin."""
    distinct, codes = np.unique(x, return_inverse=True)
    sizes = np.bincount(codes, trials)
    total = sizes.sum()
    count = min(total // _FEWEST_IN_BIN, int(total**_BIN_GROWTH), _MOST_BINS)
    if len(distinct) > count:
        middle_ranks = np.cumsum(sizes) - sizes / 2
        codes = (middle_ranks / total * count).astype(int)[codes]
    return [np.flatnonzero(codes == code) for code in np.unique(codes)]


def bin_means(values: Any, weights: Any, bins: list[Any]) -> Any:
    return np.array([np.average(values[rows], weights=weights[rows]) for rows in bins])


def mean_name(saved: Saved) -> str:
    """What the model predicts, in its family's language."""
    report, family = saved.report, saved.predictor.family
    if family.terms_by_class:
        return f"Probability of each {report.response}"
    if family.categorical:
        return f"P({report.response} = {report.positive})"
    return f"{report.response} as a share of {report.trials}" if report.trials else report.response


def weight_remark(saved: Saved, sample: Sample) -> str:
    sides = saved.predictor.design.sides
    names = [
        sides[side] for side in (Side.WEIGHTS, Side.TRIALS) if sides.get(side) in sample.values
    ]
    if saved.report.weights and saved.report.weights not in names:
        return f"The data has no column {saved.report.weights}, so rows are not weighted."
    if not names:
        return ""
    return f"Rows are weighted by {' times '.join(names)}, as the points' areas show."


def level_name(saved: Saved) -> str:
    return f"{100 * saved.report.level:g}%"
