"""Estimates with their standard errors and tests, as the rows and columns of a table."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from purereg.algebra.decimals import many_digits
from purereg.design.model_matrix import Combination
from purereg.inference.distributions import critical_value, two_sided_p
from purereg.model.coefficients import combined
from purereg.model.predictor import Predictor
from purereg.report.numbers import p_value, significant, statistic
from purereg.report.report import finite
from purereg.report.tables import Column

Row = dict[str, Any]
UNKNOWN: Row = dict.fromkeys(["estimate", "std_error", "statistic", "p_value", "ci_low", "ci_high"])

# So many combinations are multiplied by the covariance at once.
_AT_ONCE = 256


def magnitude(combination: Combination) -> Decimal:
    """What to divide a combination by, so that its variance stays within the range of floats."""
    return Decimal(max(map(abs, combination.values()), default=0) or 1)


def std_errors(predictor: Predictor, combinations: Sequence[Combination]) -> list[float | None]:
    covariance = predictor.covariance
    if covariance is None:
        return [None] * len(combinations)
    errors: list[float | None] = []
    for start in range(0, len(combinations), _AT_ONCE):
        some = combinations[start : start + _AT_ONCE]
        sizes = list(map(magnitude, some))
        scaled = [combined([(1 / size, c)]) or {0: 0.0} for size, c in zip(sizes, some)]
        with many_digits():
            for size, variance in zip(sizes, covariance.variances(scaled)):
                errors.append(float(size * (Decimal(variance) * Decimal(covariance.scale)).sqrt()))
    return errors


def tested(estimate: float, error: float | None, df: int | None, level: float) -> Row:
    """With the test against zero, and the interval."""
    row = UNKNOWN | {"estimate": estimate + 0.0, "std_error": error}
    if error is not None:
        reach = error * critical_value(level, df)
        row |= {"ci_low": estimate - reach, "ci_high": estimate + reach}
    if error and math.isfinite(ratio := estimate / error):
        row |= {"statistic": ratio, "p_value": two_sided_p(ratio, df)}
    return {key: finite(value) for key, value in row.items()}


def estimate_columns(predictor: Predictor, level: float, with_tests: bool = True) -> list[Column]:
    columns = [Column("estimate", "Estimate", significant(6))]
    if predictor.covariance is None:
        return columns
    columns.append(Column("std_error", "Std. error", significant(4)))
    if with_tests:
        columns.append(Column("statistic", "t" if predictor.df else "z", statistic))
        columns.append(Column("p_value", "p-value", p_value))
    ends = ("low", "high")
    return columns + [
        Column(f"ci_{end}", f"{100 * level:g}% {end}", significant(5)) for end in ends
    ]


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted so that the chance of any false finding among them is at most their level."""
    known = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted, highest = list(p_values), 0.0
    for rank, (p, index) in enumerate(known):
        highest = max(highest, (len(known) - rank) * p)
        adjusted[index] = min(highest, 1.0)
    return adjusted
