"""The binomial family. With the logit link, it is logistic regression."""

from purereg.algebra import Matrix
from purereg.algebra.pure.backend import LEAST_CURVATURE
from purereg.families.binary_links import CLOGLOG, LOGIT, PROBIT, BinaryLink
from purereg.families.family import Family, Outcomes, RowTerms
from purereg.families.special import factorial_excess

_TINY = LEAST_CURVATURE  # also keeps the logarithm of a count of 0 finite


class Binomial(Family):
    """One of two classes, or else a number of successes among some trials."""

    name = "binomial"
    links = (LOGIT, PROBIT, CLOGLOG)
    canonical = LOGIT
    domain = "from 0 to the number of trials, or to 1 without them"
    limits = (0.0, 1.0)
    if_overdispersed: tuple[str, ...] = ("quasibinomial",)
    takes_trials = True
    categorical = True
    link: BinaryLink

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.link.title

    def row_terms(self, outcomes: Outcomes, eta: Matrix) -> RowTerms:
        if self._has_kernel:
            loss, scores, variances = eta.backend.logistic(eta, outcomes.y, outcomes.weights)
            return RowTerms(2 * loss, outcomes.weighted(scores), outcomes.weighted(variances))
        (wins, losses, trials), (p, q) = _counts(outcomes), self.link.chances(eta)
        best_p, best_q = (self._log_share(count, trials) for count in (wins, losses))
        deviance = wins * (best_p - p.log) + losses * (best_q - q.log)
        scores = wins * p.slope + losses * q.slope
        curvatures = wins * p.curvature + losses * q.curvature + _TINY
        return RowTerms(2 * outcomes.total(deviance), *map(outcomes.weighted, (scores, curvatures)))

    def information(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        """n μ′² / (μ (1 − μ))."""
        if self._has_kernel:
            return self.row_terms(outcomes, eta).curvatures
        p, q = self.link.chances(eta)
        return outcomes.shares.weighted(_TINY - p.slope * q.slope)

    def residuals(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        return _residuals(outcomes, *self._probabilities(eta))

    def pearson(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        p, q = self._probabilities(eta)
        precisions = outcomes.shares.weighted(1.0 / (p * q + _TINY))
        return _residuals(outcomes, p, q) * precisions.apply("sqrt")

    def outside(self, outcomes: Outcomes) -> Matrix:
        wins, losses, _ = _counts(outcomes)
        return wins.apply("less", 0.0) + losses.apply("less", 0.0)

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        if outcomes.trials is not None:
            return (outcomes.y + 0.5) / (outcomes.trials + 1.0)
        return 0.12 + 0.76 * outcomes.y  # logits of ±2, whose fit is Newton's first step from zero

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        """The log-likelihood of a perfect fit."""
        if outcomes.trials is None:
            return (0.0,)
        wins, losses, trials = map(factorial_excess, _counts(outcomes))
        return (outcomes.total(trials - wins - losses),)

    @property
    def _has_kernel(self) -> bool:
        """Every backend has logistic regression on classes in one step."""
        return self.categorical and self.is_canonical

    def _probabilities(self, eta: Matrix) -> tuple[Matrix, Matrix]:
        p, q = self.link.chances(eta)
        return p.log.apply("exp"), q.log.apply("exp")

    def _log_share(self, count: Matrix, trials: Matrix) -> Matrix | float:
        """The logarithm of an outcome's chance in a perfect fit, which is certain of a class."""
        return 0.0 if self.categorical else (count / trials + _TINY).apply("log")


def _residuals(outcomes: Outcomes, p: Matrix, q: Matrix) -> Matrix:
    wins, losses, trials = _counts(outcomes)
    return (wins * q - losses * p) / trials


def _counts(outcomes: Outcomes) -> tuple[Matrix, Matrix, Matrix]:
    """Successes, failures and trials."""
    trials = Matrix.full(1, 1, 1.0) if outcomes.trials is None else outcomes.trials
    return outcomes.y, trials - outcomes.y, trials
