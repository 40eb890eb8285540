"""Averages over rows in the data's own units, and the table that lists them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purereg.access import unapplied_condition
from purereg.design.model_matrix import Combination
from purereg.design.tally import Tally
from purereg.errors import counted, listed, quoted
from purereg.execution.dataset import Dataset
from purereg.model.coefficients import NO_ERRORS, combined
from purereg.model.predictor import Predictor
from purereg.model.row_results import caveats
from purereg.model.saved import Saved
from purereg.questions.estimable import Estimability, require_dependencies
from purereg.questions.estimates import UNKNOWN, Row, estimate_columns, std_errors, tested
from purereg.questions.sample import Total
from purereg.report.tables import Column, Table

_UNSEEN = "that would take a level, or a combination of levels, that the fit did not see"
_SEPARATED = "the fit saw only one outcome there"
_NOT_FINITE = "it is not finite in some rows"


class Average(NamedTuple):
    """Without what was taken off a linear model's response, which differences would cancel."""

    value: float = math.nan
    gradient: Combination = {}  # noqa: RUF012 - by the coefficients in the basis
    problem: str | None = None  # why it is not known
    separated: int = 0  # the rows that count with their level's only outcome

    @classmethod
    def of(cls, predictor: Predictor, total: Total, outcome: int) -> Average:
        value = total.values[outcome] / total.weight * predictor.unit
        if total.unseen or total.separated == total.rows:
            return cls(problem=_UNSEEN if total.unseen else _SEPARATED)
        if not math.isfinite(value):
            return cls(problem=_NOT_FINITE)
        gradient = combined([(predictor.unit / total.weight, total.gradients[outcome])])
        return cls(value, gradient, separated=total.separated)

    def minus(self, other: Average) -> Average:
        gradient = combined([(1, self.gradient), (-1, other.gradient)])
        problem, separated = self.problem or other.problem, max(self.separated, other.separated)
        return Average(self.value - other.value, gradient, problem, separated)


class Entry(NamedTuple):
    labels: Row  # what it is an average of
    average: Average


def strata(saved: Saved, groups: Sequence[str], by: str | None) -> Iterator[tuple[str, int, Row]]:
    """Each group and outcome, with what names them in a row."""
    family = saved.predictor.family
    outcomes = [{"class": label} for label in family.classes] if family.terms_by_class else [{}]
    for group in groups:
        for outcome, labels in enumerate(outcomes):
            yield group, outcome, ({} if by is None else {"group": group}) | labels


class Averaging(NamedTuple):
    """A finished pass, and how its results are to be shown."""

    saved: Saved
    data: Dataset
    tally: Tally
    by: str | None
    level: float

    def table(
        self, entries: Sequence[Entry], labels: list[Column], what: str, with_tests: bool = True
    ) -> Table:
        """`what` says what the estimates are, and is followed by the response's name."""
        predictor, rows, unknown = self.saved.predictor, [], dict[str, dict[str, None]]()
        entries = list(self._checked(entries))
        errors = std_errors(predictor, [average.gradient for _, average in entries])
        for (names, average), error in zip(entries, errors):
            if average.problem:
                unknown.setdefault(average.problem, {})[_spelled(names)] = None
            known = tested(average.value, error, predictor.df, self.level)
            rows.append(names | (UNKNOWN if average.problem else known))
        columns = list(labels)
        if self.by is not None:
            columns.append(Column("group", self.by, is_label=True))
        if predictor.family.terms_by_class:
            columns.append(Column("class", "Class", is_label=True))
        columns += estimate_columns(predictor, self.level, with_tests)
        notes = list(self._notes(entries))
        for problem, spellings in unknown.items():
            notes.append(f"There is no estimate for {listed(list(spellings), 4)}: {problem}.")
        over = counted(self.tally.used, "row")
        footer = [f"{what} {self._response()}, over {over}.", *self.saved.report.about_errors()]
        return Table(columns, rows, notes, "\n".join(footer))

    def _checked(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        require_dependencies(self.saved)
        estimability = Estimability(self.saved.predictor)
        dropped = listed(self.saved.report.aliased, 4)
        broken = f"that would break the dependency of {dropped} on other terms"
        for labels, average in entries:
            if average.problem or not estimability.holds_for(average.gradient):
                average = Average(problem=average.problem or broken)
            yield Entry(labels, average)

    def _response(self) -> str:
        report = self.saved.report
        if report.positive is not None:
            return f"P({report.response} = {report.positive})"
        if report.classes:
            return f"P({report.response} = class)"
        return f"{report.response} / {report.trials}" if report.trials else report.response

    def _notes(self, entries: Sequence[Entry]) -> Iterator[str]:
        predictor, response = self.saved.predictor, self.saved.predictor.design.terms.response
        yield from self.data.source.notes
        yield from self.tally.left_out()
        yield from unapplied_condition(predictor.design, self.data.source)
        yield from caveats(predictor, _separated_in(entries))
        if name := predictor.design.weights:
            is_weighted = name in self.data.preparation.request.kinds
            how = "weighted by" if is_weighted else "unweighted, as the data has no column"
            yield f"The averages are {how} {name}."
        if response.kind != "column" and not predictor.family.categorical:
            yield f"The estimates are on the scale of {response.spelled()}."
        if predictor.covariance is None:
            yield NO_ERRORS


def _separated_in(entries: Sequence[Entry]) -> Tally:
    """Counted with the inputs as they were set, which may take a row out of such a level."""
    by_group = Counter[str | None]()
    for labels, average in entries:
        by_group |= Counter({labels.get("group"): average.separated})
    tally = Tally()
    tally.separated_rows = by_group.total()
    return tally


def _spelled(labels: Row) -> str:
    term, *others = (str(value) for key, value in labels.items() if key != "class")
    return f"{quoted(term)} ({', '.join(others)})"
