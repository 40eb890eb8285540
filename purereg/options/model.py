"""Which model is fitted."""

from typing import Annotated, Any, NamedTuple

from purereg.design.sides import Side
from purereg.errors import UsageError, option
from purereg.families import FAMILIES, Family, family_of
from purereg.options.declaration import (
    About,
    Numbers,
    refuse_unused,
)

_LINKS = ("identity", "log", "logit", "probit", "cloglog")
_POWER = Numbers(False, lambda x: 1 < x < 2, "a number between 1 (poisson) and 2 (gamma)")


class ModelOptions(NamedTuple):
    """Model"""

    family: Annotated[
        str, About("The response's distribution. binomial is logistic regression.", FAMILIES)
    ] = "gaussian"
    link: Annotated[
        str | None, About("How the terms set the mean.  [default: the family's first]", _LINKS)
    ] = None
    power: Annotated[
        float | None, About("For tweedie: the power of the mean in the variance.", _POWER)
    ] = None
    trials: Annotated[
        Any, About("For binomial: the response counts successes among these.", metavar="COLUMN")
    ] = None
    positive: Annotated[
        Any, About("The class that counts as 1.  [default: the later]", metavar="CLASS")
    ] = None
    weights: Annotated[
        Any, About("Precision weights. Rows of weight 0 are left out.", metavar="COLUMN")
    ] = None

    @property
    def sides(self) -> dict[Side, Any]:
        return {Side.WEIGHTS: self.weights, Side.TRIALS: self.trials}

    @property
    def chosen_family(self) -> Family:
        family = family_of(self.family, self.link)
        settings: dict[str, Any] = {} if self.power is None else {"power": self.power}
        if family.takes_trials and (self.trials is not None or self.positive is not None):
            settings["categorical"] = self.trials is None
        return family_of(self.family, self.link, **settings) if settings else family

    def check(self) -> None:
        family = self.chosen_family
        if "power" not in family.settings:
            refuse_unused(self, ["power"], option("family", "tweedie"))
        elif self.power is None:
            raise UsageError(
                f"{option('family', self.family)} needs its power, as in {option('power', 1.5)}."
            )
        if not family.takes_trials:
            refuse_unused(self, ["trials", "positive"], option("family", "binomial"))
        if self.trials is not None and self.positive is not None:
            raise UsageError(
                f"With {option('trials')} the response counts successes, so it has no "
                f"{option('positive')} class."
            )


class GroupOptions(NamedTuple):
    """Groups"""

    by: Annotated[Any, About("Fit one model for each group of rows.", metavar="COLUMN")] = None

    @property
    def sides(self) -> dict[Side, Any]:
        return {Side.GROUP: self.by}
