"""The Poisson family."""

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes
from purereg.families.links import LOG
from purereg.families.special import factorial_excess, y_log_ratio


class Poisson(Family):
    """Counts, whose variance equals their mean. They need not be whole."""

    name = "poisson"
    title = "Poisson"
    links = (LOG,)
    canonical = LOG
    domain = "numbers from 0 up"
    limits = (0.0,)
    if_overdispersed: tuple[str, ...] = ("negbin", "quasipoisson")

    def variance(self, mean: Matrix) -> Matrix:
        return mean

    def unit_deviance(self, y: Matrix, mean: Matrix) -> Matrix:
        return 2 * (y_log_ratio(y, mean) - (y - mean))

    def outside(self, outcomes: Outcomes) -> Matrix:
        return outcomes.y.apply("less", 0.0)

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        """The log-likelihood of a perfect fit: Σ y log y − y − log y!."""
        return (-outcomes.total(factorial_excess(outcomes.y)),)
