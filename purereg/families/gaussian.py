"""The normal family. With the identity link, it is least squares."""

import math
from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes, Pattern
from purereg.families.links import IDENTITY, LOG
from purereg.families.special import chosen


class Gaussian(Family):
    """Measurements, whose variance does not depend on their mean."""

    name = "gaussian"
    links = (IDENTITY, LOG)
    canonical = IDENTITY
    dispersed = True
    log_ratio = "mean"
    is_concave = False

    @property
    def title(self) -> str:  # type: ignore[override]
        return "Linear" if self.least_squares else "Log-link Gaussian"

    @property
    def least_squares(self) -> bool:
        return self.is_canonical

    def variance(self, mean: Matrix) -> Matrix:
        return mean * 0.0 + 1.0

    def unit_deviance(self, y: Matrix, mean: Matrix) -> Matrix:
        return (y - mean) * (y - mean)

    @property
    def patterns(self) -> list[Pattern]:
        return [[[1]], [[-1]]]

    def curvature(self, y: Matrix, eta: Matrix, mean: Matrix) -> Matrix:
        """Under the log link it is μ (2μ − y), whose negative part is summed apart."""
        positive_y = (y + abs(y)) / 2.0
        return mean * eta.backend.stack([2.0 * mean + (positive_y - y), positive_y])

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        least = 0.1 * abs(average)
        return chosen(outcomes.y.apply("less", least), least, outcomes.y)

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
