"""Error measures on labelled rows, gathered in one pass."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.pure.systems import dot
from purereg.design.batch import Batch, Known, outcomes, prepare, seen_rows
from purereg.design.rows import scaled
from purereg.design.tally import Tally
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset
from purereg.execution.feed import Feed
from purereg.results.predictor import Columns, Predictor
from purereg.results.row_results import joined


class _Errors(NamedTuple):
    weight: float
    squared: float
    absolute: float
    relative: float
    mean: float  # of the actual values, less any fixed number
    variation: float  # their sum of squares about that mean

    @classmethod
    def of(cls, actual: Matrix, shift: float, errors: Matrix, weights: Matrix | None) -> _Errors:
        def total(values: Matrix) -> float:
            return float((values if weights is None else values * weights).sum())

        weight = len(actual) if weights is None else weights.sum()
        first = actual[0, 0]  # about one of its own values, a constant column varies by exactly 0
        deviations = actual - first
        mean = total(deviations) / weight
        deviations -= mean
        sizes = abs(errors)
        return cls(
            weight,
            total(errors * errors),
            total(sizes),
            total(sizes / abs(actual)),
            first - shift + mean,
            total(deviations * deviations),
        )

    def __add__(self, other: Any) -> _Errors:
        weight, squared, absolute, relative = (a + b for a, b in zip(self[:4], other[:4]))
        gap, share = other.mean - self.mean, other.weight / weight
        variation = self.variation + other.variation + gap * gap * self.weight * share
        return _Errors(weight, squared, absolute, relative, self.mean + gap * share, variation)

    def measures(self, unit: float) -> dict[str, float | None]:
        measures = {
            "rmse": math.sqrt(self.squared / self.weight) * unit,
            "mae": self.absolute / self.weight * unit,
            "mape": self.relative / self.weight,
            "r_squared": 1 - self.squared / self.variation if self.variation else math.nan,
        }
        return {name: value if math.isfinite(value) else None for name, value in measures.items()}


def score(predictor: Predictor, data: Dataset, role: int | None = None) -> dict[str, Any]:
    """Of the rows of one role in a fit's own data, or else of all rows."""
    predictor = predictor.on(data.backend)
    if role is None:
        totals, tally = data.merged(partial(_of_new_rows, predictor))
    else:
        totals, unseen = data.reduce(partial(_of_batch, predictor), role) or (None, Tally())
        tally = data.tallies[role] + unseen
    if totals is None:
        why = " ".join(tally.left_out()) or "The data has too few."
        raise PureregError(f"There are no {'held-out ' * bool(role)}rows to score. {why}")
    if data.source.whole and not math.isfinite(
        totals[0] if predictor.design.binary else totals[0].squared
    ):
        if role is not None:
            data.suspect()
        return data.checked(partial(score, predictor))
    counts = {"n_rows": tally.rows, "n_used": tally.used - tally.unseen_rows * (role is not None)}
    notes = tally.left_out()
    if predictor.design.binary:
        measures = _class_measures(totals[0], totals[1], data.backend)
        measures["confusion_matrix"]["classes"] = list(predictor.evaluator.classes)
    else:
        measures = totals[0].measures(predictor.unit)
        if predictor.transform:
            column = predictor.design.response_columns[0]
            measures["original_scale"] = {"column": column, **totals[1].measures(1.0)}
    if predictor.design.weights:
        weighted = predictor.design.weights in data.recipe.request.kinds
        how = "weighted by" if weighted else "unweighted, as the data has no column"
        notes.append(f"The measures are {how} {predictor.design.weights}.")
    return {**counts, **measures, "notes": notes}


def _of_new_rows(predictor: Predictor, feed: Feed) -> Iterator[tuple[Any, Tally]]:
    layout = predictor.evaluator.layout
    for chunk in feed.chunks():
        batch, tally = prepare(
            chunk, layout.design, feed.recipe.backend, Known(layout.levels, False)
        )
        yield _totals(predictor, batch), tally


def _of_batch(predictor: Predictor, batch: Batch) -> tuple[Any, Tally]:
    batch, tally = seen_rows(batch, predictor.design, predictor.evaluator.layout.levels)
    return _totals(predictor, batch), tally


def _totals(predictor: Predictor, batch: Batch) -> tuple[Any, Any] | None:
    if not batch.size:
        return None
    evaluator, weights = predictor.evaluator, batch.weights
    if evaluator.classes:
        loss, rows = class_rows(predictor, batch)
        return loss, [rows]
    fitted = evaluator.fitted(evaluator.rows(batch))
    basis = evaluator.basis
    response, residuals = (
        scaled(batch.response, basis.exponents[-1]),
        evaluator.residuals(batch, fitted)[0],
    )
    errors = _Errors.of(response, basis.shift[-1], residuals, weights)
    if not predictor.transform:
        return errors, None
    actual = predictor.back_transformed(batch.response)
    predicted = predictor.back_transformed(predictor.in_data_units(fitted.rounded()))
    return errors, _Errors.of(actual, 0.0, actual - predicted, weights)


def class_rows(predictor: Predictor, batch: Batch) -> tuple[float, Columns]:
    """The summed log loss, and each row's logit and its weight in either class."""
    evaluator, weights = predictor.evaluator, batch.weights
    logits = evaluator.fitted(evaluator.rows(batch)).rounded()
    actual = outcomes(batch.response, evaluator.classes)
    positive = actual if weights is None else actual * weights
    negative = (1.0 if weights is None else weights) - positive
    rows = {"logit": logits, "negative": negative, "positive": positive}
    return batch.backend.logistic(logits, actual, weights)[0], rows


def ranked(rows: Columns) -> tuple[Matrix, Matrix, Matrix]:
    """The distinct logits in rising order, and the weight of each class at each."""
    backend = rows["logit"].backend
    logits, codes = backend.unique(rows["logit"])
    sums = backend.group_sums([rows["negative"], rows["positive"]], codes, len(logits), False)[0]
    return logits, sums[:, 1], sums[:, 2]


def area_under_curve(negatives: Matrix, positives: Matrix) -> float | None:
    """The chance that a positive row outranks a negative one, with ties counted half."""
    pairs, ties = negatives.sum() * positives.sum(), (positives * negatives).sum()
    wins = dot(positives.column(), accumulate(negatives.column())) - ties / 2
    return float(wins / pairs) if pairs else None


def _class_measures(loss: float, pieces: list[Columns], backend: Backend) -> dict[str, Any]:
    logits, negatives, positives = ranked(joined(pieces, backend))
    cut = bisect_right(logits, [0.0])
    cells = {
        "true_negative": negatives[:cut].sum(),
        "false_positive": negatives[cut:].sum(),
        "false_negative": positives[:cut].sum(),
        "true_positive": positives[cut:].sum(),
    }
    weight = sum(cells.values())
    return {
        "accuracy": (cells["true_negative"] + cells["true_positive"]) / weight,
        "log_loss": loss / weight if math.isfinite(loss) else None,
        "auc": area_under_curve(negatives, positives),
        "confusion_matrix": {n: int(x) if float(x).is_integer() else x for n, x in cells.items()},
    }
