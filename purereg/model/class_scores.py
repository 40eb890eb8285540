"""How well predicted classes and their probabilities match the actual classes."""

from __future__ import annotations

import math
from bisect import bisect_right
from itertools import accumulate
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.pure.systems import dot
from purereg.design.batch import Batch
from purereg.model.caveats import deviance_or_infinity
from purereg.model.predictor import Predictor, Results
from purereg.report.report import Scores


class ClassTotals(NamedTuple):
    deviance: float
    pieces: list[Results]  # ranking needs every row: see `class_rows`

    @classmethod
    def of(cls, predictor: Predictor, batch: Batch) -> ClassTotals:
        rows, family = class_rows(predictor, batch), predictor.family
        return cls(family.deviance(batch.outcomes(family.classes), rows["eta"]), [rows])

    def __add__(self, other: Any) -> ClassTotals:
        return ClassTotals(self.deviance + other.deviance, self.pieces + other.pieces)

    def is_finite(self) -> bool:
        return math.isfinite(self.deviance)

    def measures(self, predictor: Predictor) -> Scores:
        rows = {
            name: Matrix.vstack([piece[name] for piece in self.pieces]) for name in self.pieces[0]
        }
        etas, negatives, positives = ranked(rows)
        cut = bisect_right(etas, [0.0])
        cells = {
            "true_negative": negatives[:cut].sum(),
            "false_positive": negatives[cut:].sum(),
            "false_negative": positives[:cut].sum(),
            "true_positive": positives[cut:].sum(),
        }
        weight = sum(cells.values())
        counts = {name: int(x) if float(x).is_integer() else x for name, x in cells.items()}
        return {
            "accuracy": (cells["true_negative"] + cells["true_positive"]) / weight,
            "log_loss": deviance_or_infinity(self.deviance, predictor.columns) / 2 / weight,
            "auc": area_under_curve(negatives, positives),
            "confusion_matrix": {**counts, "classes": list(predictor.family.classes)},
        }


def class_rows(predictor: Predictor, batch: Batch) -> Results:
    """Each row's linear predictor, and its weight in either class."""
    outcomes = batch.outcomes(predictor.family.classes)
    eta = predictor.linear_predictor(batch).rounded()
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
    pairs, ties = negatives.sum() * positives.sum(), (positives * negatives).sum()
    wins = dot(positives.column(), accumulate(negatives.column())) - ties / 2
    return float(wins / pairs) if pairs else None
