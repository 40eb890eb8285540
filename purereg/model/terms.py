"""An estimate's coefficients in the data's own units, with their tests, and its dropped terms."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import Number, rescaled
from purereg.errors import listed
from purereg.inference.distributions import critical_value, two_sided_p
from purereg.limits import LARGEST_EXPONENT
from purereg.model.predictor import Predictor
from purereg.report.numbers import linear_expression
from purereg.report.report import Term, finite
from purereg.solvers.estimate import Estimate
from purereg.solvers.least_squares import unscaled_variances

# In a dependency, a sum of multiples this small beside them has cancelled.
_CANCELLED = Decimal("1e-12")
_MOST_SPELLED = 8


def bare_terms(estimate: Estimate) -> list[Term]:
    """With only their names and coefficients."""
    return _named(estimate, _coefficients(estimate))


def std_errors(estimate: Estimate, predictor: Predictor) -> list[float | None]:
    """In the order of the terms."""
    errors = _errors(predictor)
    by_position = estimate.matrix.all_in_data_units(errors) if errors else None
    return [by_position[position] if by_position else None for position in estimate.positions]


def terms(
    estimate: Estimate, predictor: Predictor, level: float, checks: Mapping[str, Sequence[Any]]
) -> list[Term]:
    """`checks` are further values by position, such as variance inflation factors."""
    values, errors = _coefficients(estimate), _errors(predictor)
    ratio, found = estimate.family.ratio, []
    for position, term in zip(estimate.positions, _named(estimate, values)):
        if errors:
            term = _tested(term, predictor, position, values[position], errors[position], level)
        extras = dict(term.extras)
        if ratio:
            bounds = {"ratio": term.coefficient, "low": term.ci_low, "high": term.ci_high}
            extras |= {f"{ratio}_{name}": _exp(value) for name, value in bounds.items()}
        extras |= {name: by_position[position] for name, by_position in checks.items()}
        found.append(term._replace(extras=extras))
    return found


def _errors(predictor: Predictor) -> list[float] | None:
    """The standard errors by position, still scaled by powers of two."""
    covariance = predictor.covariance
    if covariance is None:
        return None
    unit = math.sqrt(covariance.scale)
    return [math.sqrt(v) * unit for v in covariance.formula_variances(predictor.matrix)]


def _coefficients(estimate: Estimate) -> list[Number]:
    values = estimate.formula_coefficients()
    if not estimate.rounding or estimate.deviance:
        return values
    # In an exact fit, a coefficient within the rounding of the sums is an exact zero.
    with many_digits():
        floor = Decimal(estimate.rounding) ** 2
        variances = unscaled_variances(estimate)
        return [
            b if Decimal(b) ** 2 > floor * Decimal(v) else 0.0 for b, v in zip(values, variances)
        ]


def _named(estimate: Estimate, values: list[Number]) -> list[Term]:
    matrix, classes = estimate.matrix, estimate.family.classes
    names, size = matrix.columns.names, matrix.columns.size
    positions, coefficients = estimate.positions, matrix.all_in_data_units(values)
    found = [Term(names[position % size], coefficients[position]) for position in positions]
    if not estimate.family.terms_by_class:
        return found
    return [t._replace(extras={"class": classes[p // size + 1]}) for p, t in zip(positions, found)]


def _tested(
    term: Term, predictor: Predictor, position: int, value: Number, error: float, level: float
) -> Term:
    with many_digits():
        centre = Decimal(value)
        reach = Decimal(error) * Decimal(critical_value(level, predictor.df))
        statistic = float(centre / Decimal(error))
        in_basis = (error, centre - reach, centre + reach)
    std_error, low, high = (predictor.matrix.in_data_units(position, x) for x in in_basis)
    term = term._replace(std_error=std_error, ci_low=low, ci_high=high)
    if math.isnan(statistic):
        return term
    return term._replace(statistic=finite(statistic), p_value=two_sided_p(statistic, predictor.df))


def _exp(value: float | None) -> float | None:
    return None if value is None or value > LARGEST_EXPONENT else math.exp(value)


def dependency(estimate: Estimate, slot: int) -> str:
    """The relation in the formula's own columns and units, solved for the dropped one."""
    columns, basis = estimate.matrix.columns, estimate.matrix.basis
    relation = {other: Decimal(m) for other, m in estimate.dependencies[slot].items()}
    sums, sizes = dict(relation), {other: abs(m) for other, m in relation.items()}
    parts = []
    with many_digits():
        for source, target, multiple in basis.expansion(columns, Decimal):
            if source in relation:
                sums[target] = sums.get(target, 0) + multiple * relation[source]
                sizes[target] = sizes.get(target, 0) + abs(multiple * relation[source])
        for other in sorted(sums.keys() - {slot}):
            if abs(sums[other]) > _CANCELLED * sizes[other]:
                exponent = basis.exponent_of(columns, slot) - basis.exponent_of(columns, other)
                parts.append((other, rescaled(-sums[other] / sums[slot], exponent) or math.nan))
    name = columns.names[slot]
    if columns.absorbed is not None:
        others = [columns.names[other] for other, _ in parts if other]
        causes = f"{listed(others, _MOST_SPELLED)} and " if others else ""
        return f"{name} is dropped: nothing is left of it beside {causes}the absorbed effects."
    if all(other == 0 for other, _ in parts):
        value = parts[0][1] if parts else 0
        return f"{name} is dropped: it is constant, {value:.6g} in every row used."
    named = [(columns.names[other] if other else "", m) for other, m in parts[:_MOST_SPELLED]]
    more = f" + {len(parts) - _MOST_SPELLED:,} more terms" if len(parts) > _MOST_SPELLED else ""
    right = linear_expression(named, 6)
    return f"{name} is dropped: it depends on earlier terms, as {name} = {right}{more}."


def typical_values(estimate: Estimate) -> dict[str, list[float]]:
    """The mean and standard deviation of each variable that is a term by itself, for plots."""
    matrix, typical = estimate.matrix, {}
    columns, shifts = matrix.columns, matrix.basis.shifts(matrix.columns)
    for slot, (mean, square) in matrix.dense_means(estimate.moments).items():
        if slot and (effect := columns.design.effects[columns.by_slot[slot].effect]).degree == 1:
            variable = effect.powers[0][0]
            unit = 2.0 ** matrix.basis.exponents[variable]
            values = [(mean + shifts[slot]) * unit, math.sqrt(abs(square - mean * mean)) * unit]
            if all(map(math.isfinite, values)):
                typical[columns.design.variables[variable].spelled()] = values
    return typical
