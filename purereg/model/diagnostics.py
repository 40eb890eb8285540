"""Each fitted row's residual, and how much it weighs in the fit."""

import math

from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.inference.residuals import least_squares_residuals
from purereg.model.caveats import separated_rows
from purereg.model.predictor import Predictor, Results, only_where

# A row with a leverage this close to 1 is fitted exactly, whatever its response.
_ROUNDING = 1e-10


def diagnostics(predictor: Predictor, batch: Batch) -> Results:
    family, fitted = predictor.family, predictor.linear_predictor(batch)
    eta = fitted.rounded()
    if family.least_squares:
        residuals = least_squares_residuals(batch, predictor.matrix.basis, fitted).rounded()
        weights = batch.weights
        pearson = residuals if weights is None else residuals * weights.apply("sqrt")
    else:
        outcomes = batch.outcomes(family.classes)
        residuals, pearson = family.residuals(outcomes, eta), family.pearson(outcomes, eta)
        weights = family.information(outcomes, eta)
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
    if predictor.inverse is not None and predictor.dispersion is not None:
        leverages = _leverages(predictor, batch, weights)
        leverages = only_where(_was_fitted(predictor, batch, leverages), leverages)
        variances = predictor.dispersion * (1.0 - leverages)
        standardized = only_where(
            leverages.apply("less", 1 - _ROUNDING), pearson / variances.apply("sqrt")
        )
    cooks = standardized * standardized * leverages / ((1.0 - leverages) * predictor.rank)
    return {"standardized_residual": standardized, "leverage": leverages, "cooks_distance": cooks}


def _was_fitted(predictor: Predictor, batch: Batch, leverages: Matrix) -> Matrix:
    fitted = leverages.apply("less", 1 + _ROUNDING)  # no row of the fit has more
    if Side.PART in batch.sides:
        fitted *= batch.sides[Side.PART].apply("equal", 0.0)
    separated = separated_rows(batch, predictor.columns)
    return fitted if separated is None else fitted * (1.0 - separated)
