"""The result of a fit by groups: what users read, save and predict with."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from purereg.algebra import Backend
from purereg.data.raw import cell_text
from purereg.data.sources import is_dask
from purereg.design.design import Design
from purereg.design.tally import Tally
from purereg.errors import PureregError, UsageError, quoted, worded
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Holdout
from purereg.groups import _unpickled
from purereg.groups.member import Member
from purereg.groups.roster import Roster
from purereg.model.applied import Applied
from purereg.model.model import Model
from purereg.model.predictor import Predictor
from purereg.model.row_results import RowJob
from purereg.model.saved import Draft, Saved
from purereg.options import PredictionOptions
from purereg.report.report import Scores

if TYPE_CHECKING:
    from purereg.groups.report import GroupsReport
    from purereg.groups.routing import Router
    from purereg.report.tables import Document, Table


class NoSuchGroup(PureregError, KeyError):
    """A group that the data did not have, or that could not be fitted."""


class Groups(Applied, Mapping[Any, Model]):
    """A read-only mapping from each group to its `Model`, made by a fit with `by=`, or by `load`.

    `predict`, `score` and `diagnose` send each row to its group's model. After `fit_arrays`, they
    take the rows' groups as `by=`.
    """

    def __init__(
        self,
        roster: Roster,
        outcomes: Sequence[Draft | str],
        notes: Sequence[str],
        rows: int,
        backend: Backend | None = None,
        inputs: Sequence[str] = (),
    ) -> None:
        self._roster, self._outcomes, self._notes, self._rows = roster, outcomes, notes, rows
        self._backend, self._inputs = backend, inputs
        self._errors = {g: found for g, found in enumerate(outcomes) if isinstance(found, str)}
        self._drafts = {g: found for g, found in enumerate(outcomes) if isinstance(found, Draft)}

    def __getitem__(self, group: Any) -> Model:
        """By its value, or by that value's text."""
        position, label = self._roster.position_of_key(group), cell_text(group)
        if position is None:
            raise NoSuchGroup(f"There is no group {quoted(label)}.{self._roster.advice(label)}")
        found = self._outcomes[position]
        if isinstance(found, str):
            raise NoSuchGroup(f"The group {quoted(label)} could not be fitted.\n{found}")
        return self._by_key[self._roster.keys[position]]

    def __contains__(self, group: Any) -> bool:
        position = self._roster.position_of_key(group)
        return position is not None and position not in self._errors

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_key)

    def items(self) -> ItemsView[Any, Model]:
        return self._by_key.items()

    def values(self) -> ValuesView[Model]:
        return self._by_key.values()

    def __len__(self) -> int:
        return len(self._drafts)

    @property
    def by(self) -> str:
        """The column that holds the groups."""
        return self._roster.column

    @property
    def errors(self) -> dict[Any, str]:
        """The groups that could not be fitted, each with the reason."""
        return {self._roster.keys[group]: error for group, error in self._errors.items()}

    @property
    def notes(self) -> list[str]:
        """What was unusual: in all the data, and in each group."""
        return self._report.notes()

    def table(self) -> Table:
        """The coefficients of all groups, with a row for each term of each."""
        return self._report.table(self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `purereg fit --by COLUMN --json` prints."""
        return self._report.to_dict()

    def summary(self) -> Document:
        """What `purereg fit --by COLUMN` prints, as a string."""
        from purereg.report.tables import Document

        notes = "\n".join(f"Note: {note}" for note in self.notes)
        return Document.of([*self._report.sections(), notes])

    def __reduce__(self) -> Any:
        return _unpickled, (self._as_json(),)

    @property
    def _saved(self) -> Saved:
        """Whatever asks for this has no meaning for groups."""
        raise PureregError(
            "This needs one model, and a fit by groups has one for each. Take one as "
            "groups[GROUP] in Python, or with: purereg pick MODEL GROUP -o ONE"
        )

    @cached_property
    def _by_key(self) -> dict[Any, Model]:
        column, keys = self.by, self._roster.keys
        return {keys[g]: Member(draft, self, column, keys[g]) for g, draft in self._drafts.items()}

    @cached_property
    def _models(self) -> dict[int, Saved]:
        return {group: draft.saved for group, draft in self._drafts.items()}

    @property
    def _predictors(self) -> dict[int, Predictor]:
        return {group: saved.predictor for group, saved in self._models.items()}

    @property
    def _predictor(self) -> Predictor:
        return next(iter(self._models.values())).predictor

    @property
    def _split(self) -> Holdout:
        """Which says what to read. Each group's rows are then dealt by its own."""
        return next(iter(self._models.values())).split

    @property
    def _rows_used(self) -> int:
        return sum(draft.rows_used() for draft in self._drafts.values())

    @cached_property
    def _design(self) -> Design:
        design = copy(self._predictor.design)
        design.inputs, design.by_position = [*design.inputs, self.by], False
        design.plain = False  # so that an array's columns are kept apart
        return design

    @property
    def _report(self) -> GroupsReport:
        from purereg.groups.report import GroupsReport

        return GroupsReport(self._roster, self._drafts, self._errors, self._notes, self._rows)

    @property
    def _router(self) -> Router:
        from purereg.groups.routing import Router

        return Router(self._roster, self._predictor.design, self._errors)

    def _as_json(self) -> str:
        from purereg.groups.storage import to_json

        return to_json(self)

    def _gathered(self, data: Any, y: Any, options: dict[str, Any]) -> tuple[Any, Any]:
        design = self._predictor.design
        if not design.by_position:
            return data, y
        if options.get("by") is None:
            raise UsageError("These models were fitted to arrays. Pass each row's group as by=.")
        if is_dask(data) and y is None:
            raise UsageError(
                "A Dask array has no room for the groups of its rows. Fit and predict with a Dask "
                "frame that has them as a column."
            )
        return super()._gathered(data, y, options)

    def _predicting(self, backend: Backend, options: PredictionOptions) -> RowJob:
        from purereg.groups.jobs import GroupedJob

        return GroupedJob.of_predictions(self._router, self._models, backend, options)

    def _diagnosing(self, data: Dataset, summarize: Any = None) -> RowJob:
        from purereg.groups.jobs import GroupedJob

        return GroupedJob.of_diagnostics(self._router, self._models, data)

    def _scoring(self, threshold: float | None, data: Dataset) -> Scores:
        from purereg.groups.scores import score_groups

        overall, by_group = score_groups(self._router, self._predictors, threshold, data)
        groups = [
            {"group": self._roster.keys[group], **own, "notes": list(map(worded, own["notes"]))}
            for group, own in by_group.items()
        ]
        return overall | {"by": self.by, "groups": groups}

    def _caveats(self, tally: Tally) -> list[str]:
        from purereg.groups.scores import caveats

        return caveats(self._predictors, tally)
