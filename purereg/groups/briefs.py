"""What the table of all groups needs of each model, which is far less than its whole report."""

from abc import abstractmethod
from typing import NamedTuple

from purereg.model.model import Model
from purereg.report.report import Term


class Brief(NamedTuple):
    terms: list[Term]
    n_used: int
    notes: list[str]


class Briefed(Model):
    """A model that can tell this much without making its report."""

    @property
    @abstractmethod
    def _brief(self) -> Brief: ...


def brief_of(model: Model) -> Brief:
    if isinstance(model, Briefed):
        return model._brief
    report = model._saved.report
    return Brief(report.terms, report.n_used, report.notes)
