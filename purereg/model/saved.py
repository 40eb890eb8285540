"""All that a model is, and that its file holds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from purereg.execution.shard import Holdout
from purereg.model.predictor import Predictor
from purereg.report.report import Report


class Saved(NamedTuple):
    predictor: Predictor
    report: Report
    typical: dict[str, list[float]]  # the mean and standard deviation of inputs, for plots
    cost_history: list[float]
    split: Holdout  # which rows were held out
    fingerprint: Mapping[str, Sequence[float]] = {}  # of the fitted rows


def part_names(split: Holdout) -> list[str]:
    return {2: ["train", "test"], 3: ["train", "validation", "test"]}.get(
        len(split.shares), ["train"]
    )
