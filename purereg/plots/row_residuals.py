"""Each row's residuals and influence. Workers run this, so it needs no plotting library."""

from collections.abc import Callable

from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.families import Family
from purereg.families.special import y_log_ratio
from purereg.model.predictor import Predictor, Results

Diagnose = Callable[[Batch], Results]


def residuals(predictor: Predictor, diagnose: Diagnose, batch: Batch) -> Results:
    """What `diagnose` reports, with Pearson's residuals, which are on one scale in all rows."""
    found, family = diagnose(batch), predictor.family
    if not family.least_squares:
        eta = predictor.linear_predictor(batch).rounded()
        return found | {"pearson": family.pearson(batch.outcomes(family.classes), eta)}
    if batch.weights is None:
        return found | {"pearson": found["residual"]}
    return found | {"pearson": found["residual"] * batch.weights.apply("sqrt")}


def badness(predictor: Predictor, diagnose: Diagnose, batch: Batch) -> Results:
    found = residuals(predictor, diagnose, batch)
    return {"residual": abs(found["pearson"]), "influence": found["cooks_distance"]}


def unit_deviances(family: Family, y: Matrix, mean: Matrix) -> Matrix:
    if family.takes_trials:
        return 2 * (y_log_ratio(y, mean) + y_log_ratio(1.0 - y, 1.0 - mean))
    return family.unit_deviance(y, mean)
