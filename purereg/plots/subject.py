"""What a plot is asked to show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from purereg.data.names import Header
from purereg.execution.dataset import Dataset
from purereg.model.model import Model
from purereg.model.saved import Saved
from purereg.plots.sample import Sample, Sampling, sample_rows


class Subject(NamedTuple):
    saved: Saved
    others: list[Saved]  # models to show beside it
    titles: Sequence[str]  # of all the models, if they have any
    names: Sequence[str]  # of inputs, as the user typed them
    data: Any  # as the user gave it, or None
    opened: Dataset | None = None

    @classmethod
    def of(cls, saved: Saved, data: Any, names: Sequence[str], titles: Sequence[str]) -> Subject:
        given = data if isinstance(data, list | tuple) else [data]
        if given and all(isinstance(item, Model) for item in given):
            return cls(saved, [model._saved for model in given], titles, names, None)
        return cls(saved, [], titles, names, data)

    @property
    def models(self) -> list[Saved]:
        return [self.saved, *self.others]

    @property
    def rows(self) -> Dataset:
        """For the kinds that are never drawn without data."""
        assert self.opened is not None
        return self.opened

    def sample(self) -> Sample | None:
        """For the kinds that can do without data."""
        if self.opened is None:
            return None
        return sample_rows(self.saved.predictor, self.opened, Sampling())

    @property
    def named(self) -> list[str]:
        """The inputs that the user names, each once and as the models spell it."""
        inputs = (name for saved in self.models for name in saved.predictor.design.inputs)
        header = Header(list(dict.fromkeys(inputs)), "The model")
        return list(dict.fromkeys(header.names[header.position(name)] for name in self.names))
