"""Functions of columns that several families need."""

from purereg.algebra import Matrix
from purereg.algebra.optional import kernel

_ROUNDING = 2.0**-53


def y_log_ratio(y: Matrix, mean: Matrix) -> Matrix:
    """y log(y / μ), which is 0 at y = 0, and keeps its digits where y is close to μ."""
    excess = (y - mean) / mean
    # Where y is nothing beside μ, so is the product, as long as the logarithm is finite.
    return y * (excess + excess.apply("equal", -1.0) * _ROUNDING).apply("log1p")


def log_gamma(x: Matrix) -> Matrix:
    result: Matrix = kernel(x.backend, "log_gamma")(x)
    return result
