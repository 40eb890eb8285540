"""Variance inflation factors and standardized coefficients, on the formula's own columns."""

from purereg import limits
from purereg.algebra.precision import rescaled
from purereg.design.model_matrix import ModelMatrix
from purereg.errors import PureregError, option
from purereg.inference.inflation import ByPosition, inflation_factors
from purereg.solvers.estimate import Estimate
from purereg.solvers.normalization import ColumnStatistics, full_gram
from purereg.solvers.settle import settle
from purereg.solvers.survey import Survey


def term_checks(
    survey: Survey, estimate: Estimate, vif: bool, standardized: bool
) -> dict[str, ByPosition]:
    if len(survey.design.dense) > limits.DENSE_COEFFICIENTS:
        raise PureregError(
            f"{option('vif')} and {option('standardized')} take at most "
            f"{limits.DENSE_COEFFICIENTS:,} columns. Leave them out."
        )
    raw = survey.of(survey.stream, range(len(survey.design.effects)))
    settled = settle(raw) if vif else None
    checks = inflation_factors(settled) if settled else {}
    if standardized:
        moments = settled.moments if settled else raw.moments()
        statistics = ColumnStatistics.of(full_gram(moments, raw.columns, raw.stream.backend))
        checks["standardized"] = _standardized(estimate, statistics, raw.matrix)
    return checks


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
