"""The residuals of least squares, which cancel unless they are taken in the basis."""

from purereg.algebra.double import Double
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.rows import scaled


def least_squares_residuals(batch: Batch, basis: Basis, fitted: Double) -> Double:
    """y − ŷ, for fitted values that are scaled and shifted as the basis says."""
    response = Double(scaled(batch.response, basis.exponents[-1]), None, fitted.precise)
    residuals = response.minus(basis.shift[-1]).minus(fitted.high)
    return residuals if fitted.low is None else residuals.minus(fitted.low)
