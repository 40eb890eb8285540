"""Variance inflation factors and standardized coefficients, on the formula's own columns."""

from purereg.solvers.direct import fit_direct
from purereg.solvers.fit import Fit, rescaled
from purereg.solvers.normalization import Moments, full_gram
from purereg.solvers.passes import Passes


def term_checks(
    passes: Passes, fit: Fit, vif: bool, standardized: bool
) -> dict[str, list[float | None]]:
    """For each that is asked for, a value by slot."""
    raw = Passes(passes.data, passes.orders, range(len(passes.design.effects)))
    linear = fit_direct(raw) if vif else None
    summary = linear.summary if linear else raw.summary()
    layout, basis = fit.layout, raw.basis
    moments = Moments.of(full_gram(summary, layout, passes.data.backend))
    deviations, slopes = moments.deviations(), range(1, layout.size)
    checks: dict[str, list[float | None]] = {}
    if linear:
        # Without an intercept a column is compared with zero, not with its mean.
        squares = [d * d * moments.weight for d in deviations]
        squares = squares if layout.design.intercept else moments.gram.diagonal()
        variances = linear.formula_variances()
        checks["vif"] = [None, *(squares[slot] * float(variances[slot]) for slot in slopes)]
    if standardized:
        values, response = fit.formula_coefficients(), 1.0 if fit.classes else deviations[-1]
        checks["standardized"] = [None] * layout.size
        for slot in slopes if response else ():
            exponent = basis.exponent_of(layout, slot) - fit.basis.exponent_of(layout, slot)
            exponent += fit.basis.exponents[-1] - basis.exponents[-1]
            checks["standardized"][slot] = rescaled(
                float(values[slot]) * deviations[slot] / response, exponent
            )
    return checks
