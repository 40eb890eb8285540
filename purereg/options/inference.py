"""Standard errors, and what else is reported of the terms."""

from typing import Annotated, Any, NamedTuple

from purereg.design.sides import Side
from purereg.errors import UsageError, option
from purereg.families import Family
from purereg.options.declaration import LEVEL, About, count, refuse_unused

# This many rows at each end of a batch wait for its neighbours.
MOST_LAGS = 10_000
_CLUSTER_SIDES = (Side.CLUSTER, Side.SECOND_CLUSTER)


class InferenceOptions(NamedTuple):
    """Inference"""

    errors: Annotated[
        str,
        About(
            "Standard errors: hc1, hc2 and hc3 allow unequal variances, and hac also correlation "
            "between nearby rows.",
            ("classical", "hc1", "hc2", "hc3", "hac"),
        ),
    ] = "classical"
    lags: Annotated[
        int | None,
        About("For hac: how many rows apart errors may be correlated.", count(0, MOST_LAGS)),
    ] = None
    cluster: Annotated[
        Any,
        About(
            "Cluster the standard errors by one column, or two.", None, "COLUMN", repeatable=True
        ),
    ] = None
    level: Annotated[float, About("The intervals' confidence level.", LEVEL)] = 0.95
    vif: Annotated[bool, About("Add variance inflation factors.")] = False
    standardized: Annotated[bool, About("Add standardized coefficients.")] = False

    @property
    def kind(self) -> str:
        return self.errors if self.cluster is None else "cluster"

    @property
    def sides(self) -> dict[Side, Any]:
        return dict(zip(_CLUSTER_SIDES, _columns(self.cluster)))

    def check(self, family: Family, is_penalized: bool) -> None:
        if self.errors != "hac":
            refuse_unused(self, ["lags"], option("errors", "hac"))
        columns = _columns(self.cluster)
        if len(columns) > len(_CLUSTER_SIDES):
            raise UsageError(f"{option('cluster')} takes one or two columns, not {len(columns):,}.")
        if len(columns) == 2 and columns[0] is columns[1]:
            raise same_cluster_twice()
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


def same_cluster_twice() -> UsageError:
    return UsageError(f"{option('cluster')} has the same column twice. Give it once.")


def _columns(cluster: Any) -> list[Any]:
    """The names of the cluster columns, or for arrays each one's values."""
    shape: Any = getattr(cluster, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        names = getattr(cluster, "column_names", None) or getattr(cluster, "columns", None)
        if names is None or callable(names):
            return [cluster[:, j] for j in range(shape[1])]
        return [cluster[name] for name in names]
    if not isinstance(cluster, list | tuple) or not cluster:
        return [cluster]
    first, is_few = cluster[0], len(cluster) <= len(_CLUSTER_SIDES)
    if isinstance(first, str):  # more of them than that are the rows' own labels
        return list(cluster) if is_few else [cluster]
    if not getattr(first, "ndim", hasattr(first, "__len__")) or isinstance(first, bytes):
        return [cluster]
    if is_few or len(first) > len(_CLUSTER_SIDES):
        return list(cluster)
    if any(not hasattr(row, "__len__") or len(row) != len(first) for row in cluster):
        raise UsageError(f"The rows of {option('cluster')} differ in length.")
    return list(map(list, zip(*cluster)))
