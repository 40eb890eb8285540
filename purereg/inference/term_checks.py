"""Variance inflation factors and standardized coefficients, on the formula's own columns."""

from purereg.algebra.precision import rescaled
from purereg.design.model_matrix import ModelMatrix
from purereg.solvers.estimate import Estimate
from purereg.solvers.normalization import ColumnStatistics, full_gram
from purereg.solvers.settle import settle
from purereg.solvers.survey import Survey

ByPosition = list[float | None]


def term_checks(
    survey: Survey, estimate: Estimate, vif: bool, standardized: bool
) -> dict[str, ByPosition]:
    raw = survey.of(survey.stream, range(len(survey.design.effects)))
    settled = settle(raw) if vif else None
    moments = settled.moments if settled else raw.moments()
    statistics = ColumnStatistics.of(full_gram(moments, raw.columns, raw.stream.backend))
    checks = {}
    if settled:
        checks["vif"] = _inflation_factors(settled.inverse.variances, statistics, raw.matrix)
    if standardized:
        checks["standardized"] = _standardized(estimate, statistics, raw.matrix)
    return checks


def _inflation_factors(
    variances: list[float], statistics: ColumnStatistics, raw: ModelMatrix
) -> ByPosition:
    """Each variance over what it would be if the column were uncorrelated with the others."""
    squares = statistics.gram.diagonal()  # without an intercept, a column is compared with zero
    if raw.design.intercept:
        squares = [deviation**2 * statistics.weight for deviation in statistics.deviations()]
    slopes = [squares[slot] * float(variances[slot]) for slot in range(1, raw.columns.size)]
    return [None, *slopes] * raw.outputs


def _standardized(estimate: Estimate, statistics: ColumnStatistics, raw: ModelMatrix) -> ByPosition:
    """β · sd(x) / sd(y), or without the last where a link stands between them."""
    deviations, values = statistics.deviations(), estimate.formula_coefficients()
    response = deviations[-1] if estimate.family.least_squares else 1.0
    found: ByPosition = [None] * raw.size
    for position in raw.positions(range(1, raw.columns.size)) if response else ():
        value = float(values[position]) * deviations[position % raw.columns.size] / response
        exponent = estimate.matrix.exponent_of(position) - raw.exponent_of(position)
        found[position] = rescaled(value, exponent)
    return found
