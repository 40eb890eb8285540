"""Tests of linear hypotheses on the coefficients, one by one and jointly."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from purereg.algebra.decimals import many_digits
from purereg.errors import PureregError, UsageError, listed, quoted
from purereg.model.coefficients import Coefficients, combined
from purereg.model.saved import Saved
from purereg.questions.equations import CONSTANT, Linear, added, parse_equation
from purereg.questions.estimable import Estimability, lacks_dependencies
from purereg.questions.estimates import estimate_columns, std_errors, tested
from purereg.questions.wald import Joint, Restriction, wald_test, why_untested
from purereg.report.numbers import p_value, readable
from purereg.report.report import Report
from purereg.report.tables import Column, Table


def linear_tests(saved: Saved, hypotheses: Sequence[str], level: float | None = None) -> Table:
    predictor, report, level = saved.predictor, saved.report, level or saved.report.level
    if not hypotheses or not all(isinstance(text, str) for text in hypotheses):
        raise UsageError("Give each hypothesis as a text, such as 'a = b'.")
    coefficients = Coefficients(predictor, report)
    coefficients.require_errors()
    positions = dict(zip((term.key for term in report.terms), coefficients.positions))
    equations = [_equation(text, report) for text in hypotheses]
    restrictions = [_restriction(equation, positions, coefficients) for equation in equations]
    errors = std_errors(predictor, [restriction.combination for restriction in restrictions])
    rows = [
        {"term": text, **tested(float(restriction.excess), error, predictor.df, level)}
        for text, restriction, error in zip(hypotheses, restrictions, errors)
    ]
    independent = _independent(equations)
    joint = wald_test(coefficients, [restrictions[index] for index in independent])

    notes, estimability = [], Estimability(predictor)
    are_estimable = (estimability.holds_for(each.combination) for each in restrictions)
    if lacks_dependencies(saved) or not all(are_estimable):
        notes.append(
            "Some of these coefficients may also stand for a dropped term, so the tests are of the "
            f"model without {listed(report.aliased)}."
        )
    if len(independent) < len(equations):
        notes.append("Some hypotheses follow from the others, and add nothing to the joint test.")
    if joint.p_value is None:
        notes.append(f"There is no joint test: {why_untested(coefficients)}.")
    footer = [*_jointly(joint, predictor.df), *report.about_errors()]
    overall = {f"joint_{key}": value for key, value in joint._asdict().items()}
    columns = [Column("term", "Hypothesis"), *estimate_columns(predictor, level)]
    return Table(columns, rows, notes, "\n".join(footer), overall)


def _equation(text: str, report: Report) -> Linear:
    """Terms without a coefficient are recognized too, to say why they have none."""
    reasons = dict.fromkeys(report.aliased, "it was dropped, as it depends on other terms")
    reasons |= dict.fromkeys(report.separated, "that level has only one outcome")
    for factor, level in report.baselines.items():
        reasons[f"{factor}[{level}]"] = "it is the baseline, so write 0 in its place"
    if report.fitted_family.terms_by_class:
        reasons |= {f"{c}:{n}": why for c in report.classes or () for n, why in reasons.items()}
    keys = dict.fromkeys(term.key for term in report.terms)
    mentioned = [name for name in reasons if name in text and name not in keys]
    equation = parse_equation(text, [*keys, *mentioned])
    for name in mentioned:
        if name in equation:
            raise PureregError(f"The model has no coefficient for {quoted(name)}: {reasons[name]}.")
    return equation


def _restriction(
    equation: Linear, positions: dict[str, int], coefficients: Coefficients
) -> Restriction:
    with many_digits():
        numbers = {name: Decimal(m.numerator) / m.denominator for name, m in equation.items()}
        excess = numbers.pop(CONSTANT, Decimal(0))
        multiples = {positions[n]: m * coefficients.unit(positions[n]) for n, m in numbers.items()}
        combination = combined((m, coefficients.scaled(p)) for p, m in multiples.items())
        # The intercept also holds what was taken off the response.
        excess += multiples.get(0, 0) * Decimal(coefficients.matrix.basis.shift[-1])
        return Restriction(combination, excess + coefficients.value(combination))


def _independent(equations: Sequence[Linear]) -> list[int]:
    """The positions of those that do not follow from earlier ones, by exact elimination."""
    pivots: dict[str, Linear] = {}
    found = []
    for index, equation in enumerate(equations):
        for name, pivot in pivots.items():
            equation = added(equation, pivot, -equation.get(name, Fraction(0)) / pivot[name])
        if names := sorted(equation.keys() - {CONSTANT}):
            pivots[names[0]] = equation
            found.append(index)
        elif equation:
            raise UsageError(
                "The hypotheses contradict each other, so they cannot hold jointly. "
                "Test them one at a time."
            )
    return found


def _jointly(joint: Joint, residual_df: int | None) -> list[str]:
    if joint.p_value is None or joint.df == 1:
        return []
    name, against = ("F", f" and {residual_df:,}") if residual_df else ("χ²", "")
    return [
        f"Jointly: {name} {readable(joint.statistic)} on {joint.df:,}{against} degrees of "
        f"freedom, p-value {p_value(joint.p_value)}"
    ]
