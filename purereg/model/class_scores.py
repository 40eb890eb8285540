"""How well predicted classes and their probabilities match the actual classes."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.families import Outcomes
from purereg.model.caveats import deviance_or_infinity
from purereg.model.classes import predicted_class
from purereg.model.predictor import Predictor, Results
from purereg.report.report import Scores

_RATES = ("precision", "recall", "f1")
_CELLS = ("true_negative", "false_positive", "false_negative", "true_positive")


class ClassTotals(NamedTuple):
    deviance: float
    confusion: Matrix  # the weight of each actual class, down, and predicted class, across
    pieces: list[Results]  # with two classes, ranking needs every row

    @classmethod
    def of(cls, predictor: Predictor, threshold: float | None, batch: Batch) -> ClassTotals:
        family, count = predictor.family, len(predictor.family.classes)
        outcomes, eta = batch.outcomes(family.classes), predictor.linear_predictor(batch).rounded()
        deviance = family.deviance(outcomes, eta)
        if math.isnan(deviance):  # an array has a gap, and will be read again
            return cls(deviance, Matrix.zeros(count, count), [])
        predicted, actual = predicted_class(family, eta, threshold), family.indicators(outcomes)
        sums = batch.backend.group_sums([outcomes.weighted(actual)], predicted, count, False)[0]
        pieces = [_ranking_rows(outcomes, eta)] if count == 2 else []
        return cls(deviance, sums[:, 1:].T, pieces)

    def __add__(self, other: Any) -> ClassTotals:
        return ClassTotals._make(a + b for a, b in zip(self, other))

    def is_finite(self) -> bool:
        return math.isfinite(self.deviance)

    def measures(self, predictor: Predictor) -> Scores:
        """With more than two classes, precision, recall and F1 are means over the classes."""
        classes, weight = list(predictor.family.classes), self.confusion.sum()
        counts = [[int(x) if float(x).is_integer() else x for x in row] for row in self.confusion]
        by_class = [{"class": label, **_rates(counts, c)} for c, label in enumerate(classes)]
        mean_deviance = deviance_or_infinity(self.deviance, predictor.columns) / weight
        measures = {
            "accuracy": sum(self.confusion.diagonal()) / weight,
            "log_loss": mean_deviance / 2,
            "mean_deviance": mean_deviance,
        }
        confusion = {"classes": classes, "counts": counts}
        if len(classes) == 2:
            rows = {n: Matrix.vstack([piece[n] for piece in self.pieces]) for n in self.pieces[0]}
            measures["auc"] = area_under_curve(*ranked(rows)[1:])
            measures |= {rate: by_class[1][rate] for rate in _RATES}
            confusion = dict(zip(_CELLS, [*counts[0], *counts[1]])) | confusion
        else:
            occurring = [rates for rates in by_class if rates["f1"] is not None]
            measures |= {
                rate: sum(rates[rate] or 0.0 for rates in occurring) / len(occurring)
                for rate in _RATES
            }
        return measures | {"by_class": by_class, "confusion_matrix": confusion}


def _rates(counts: list[list[float]], position: int) -> Scores:
    hits, actual = counts[position][position], sum(counts[position])
    predicted = sum(row[position] for row in counts)
    return {
        "precision": hits / predicted if predicted else None,
        "recall": hits / actual if actual else None,
        "f1": 2 * hits / (actual + predicted) if actual + predicted else None,
    }


def _ranking_rows(outcomes: Outcomes, eta: Matrix) -> Results:
    """Each row's linear predictor, and its weight in either of two classes."""
    negative, positive = outcomes.weighted(1.0 - outcomes.y), outcomes.weighted(outcomes.y)
    return {"eta": eta, "negative": negative, "positive": positive}


def ranked(rows: Results) -> tuple[Matrix, Matrix, Matrix]:
    """The distinct linear predictors in rising order, and the weight of each class at each."""
    backend = rows["eta"].backend
    etas, codes = backend.unique(rows["eta"])
    sums = backend.group_sums([rows["negative"], rows["positive"]], codes, len(etas), False)[0]
    return etas, sums[:, 1], sums[:, 2]


def area_under_curve(negatives: Matrix, positives: Matrix) -> float | None:
    """The chance that a positive row outranks a negative one, with ties counted half."""
    pairs = negatives.sum() * positives.sum()
    wins = (positives * (negatives.running_sums() - negatives / 2.0)).sum()
    return float(wins / pairs) if pairs else None
