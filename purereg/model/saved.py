"""All that a model is, and that its file holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from purereg.execution.shard import Holdout
from purereg.model.predictor import Predictor
from purereg.report.report import Report, Term


class Saved(NamedTuple):
    predictor: Predictor
    report: Report
    typical: dict[str, list[float]]  # the mean and standard deviation of inputs, for plots
    cost_history: list[float]
    split: Holdout  # which rows were held out
    fingerprint: Mapping[str, Sequence[float]] = {}  # of the fitted rows


class Draft(ABC):
    """A model's content, worked out only as far as it is read, which is often to its coefficients.

    Every answer is in `saved`. A subclass overrides those that it has a shorter way to.
    """

    @cached_property
    def saved(self) -> Saved:
        return self._finish()

    def coefficients(self) -> dict[str, Any]:
        return {term.key: term.coefficient for term in self.terms()}

    def std_errors(self) -> dict[str, float | None]:
        return {term.key: term.std_error for term in self.terms()}

    def terms(self) -> list[Term]:
        return self.saved.report.terms

    def rows_used(self) -> int:
        return self.saved.report.n_used

    def notes(self) -> list[str]:
        return self.saved.report.notes

    def classes(self) -> Sequence[str]:
        return self.saved.predictor.family.classes

    @abstractmethod
    def _finish(self) -> Saved: ...


class Finished(Draft):
    def __init__(self, saved: Saved) -> None:
        self._saved = saved

    def _finish(self) -> Saved:
        return self._saved


class Amended(Draft):
    """Another draft, with a change that leaves its numbers as they are."""

    def __init__(self, draft: Draft, change: Callable[[Saved], Saved]) -> None:
        self._draft, self._change = draft, change

    def _finish(self) -> Saved:
        return self._change(self._draft.saved)

    def coefficients(self) -> dict[str, Any]:
        return self._draft.coefficients()

    def std_errors(self) -> dict[str, float | None]:
        return self._draft.std_errors()


def part_names(split: Holdout) -> list[str]:
    names = {2: ["train", "test"], 3: ["train", "validation", "test"]}
    return names.get(len(split.shares), ["train"])
