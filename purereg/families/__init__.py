"""The distributions that a response may have, each in a file of its own, and their links."""

from functools import lru_cache
from importlib import import_module
from typing import Any

from purereg.errors import UsageError, listed, option
from purereg.families.family import Family, Outcomes

# Each family's module and class. A module is imported only when its family is used.
FAMILIES = {
    "gaussian": "gaussian.Gaussian",
    "binomial": "binomial.Binomial",
    "quasibinomial": "quasibinomial.QuasiBinomial",
    "poisson": "poisson.Poisson",
    "quasipoisson": "quasipoisson.QuasiPoisson",
    "negbin": "negbin.NegativeBinomial",
    "gamma": "gamma.Gamma",
    "tweedie": "tweedie.Tweedie",
    "multinomial": "multinomial.Multinomial",
}


@lru_cache(maxsize=32)
def family_of(name: str, link: str | None = None, **settings: Any) -> Family:
    """With its default link, unless one is named."""
    module, _, attribute = FAMILIES[name].partition(".")
    kind: type[Family] = getattr(import_module(f"{__name__}.{module}"), attribute)
    links = {known.name: known for known in kind.links}
    if link is not None and link not in links:
        raise UsageError(
            f"{option('family', name)} has no link {link}. It has {listed(list(links))}."
        )
    return kind(links[link] if link else kind.links[0]).replace(**settings)


__all__ = ["FAMILIES", "Family", "Outcomes", "family_of"]
