"""The options of each call, checked once for the API and the command line."""

from __future__ import annotations

from typing import Any, NamedTuple

from purereg.design.sides import Side
from purereg.families import Family
from purereg.options.access import BackendOptions, CoreOptions, ReadingOptions
from purereg.options.declaration import Keywords, refuse_unused
from purereg.options.descent import DescentOptions
from purereg.options.inference import InferenceOptions
from purereg.options.model import GroupOptions, ModelOptions
from purereg.options.penalty import HoldoutOptions, PenaltyOptions
from purereg.options.plot import PlotOptions
from purereg.options.prediction import PredictionOptions, ScoreOptions

__all__ = [
    "ACCESS",
    "FIT",
    "PLOT",
    "PREDICT",
    "SCORE",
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

FIT = Keywords(
    ModelOptions, DescentOptions, PenaltyOptions, InferenceOptions, HoldoutOptions, GroupOptions
)
PREDICT = Keywords(PredictionOptions)
SCORE = Keywords(ScoreOptions)
PLOT = Keywords(PlotOptions)
ACCESS = Keywords(ReadingOptions, BackendOptions, CoreOptions)


class FitOptions(NamedTuple):
    model: ModelOptions
    descent: DescentOptions
    penalty: PenaltyOptions
    inference: InferenceOptions
    holdout: HoldoutOptions
    groups: GroupOptions

    @classmethod
    def of(cls, given: dict[str, Any]) -> FitOptions:
        options = cls(*FIT.grouped(given))
        if given:
            options._check_together()
        return options

    @property
    def family(self) -> Family:
        return self.model.chosen_family

    @property
    def sides(self) -> dict[Side, Any]:
        """The columns that options name, or for arrays their values."""
        given = self.model.sides | self.inference.sides | self.holdout.sides | self.groups.sides
        return {side: column for side, column in given.items() if column is not None}

    def _check_together(self) -> None:
        self.model.check()
        self.descent.check()
        self.penalty.check()
        self.inference.check(self.family, bool(self.penalty.alpha))
        self.holdout.check(self.penalty)
