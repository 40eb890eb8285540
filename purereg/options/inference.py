"""Standard errors, and what else is reported of the terms."""

from typing import Annotated, Any, NamedTuple

from purereg.design.sides import Side
from purereg.errors import UsageError, option
from purereg.families import Family
from purereg.options.declaration import (
    LEVEL,
    About,
)


class InferenceOptions(NamedTuple):
    """Inference"""

    errors: Annotated[
        str,
        About(
            "Standard errors: hc1, hc2 and hc3 allow unequal variances.",
            ("classical", "hc1", "hc2", "hc3"),
        ),
    ] = "classical"
    cluster: Annotated[
        Any, About("Cluster the standard errors by this column.", metavar="COLUMN")
    ] = None
    level: Annotated[float, About("Of intervals.", LEVEL)] = 0.95
    vif: Annotated[bool, About("Add variance inflation factors.")] = False
    standardized: Annotated[bool, About("Add standardized coefficients.")] = False

    @property
    def kind(self) -> str:
        return self.errors if self.cluster is None else "cluster"

    @property
    def sides(self) -> dict[Side, Any]:
        return {Side.CLUSTER: self.cluster}

    def check(self, family: Family, is_penalized: bool) -> None:
        if is_penalized and self.kind != "classical":
            raise UsageError(
                f"A penalized fit has no standard errors: drop {option('errors')} and "
                f"{option('cluster')}."
            )
        if self.cluster is not None and self.errors not in ("classical", "hc1"):
            raise UsageError(
                f"{option('cluster')} has its own standard errors: drop "
                f"{option('errors', self.errors)}."
            )
        if family.terms_by_class and self.errors in ("hc2", "hc3"):
            raise UsageError(
                f"{option('errors', self.errors)} divides a row's one score by its one leverage, "
                f"and with several classes it has several. Use {option('errors', 'hc1')}."
            )
