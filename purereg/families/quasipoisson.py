"""The quasi-Poisson family."""

from purereg.families.family import Outcomes
from purereg.families.poisson import Poisson


class QuasiPoisson(Poisson):
    """Counts, whose variance is a multiple of their mean. No distribution is assumed."""

    name = "quasipoisson"
    title = "Quasi-Poisson"
    dispersed = True
    if_overdispersed = ()

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        return ()
