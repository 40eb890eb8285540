"""How far predicted numbers are from the actual ones."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.design.rows import scaled
from purereg.families import Outcomes
from purereg.inference.residuals import least_squares_residuals
from purereg.model.caveats import separated_rows
from purereg.model.predictor import Predictor
from purereg.report.report import Scores


class _Errors(NamedTuple):
    """Weighted sums, which merge."""

    weight: float
    squared: float
    absolute: float
    relative: float
    mean: float  # of the actual values, less any fixed number
    variation: float  # their sum of squares about that mean

    @classmethod
    def of(cls, actual: Outcomes, errors: Matrix, shift: float = 0.0) -> _Errors:
        first = actual.y[0, 0]  # about one of its own values, a constant column varies by exactly 0
        deviations, weight = actual.y - first, actual.weight
        mean = actual.total(deviations) / weight
        deviations -= mean
        sizes = abs(errors)
        return cls(
            weight=weight,
            squared=actual.total(errors * errors),
            absolute=actual.total(sizes),
            relative=actual.total(sizes / abs(actual.y)),
            mean=first - shift + mean,
            variation=actual.total(deviations * deviations),
        )

    def __add__(self, other: Any) -> _Errors:
        weight, squared, absolute, relative = (a + b for a, b in zip(self[:4], other[:4]))
        gap, share = other.mean - self.mean, other.weight / weight
        variation = self.variation + other.variation + gap * gap * self.weight * share
        return _Errors(weight, squared, absolute, relative, self.mean + gap * share, variation)

    def measures(self, unit: float = 1.0) -> Scores:
        return {
            "rmse": math.sqrt(self.squared / self.weight) * unit,
            "mae": self.absolute / self.weight * unit,
            "mape": self.relative / self.weight,
            "r_squared": 1 - self.squared / self.variation if self.variation else None,
        }


class NumberTotals(NamedTuple):
    errors: _Errors
    original: _Errors | None = None  # on the scale of a column whose logarithm or root is fitted
    deviance: float = 0.0
    weight: float = 0.0  # that the deviance is averaged over: a row's trials do not count

    @classmethod
    def of(cls, predictor: Predictor, batch: Batch) -> NumberTotals:
        family, basis = predictor.family, predictor.matrix.basis
        outcomes, fitted = batch.outcomes(()), predictor.linear_predictor(batch)
        if not family.least_squares:
            residuals = family.residuals(outcomes, fitted.rounded())
            deviance = family.deviance(outcomes, fitted.rounded())
            certain = separated_rows(batch, predictor.columns)
            if certain is not None and abs(residuals * certain).sum():
                deviance = math.inf
            return cls(_Errors.of(outcomes.shares, residuals), None, deviance, outcomes.weight)
        actual = outcomes._replace(y=scaled(outcomes.y, basis.exponents[-1]))
        residuals = least_squares_residuals(batch, basis, fitted).rounded()
        errors = _Errors.of(actual, residuals, basis.shift[-1])
        if not predictor.transform:
            return cls(errors)
        actual = outcomes._replace(y=predictor.back_transformed(outcomes.y))
        predicted = predictor.back_transformed(predictor.mean(fitted.rounded()))
        return cls(errors, _Errors.of(actual, actual.y - predicted))

    def __add__(self, other: Any) -> NumberTotals:
        return NumberTotals._make(a if a is None else a + b for a, b in zip(self, other))

    def is_finite(self) -> bool:
        return math.isfinite(self.errors.squared)

    def measures(self, predictor: Predictor) -> Scores:
        measures = self.errors.measures(predictor.unit)
        if not predictor.family.least_squares:
            measures["mean_deviance"] = self.deviance / self.weight
        if self.original:
            column = predictor.design.response_columns[0]
            measures["original_scale"] = {"column": column, **self.original.measures()}
        return measures
