"""The groups' reports as one table, and as one summary."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from purereg.errors import counted, one_line, quoted
from purereg.groups.roster import Roster
from purereg.model.saved import Draft
from purereg.report.numbers import readable, whole
from purereg.report.report import Report, Term
from purereg.report.scores import score_table
from purereg.report.summary import coefficient_table
from purereg.report.tables import Column, Section, Table

_GOODNESS = {
    "r_squared": "R²",
    "residual_sd": "Residual SD",
    "deviance": "Deviance",
    "pseudo_r_squared": "Pseudo R²",
    "theta": "θ",
    "n_clusters": "Clusters",
    "alpha": "Alpha",
    "aic": "AIC",
}
_ROWS = Column("n_used", "Rows", whole)
# Of the groups that share a note, this many are named.
_MOST_NOTED = 20


class GroupsReport(NamedTuple):
    """Models and errors go by their group's position in the roster."""

    roster: Roster
    models: Mapping[int, Draft]
    errors: Mapping[int, str]
    shared_notes: Sequence[str]
    n_rows: int

    @property
    def reports(self) -> dict[int, Report]:
        return {group: model.saved.report for group, model in self.models.items()}

    def to_dict(self) -> dict[str, Any]:
        groups = [
            {"group": key, "error": self.errors[group]}
            if group in self.errors
            else {"group": key, **self.models[group].saved.report.to_dict()}
            for group, key in enumerate(self.roster.keys)
        ]
        notes = list(self.shared_notes)
        return {"by": self.roster.column, "groups": groups, "n_rows": self.n_rows, "notes": notes}

    def table(self, notes: Sequence[str] = ()) -> Table:
        """A row for each term of each group."""
        terms = {group: model.terms() for group, model in self.models.items()}
        fullest = max(terms, key=lambda group: _fullness(terms[group]))
        columns = coefficient_table(self.models[fullest].saved.report).columns
        labelled = [c._replace(is_label=c.is_label or c.key == "class") for c in columns]
        extras = [column.key for column in columns if column.key not in Term._fields]
        rows = []
        for group, own in terms.items():
            key, used = self.roster.keys[group], self.models[group].rows_used()
            rows += [{"group": key, **term.to_dict(), "n_used": used} for term in own]
        for name in extras:  # which a group may lack
            for row in rows:
                row.setdefault(name, None)
        return Table([Column("group", self.roster.column), *labelled, _ROWS], rows, notes)

    def sections(self) -> list[Section]:
        """All but the notes."""
        sections: list[Section] = [self._heading(), self.table(), self._goodness()]
        parts = {
            f"{self.roster.labels[group]}, {part}": scores
            for group, report in self.reports.items()
            for part, scores in (report.scores or {}).items()
        }
        return [*sections, score_table(parts)] if parts else sections

    def notes(self) -> list[str]:
        """Those on all the data, why groups have no model, and each model's own."""
        failures = [
            f"Group {quoted(self.roster.labels[group])} is not fitted. {error}"
            for group, error in self.errors.items()
        ]
        noted: dict[str, list[int]] = {}
        for group, model in self.models.items():
            for note in model.notes():
                noted.setdefault(note, []).append(group)
        own = [
            f"In {self._named(groups)}: {note}"
            for note, groups in noted.items()
            if note not in self.shared_notes
        ]
        return [*self.shared_notes, *failures, *own]

    def _named(self, groups: list[int]) -> str:
        if len(groups) == len(self.models) > 1:
            return "every group"
        names = ", ".join(quoted(self.roster.labels[group]) for group in groups[:_MOST_NOTED])
        more = f" and {len(groups) - _MOST_NOTED:,} more" if len(groups) > _MOST_NOTED else ""
        return f"{'groups' if len(groups) > 1 else 'group'} {names}{more}"

    def _heading(self) -> str:
        reports = list(self.reports.values())
        # A negative binomial fit may have become a Poisson fit in some groups.
        first = max(reports, key=lambda report: report.theta is not None)
        rows = _some(sum(report.n_used for report in reports), self.n_rows, "row")
        groups = _some(len(reports), len(self.roster), "group")
        weighted = f", weighted by {first.weights}" if first.weights else ""
        title = first.fitted_family.title
        lines = [
            f"{title} regression for each {self.roster.column}: {first.formula}",
            f"Fitted {groups} on {rows}{weighted}.",
        ]
        if first.classes and first.positive is not None:
            lines.append(f"The positive class is {first.positive}, against {first.classes[0]}.")
        elif first.classes:
            lines.append(f"Each class is compared with {first.classes[0]}.")
        if first.errors != "classical":
            clusters = " and ".join(filter(None, [first.cluster, first.second_cluster]))
            kind = f"clustered by {clusters}" if clusters else f"robust ({first.errors.upper()})"
            lines.append(f"Standard errors are {kind}.")
        return "\n".join(map(one_line, lines))

    def _goodness(self) -> Table:
        rows = [
            {"group": self.roster.keys[group], "n_used": report.n_used}
            | {key: getattr(report, key) for key in _GOODNESS}
            | {"baselines": ", ".join(f"{f}[{level}]" for f, level in report.baselines.items())}
            for group, report in self.reports.items()
        ]
        measures = [Column(key, heading, readable) for key, heading in _GOODNESS.items()]
        measures.append(Column("baselines", "Baselines", is_label=True))
        shown = [c for c in measures if any(row[c.key] not in (None, "") for row in rows)]
        return Table([Column("group", self.roster.column), _ROWS, *shown], rows)


def _fullness(terms: list[Term]) -> tuple[bool, int]:
    """A group may lack standard errors, or even terms."""
    return any(term.std_error is not None for term in terms), len(terms)


def _some(count: int, total: int, noun: str) -> str:
    return counted(total, noun) if count == total else f"{count:,} of {counted(total, noun)}"
