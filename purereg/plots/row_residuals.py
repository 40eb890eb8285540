"""Each row's residuals and influence. Workers run this, so it needs no plotting library."""

from collections.abc import Callable

from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.families import Outcomes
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


def deviance_residuals(predictor: Predictor, batch: Batch) -> Results:
    """Without their signs. A family gives only the sum of the deviances, so each row goes alone."""
    family, eta = predictor.family, predictor.linear_predictor(batch).rounded()
    outcomes = batch.outcomes(family.classes)
    deviances = []
    for row in range(batch.size):
        alone = Outcomes._make(part if part is None else part[row : row + 1] for part in outcomes)
        deviances.append(abs(family.deviance(alone, eta[row : row + 1])))
    return {"deviance": Matrix(deviances).apply("sqrt")}
