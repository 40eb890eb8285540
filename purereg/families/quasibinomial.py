"""The quasi-binomial family."""

from purereg.families.binomial import Binomial
from purereg.families.family import Outcomes


class QuasiBinomial(Binomial):
    """Proportions, whose variance is a multiple of the binomial's. No distribution is assumed."""

    name = "quasibinomial"
    dispersed = True
    if_overdispersed = ()
    categorical = False  # unless the response holds text

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Quasi-binomial {self.link.title.lower()}"

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        return ()
