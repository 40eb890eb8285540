"""Least squares, with as much precision as the data needs: a fast pass, a precise one, or exact."""

import math

from purereg.algebra import precision as tiers
from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import Precision
from purereg.design.moments import Moments
from purereg.errors import PureregError, option
from purereg.solvers.closed_form import Solution, closed_form
from purereg.solvers.estimate import Estimate
from purereg.solvers.settle import (
    Settled,
    check_weights_hide_nothing,
    settle_in_floats,
    settle_precisely,
)
from purereg.solvers.survey import Survey

# Converting the coefficients of higher powers back cancels digits whatever the data.
_HIGHEST_FAST_DEGREE = 2
# Where a precise solve is cheap, a fast one is kept only up to this inflation, for 13 digits.
MOST_NARROW_INFLATION = 400.0
# Residuals whose squares are below this share of the terms' are the rounding of the inputs.
EXACT_FIT = 1e-28
EXACT_FIT_NOTE = "The fit is exact up to rounding, so its errors and tests mean little."
_PROMISED_ERROR = 1e-10


def fit_least_squares(survey: Survey, at_least: Precision = Precision.FAST) -> Estimate:
    if at_least is Precision.FAST and survey.design.degree <= _HIGHEST_FAST_DEGREE:
        estimate = _fit_in_floats(survey)
        if estimate is not None:
            return estimate
    with many_digits():
        return _fit_precisely(survey, at_least)


def _fit_in_floats(survey: Survey) -> Estimate | None:
    """None unless the result has its digits."""
    settled = settle_in_floats(survey)
    if settled is None:
        return None
    if survey.columns.size <= tiers.NARROW and settled.inverse.inflation >= MOST_NARROW_INFLATION:
        return None
    solution = closed_form(settled)
    estimate = estimate_of(survey, settled, solution)
    tolerance = max(estimate.rows * tiers.TOLERANCE_PER_ROW, tiers.TIGHTEST_TOLERANCE)
    tolerance = min(tolerance, tiers.TOLERANCE)
    return estimate if _is_accurate(estimate, solution, tolerance, with_errors=True) else None


def _fit_precisely(survey: Survey, at_least: Precision) -> Estimate:
    size = survey.columns.size
    exact_is_cheap = survey.stream.tally.used * size**2 < tiers.FEW_PRODUCTS and size < tiers.WIDE
    tolerance = tiers.TIGHTEST_TOLERANCE / 100 if exact_is_cheap else tiers.TOLERANCE
    precision = at_least if at_least.extended else Precision.PRECISE
    while True:
        settled = settle_precisely(survey, precision, shortcut=not at_least.extended)
        solution = closed_form(settled)
        estimate = estimate_of(survey, settled, solution)
        is_finest = settled.moments.precision is Precision.EXACT and not settled.rough
        if is_finest or _is_accurate(estimate, solution, tolerance, with_errors=exact_is_cheap):
            break
        if size > tiers.WIDEST_IN_DECIMALS:
            raise PureregError(
                "Some terms are so nearly dependent that their coefficients cannot be found to 10 "
                "digits. Remove the terms that repeat others, or add a penalty with "
                f"{option('alpha')}."
            )
        precision = Precision.EXACT
    check_weights_hide_nothing(survey, settled)
    return estimate._replace(notes=_notes_on_closeness(estimate, solution))


def estimate_of(survey: Survey, settled: Settled, solution: Solution) -> Estimate:
    moments, inverse, tally = settled.moments, settled.inverse, survey.stream.tally
    precision, intercept = moments.precision, survey.design.intercept
    error = max(precision.error, tiers.WIDE_ERROR) if settled.rough else precision.error
    rss = float(solution.rss) if solution.rss > error * solution.magnitude else 0.0
    if settled.gram.apart:
        explained = total_squares(moments, intercept) - rss
    else:  # summed directly, a small part keeps the digits that a difference would lose
        explained = float(sum(solution.explained[1:] if intercept else solution.explained))
    terms_cancel = solution.magnitude > tiers.CANCELLING_TERMS * float(moments.dense.diagonal()[-1])
    rounding = 10 * error * math.sqrt(solution.magnitude * inverse.inflation)
    return Estimate(
        matrix=settled.matrix,
        family=survey.family,
        coefficients=solution.coefficients,
        precision=precision,
        rows=tally.used,
        moments=moments,
        dependencies=settled.dependencies,
        deviance=rss,
        explained=explained,
        likelihood_sums=(tally.used, tally.log_weights),
        pearson=rss,
        inverse=inverse,
        cancels=terms_cancel or inverse.inflation > tiers.CANCELLING_VARIANCE,
        rounding=rounding if precision.extended else 0.0,
    )


def total_squares(moments: Moments, intercept: bool) -> float:
    """The response's sum of squares that R² refers to: about its mean, or else about zero."""
    total, *_, square = moments.dense.column(-1)
    if intercept:
        with many_digits():
            square -= total * total / moments.dense.diagonal()[0]
    return max(float(square), 0.0)


def _is_accurate(
    estimate: Estimate, solution: Solution, tolerance: float, with_errors: bool
) -> bool:
    """Whether errors in the sums leave each coefficient within tolerance of itself or its error.

    `with_errors` asks the same of the standard errors, which rest on the residual sum of squares.
    """
    inverse, error, rss = estimate.inverse, estimate.precision.error, estimate.deviance
    assert inverse is not None
    if error * inverse.inflation > tolerance:
        return False
    if with_errors and error * solution.magnitude > tolerance * rss:
        return False
    # A coefficient's error is about this many tolerances, times √((XᵀX)⁻¹ⱼⱼ).
    noise = error * math.sqrt(solution.magnitude * inverse.inflation) / tolerance
    residual_sd = math.sqrt(rss / max(estimate.rows - estimate.rank, 1))
    if noise <= residual_sd or (not with_errors and rss < EXACT_FIT * solution.magnitude):
        return True
    values, variances = estimate.formula_coefficients(), unscaled_variances(estimate)
    return all(noise * math.sqrt(variances[slot]) <= abs(values[slot]) for slot in estimate.slots)


def unscaled_variances(estimate: Estimate) -> list[tiers.Number]:
    """The diagonal of (XᵀX)⁻¹ for the formula's own columns."""
    inverse = estimate.inverse
    assert inverse is not None
    variances = list(inverse.variances)
    with many_digits():
        for position, mixture in estimate.matrix.mixtures(inverse.precision).items():
            variances[position] = inverse.variance_of(mixture)
    return variances


def _notes_on_closeness(estimate: Estimate, solution: Solution) -> list[str]:
    if not estimate.deviance + estimate.explained or estimate.rows <= estimate.rank:
        return []
    unexplained = float(solution.rss) / solution.magnitude
    if unexplained < EXACT_FIT:
        return [EXACT_FIT_NOTE]
    if estimate.precision.error > _PROMISED_ERROR * unexplained:
        digits = math.log10(unexplained / estimate.precision.error)
        return [f"The fit is so close that its errors have about {digits:.0f} digits."]
    return []
