"""Mean normalization of a matrix's columns."""

import math

from purereg.algebra.matrix import Matrix
from purereg.errors import PureregError


def mean_normalize(matrix: Matrix) -> tuple[Matrix, list[float], list[float]]:
    """(x − mean) / (max − min), with the means and ranges. A constant column becomes zeros."""
    if not all(matrix.shape):
        raise PureregError("There is nothing to normalize: the matrix is empty.")
    least, most, means = matrix.backend.column_stats(matrix).tolist()
    ranges = [high - low for low, high in zip(least, most)]
    for j, (mean, spread) in enumerate(zip(means, ranges)):
        if not math.isfinite(mean + spread):
            raise PureregError(
                f"Column {j + 1} has a missing or infinite value, so it has no mean."
            )
    means = [mean if spread else low for mean, low, spread in zip(means, least, ranges)]
    normalized = matrix.backend.normalize(matrix, means, [spread or 1.0 for spread in ranges])
    return normalized, means, ranges
