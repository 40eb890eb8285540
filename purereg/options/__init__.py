"""The options of each call, checked once for the API and the command line."""

from __future__ import annotations

from typing import Any, NamedTuple

from purereg.design.sides import Side
from purereg.errors import UsageError, option
from purereg.families import Family, family_of
from purereg.options.declaration import Keywords
from purereg.options.groups import (
    BackendOptions,
    CoreOptions,
    DescentOptions,
    HoldoutOptions,
    InferenceOptions,
    ModelOptions,
    PenaltyOptions,
    PlotOptions,
    PredictionOptions,
    ReadingOptions,
)

__all__ = [
    "ACCESS",
    "FIT",
    "PLOT",
    "PREDICT",
    "BackendOptions",
    "CoreOptions",
    "DescentOptions",
    "FitOptions",
    "Keywords",
    "PenaltyOptions",
    "PredictionOptions",
    "ReadingOptions",
    "refuse_unused",
]

FIT = Keywords(ModelOptions, DescentOptions, PenaltyOptions, InferenceOptions, HoldoutOptions)
PREDICT = Keywords(PredictionOptions)
PLOT = Keywords(PlotOptions)
ACCESS = Keywords(ReadingOptions, BackendOptions, CoreOptions)


class FitOptions(NamedTuple):
    model: ModelOptions
    descent: DescentOptions
    penalty: PenaltyOptions
    inference: InferenceOptions
    holdout: HoldoutOptions

    @classmethod
    def of(cls, given: dict[str, Any]) -> FitOptions:
        options = cls(*FIT.grouped(given))
        if given:
            options._check_together()
        return options

    @property
    def family(self) -> Family:
        return family_of(self.model.family)

    @property
    def sides(self) -> dict[Side, Any]:
        """The columns that options name, or for arrays their values."""
        given = {Side.WEIGHTS: self.model.weights, Side.CLUSTER: self.inference.cluster}
        return {side: column for side, column in given.items() if column is not None}

    def _check_together(self) -> None:
        model, descent, penalty, inference, holdout = self
        if descent.solver != "gd":
            refuse_unused(descent, descent._fields, option("solver", "gd"))
        if penalty.alpha is None:
            refuse_unused(penalty, ["l1_ratio", "standardize"], option("alpha"))
        if not penalty.is_chosen:
            refuse_unused(penalty, ["folds"], option("alpha", "cv"))
        if not (penalty.is_chosen or holdout.shares):
            refuse_unused(holdout, ["seed"], f"{option('split')} or {option('alpha', 'cv')}")
        if penalty.folds and len(holdout.shares) == 3:
            raise UsageError(f"{option('folds')} has no effect, as the validation rows choose.")
        if model.positive is not None and not self.family.categorical:
            refuse_unused(model, ["positive"], option("family", "binomial"))
        if holdout.test is not None and holdout.split is not None:
            raise UsageError(f"Give {option('test')} or {option('split')}, not both.")
        if penalty.alpha and inference.kind != "classical":
            raise UsageError(
                f"A penalized fit has no standard errors: drop {option('errors')} and "
                f"{option('cluster')}."
            )
        if inference.cluster is not None and inference.errors not in ("classical", "hc1"):
            raise UsageError(
                f"{option('cluster')} has its own standard errors: drop "
                f"{option('errors', inference.errors)}."
            )


def refuse_unused(group: Any, names: Any, needed: str) -> None:
    """No option is ignored: one that can have no effect must be left at its default."""
    for name in names:
        if getattr(group, name) != group._field_defaults[name]:
            raise UsageError(f"{option(name)} has no effect without {needed}.")
