"""exp(x²) erfc(x), which the Array API lacks, by the method of Shepherd and Laframboise (1981).

For x from 0 to ∞, (x + ½) erfcx(x) is smooth in t = (x − 4) / (x + 4), which runs from −1 to 1.
"""

from typing import Any

# Of the polynomial that equals it at 22 Chebyshev nodes, by falling power. Its error is 6e-16.
_COEFFICIENTS = (
    -3.6127031528978067e-09, -3.8495505948486645e-09, 4.7088618601713925e-08,
    2.5255984511072697e-08, -4.023897379528998e-07, 1.6289103361843243e-07,
    2.846510518241286e-06, -5.624151844928518e-06, -1.2195243414930711e-05,
    7.53177770762648e-05, -9.962981758196966e-05, -0.00037888900185313736,
    0.0025159852991398354, -0.008098866528576863, 0.018583757730422545,
    -0.033165182968185845, 0.046866417501612086, -0.05051953301419305,
    0.03404852712728563, 0.007689826051211156, -0.069810558420281,
    0.6164975593127766,
)  # fmt: skip


def erfcx(x: Any) -> Any:
    t = 1.0 - 8.0 / (x + 4.0)
    values = 0.0 * t
    for coefficient in _COEFFICIENTS:  # Horner's rule
        values *= t
        values += coefficient
    return values / (x + 0.5)
