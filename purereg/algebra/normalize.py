"""Normalization: each column becomes (x − centre) / spread."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra.matrix import Matrix
from purereg.errors import PureregError


class Scaling(NamedTuple):
    """Mean normalization takes the mean and max − min, and a z-score the mean and the SD."""

    centres: list[float]
    spreads: list[float]

    def apply(self, matrix: Matrix) -> Matrix:
        """(x − centre) / spread, column by column."""
        return matrix.backend.normalize(matrix, self.centres, self.spreads)

    def apply_to_products(self, means: Matrix, covariance: Matrix) -> Matrix:
        """ZᵀZ / n for the normalized columns Z, from the columns' means and covariances alone.

        A mean product is a covariance plus the product of the two means.
        """
        normalized_means = self.apply(means)
        spreads = Matrix.from_columns([self.spreads])
        return covariance / spreads / spreads.T + normalized_means.T * normalized_means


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
    normalized = Scaling(means, [spread or 1.0 for spread in ranges]).apply(matrix)
    return normalized, means, ranges
