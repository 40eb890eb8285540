"""The gamma family."""

import math
from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes, RowTerms
from purereg.families.links import LOG
from purereg.families.special import log_factorial_excess


class Gamma(Family):
    """Positive amounts, whose standard deviation is a multiple of their mean.

    Only the ratio y / μ matters, so the square of a mean is never taken, and any unit will do.
    """

    name = "gamma"
    title = "Gamma"
    links = (LOG,)
    dispersed = True
    domain = "numbers above 0 (tweedie allows 0)"
    log_ratio = "mean"

    def row_terms(self, outcomes: Outcomes, eta: Matrix) -> RowTerms:
        """The unit deviance is 2 (r − 1 − log r) for r = y / μ, and the curvature is r."""
        ratio = outcomes.y / self.mean(eta)
        scores = ratio - 1.0
        deviance = 2 * outcomes.total(scores - ratio.apply("log"))
        return RowTerms(deviance, outcomes.weighted(scores), outcomes.weighted(ratio))

    def information(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        return outcomes.weighted(eta * 0.0 + 1.0)

    def pearson(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        residuals = outcomes.y / self.mean(eta) - 1.0
        return residuals if outcomes.weights is None else residuals * outcomes.weights.apply("sqrt")

    def outside(self, outcomes: Outcomes) -> Matrix:
        return outcomes.y.apply("less", 0.0) + outcomes.y.apply("equal", 0.0)

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        return outcomes.y

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        return outcomes.weight, outcomes.total(outcomes.y.apply("log"))

    def log_likelihood(self, deviance: float, sums: Sequence[float]) -> float | None:
        """As in R, the shape is taken to be the total weight over the deviance."""
        weight, log_total = sums
        if not deviance:
            return None
        shape = weight / deviance
        return weight * (math.log(shape) - log_factorial_excess(shape) - 0.5) - log_total
