"""Each fitted row's residual, and how much it weighs in the fit."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.design.preparation import in_none
from purereg.design.sides import Side
from purereg.inference.residuals import least_squares_residuals
from purereg.model.caveats import separated_rows
from purereg.model.predictor import Predictor, Results, only_where

# A row with a leverage this close to 1 is fitted exactly, whatever its response.
_ROUNDING = 1e-10


class _Residuals(NamedTuple):
    eta: Matrix
    plain: Matrix
    pearson: Matrix
    weights: Matrix | None  # the rows' information

    @classmethod
    def of(cls, predictor: Predictor, batch: Batch) -> _Residuals:
        family, fitted = predictor.family, predictor.linear_predictor(batch)
        eta = fitted.rounded()
        if family.least_squares:
            plain = least_squares_residuals(batch, predictor.matrix.basis, fitted).rounded()
            pearson = plain if batch.weights is None else plain * batch.weights.apply("sqrt")
            return cls(eta, plain, pearson, batch.weights)
        outcomes = batch.outcomes(family.classes)
        plain, pearson = family.residuals(outcomes, eta), family.pearson(outcomes, eta)
        return cls(eta, plain, pearson, family.information(outcomes, eta))


def fitted_residuals(predictor: Predictor, batch: Batch) -> Matrix:
    """Pearson's, of the rows that were neither held out nor set aside."""
    took_part = _took_part(predictor, batch)
    return _Residuals.of(predictor, batch if took_part is None else batch.where(took_part)).pearson


def diagnostics(predictor: Predictor, batch: Batch) -> Results:
    family = predictor.family
    eta, residuals, pearson, weights = _Residuals.of(predictor, batch)
    mean = predictor.mean(eta)
    if family.terms_by_class:  # the probability of the row's own class
        mean = 1.0 - residuals
    name = "probability" if family.categorical else "prediction"
    results = {name: mean, "residual": residuals * predictor.unit}
    return results | _influence(predictor, batch, pearson, weights)


def _leverages(predictor: Predictor, batch: Batch, weights: Matrix | None) -> Matrix:
    """w zᵀ (ZᵀWZ)⁻¹ z. With several linear predictors, the mean of that matrix's diagonal."""
    inverse, matrix = predictor.inverse, predictor.matrix
    assert inverse is not None
    if matrix.outputs == 1 or weights is None:
        variances = inverse.of_rows(batch, matrix)
        return variances if weights is None else variances * weights
    ones, total = weights[:, 0] * 0.0 + 1.0, weights[:, 0] * 0.0
    for position, pattern in enumerate(predictor.family.patterns):
        contrast = next(row for row in pattern if any(row))  # the pattern is its square
        total += weights[:, position] * inverse.of_rows(batch, matrix, ones * Matrix([contrast]))
    return total / matrix.outputs


def _influence(
    predictor: Predictor, batch: Batch, pearson: Matrix, weights: Matrix | None
) -> Results:
    """These are defined only for the rows that the model was fitted to."""
    leverages = standardized = pearson * math.nan
    if predictor.has_leverages and predictor.dispersion is not None:
        leverages = _leverages(predictor, batch, weights)
        possible = leverages.apply("less", 1 + _ROUNDING)  # no row of the fit has more
        took_part = _took_part(predictor, batch)
        leverages = only_where(possible if took_part is None else possible * took_part, leverages)
        variances = predictor.dispersion * (1.0 - leverages)
        standardized = only_where(
            leverages.apply("less", 1 - _ROUNDING), pearson / variances.apply("sqrt")
        )
    cooks = standardized * standardized * leverages / ((1.0 - leverages) * predictor.rank)
    return {"standardized_residual": standardized, "leverage": leverages, "cooks_distance": cooks}


def _took_part(predictor: Predictor, batch: Batch) -> Matrix | None:
    """1 for the rows that were neither held out nor set aside. None if none can have been."""
    sides = (batch.sides.get(Side.PART), separated_rows(batch, predictor.columns))
    reasons = [reason for reason in sides if reason is not None]
    return in_none(reasons) if reasons else None
