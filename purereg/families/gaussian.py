"""The normal family. With the identity link, it is least squares."""

import math
from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes
from purereg.families.links import IDENTITY


class Gaussian(Family):
    """Measurements, whose variance does not depend on their mean."""

    name = "gaussian"
    title = "Linear"
    links = (IDENTITY,)
    canonical = IDENTITY
    dispersed = True

    @property
    def least_squares(self) -> bool:
        return self.is_canonical

    def variance(self, mean: Matrix) -> Matrix:
        return mean * 0.0 + 1.0

    def unit_deviance(self, y: Matrix, mean: Matrix) -> Matrix:
        return (y - mean) * (y - mean)

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        weights = outcomes.weights
        return len(outcomes.y), 0.0 if weights is None else weights.apply("log").sum()

    def log_likelihood(self, deviance: float, sums: Sequence[float]) -> float | None:
        """At the variance's maximum-likelihood estimate, deviance / n."""
        rows, log_weights = sums
        if not deviance:
            return None
        log_variance = math.log(deviance) - math.log(rows)
        return (log_weights - rows * (math.log(2 * math.pi) + 1 + log_variance)) / 2
