"""The binomial family. With the logit link, it is logistic regression."""

from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes, RowTerms
from purereg.families.links import LOGIT


class Binomial(Family):
    """One of two classes."""

    name = "binomial"
    title = "Logistic"
    links = (LOGIT,)
    canonical = LOGIT
    limits = (0.0, 1.0)
    categorical = True

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        """Logits of ±2, to which a least-squares fit is Newton's first step from zero."""
        return 0.12 + 0.76 * outcomes.y

    def row_terms(self, outcomes: Outcomes, eta: Matrix) -> RowTerms:
        loss, residuals, variances = eta.backend.logistic(eta, outcomes.y, outcomes.weights)
        return RowTerms(2 * loss, outcomes.weighted(residuals), outcomes.weighted(variances))

    def information(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        return self.row_terms(outcomes, eta).curvatures

    def residuals(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        return eta.backend.logistic(eta, outcomes.y, None)[1]

    def pearson(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        _, residuals, variances = eta.backend.logistic(eta, outcomes.y, None)
        return residuals * outcomes.weighted(1.0 / variances).apply("sqrt")

    def log_likelihood(self, deviance: float, sums: Sequence[float]) -> float | None:
        return -deviance / 2
