"""A fit by groups from start to finish."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from purereg.algebra import Backend
from purereg.data.chunk import Source
from purereg.design.binding import Bound
from purereg.design.design import source_of
from purereg.design.levels import Levels
from purereg.design.sides import Side
from purereg.design.tally import Tally
from purereg.design.where import Where
from purereg.errors import PureregError, UsageError, counted, listed, option, quoted, worded
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Preparation
from purereg.execution.spool import Spool
from purereg.groups.conditions import named_groups, notes_on_spelling, without_notes
from purereg.groups.groups import Groups
from purereg.groups.loads import Load, SortedTable, sort_into_loads
from purereg.groups.other_data import with_test_scores
from purereg.groups.roster import Roster
from purereg.groups.singly import Attempt, GroupFit, Outcome
from purereg.groups.together import fit_together
from purereg.model.saved import Amended
from purereg.options import FitOptions
from purereg.options.model import GroupOptions
from purereg.report.report import Scores


def fit_groups(
    source: Source,
    bound: Bound,
    options: FitOptions,
    backend: Backend,
    test: Callable[[Groups], Scores] | None = None,
) -> Groups:
    """`test` scores the models on other data."""
    design = bound.design
    column = design.sides[Side.GROUP]
    if column in (*design.inputs, *design.response_columns):
        raise UsageError(
            f"Column {quoted(column)} is the same throughout each group of {option('by', column)}. "
            "Take it out of the formula."
        )
    source.recheck()  # a missing value in an array is to be counted for its own group
    with closing(Spool()) as spool:
        with Dataset(source, Preparation(design, design.request, backend)) as data:
            table = sort_into_loads(data, bound.orders.get(column, ()), spool)
        _check_any_group(table)
        shared = list(dict.fromkeys([*source.notes, *bound.notes]))
        fit = GroupFit(bound._replace(notes=shared), _light(options), backend)
        attempts = [found for load in table.loads for found in _fit(load, fit, source.scheduler)]
    roster, outcomes, excluded = _within_condition(table.roster, attempts, design.request.where)
    if design.family.categorical:
        outcomes = _with_same_classes(outcomes, bound)
    _check_any_model(roster, outcomes, excluded)
    notes = list(map(worded, [*shared, *roster.notes(), *excluded]))
    if table.ungrouped:
        rows = counted(table.ungrouped, "row")
        notes.append(f"{rows} left out, as column {quoted(column)} gives them no group.")
    groups = Groups(roster, outcomes, notes, table.rows, backend, source.files)
    return with_test_scores(groups, test(groups)) if test else groups


def _fit(load: Load, fit: GroupFit, client: Any) -> list[Attempt]:
    if load.oversized:
        return [fit.of(load.source())]
    chunks, groups = load.chunks(), range(len(load.groups))
    outcomes: dict[int, Attempt] = dict(fit_together(load, chunks, fit))
    if len(outcomes) < len(groups):
        others = load.split(chunks, [group for group in groups if group not in outcomes])
        outcomes.update(zip(others, fit.of_each(list(others.values()), load.locate, client)))
    return list(map(outcomes.__getitem__, groups))


def _light(options: FitOptions) -> FitOptions:
    """Without the rows' groups and the test data, which are costly to send and no use to a fit."""
    holdout = options.holdout
    if holdout.test is not None:
        holdout = holdout._replace(test=True)
    return options._replace(groups=GroupOptions(), holdout=holdout)


def _within_condition(
    roster: Roster, attempts: Sequence[Attempt], where: Where | None
) -> tuple[Roster, list[Outcome], list[str]]:
    """The groups that it leaves, and notes on the others."""
    outcomes = [found for found in attempts if not isinstance(found, Tally)]
    if where is None:
        return roster, outcomes, []
    labels = [n for n, found in zip(roster.labels, attempts) if not isinstance(found, Tally)]
    notes = sum((found for found in attempts if isinstance(found, Tally)), Tally()).left_out()
    # That one group lacks the name of another says nothing about its spelling.
    named = named_groups(where.condition, roster.column)
    if idle := notes_on_spelling(roster, named):
        change = partial(without_notes, idle)
        outcomes = [
            found if isinstance(found, str) else Amended(found, change) for found in outcomes
        ]
    notes += notes_on_spelling(roster, [text for text in named if roster.position(text) is None])
    return Roster(roster.column, labels), outcomes, notes


def _with_same_classes(outcomes: Sequence[Outcome], bound: Bound) -> list[Outcome]:
    """Coefficients can be compared only if they are about the same classes."""
    design = bound.design
    own = [() if isinstance(o, str) else o.classes() for o in outcomes]
    declared = bound.orders.get(source_of(design.terms.response).text, ())
    classes = Levels.of((label for labels in own for label in labels), declared).labels
    if len(classes) > design.family.most_classes:
        raise PureregError(
            f"The groups differ in their classes: together they have "
            f"{listed(list(map(quoted, classes)))}, and {option('family', design.family.name)} "
            f"takes {design.family.most_classes}. Give {design.terms.response.spelled()} the same "
            "classes in all groups."
        )
    checked: list[Outcome] = []
    for outcome, labels in zip(outcomes, own):
        if labels and len(labels) < len(classes):
            absent = [quoted(label) for label in classes if Levels(labels).position(label) is None]
            checked.append(f"It has no row of the class {listed(absent)}, which other groups have.")
        else:
            checked.append(outcome)
    return checked


def _check_any_group(table: SortedTable) -> None:
    if not table.roster:
        column = quoted(table.roster.column)
        why = f"Column {column} has no value in any row." if table.rows else "The data has none."
        raise PureregError(f"There are no rows to fit. {why}")


def _check_any_model(roster: Roster, outcomes: Sequence[Outcome], excluded: list[str]) -> None:
    if not outcomes:
        raise PureregError(f"There are no rows to fit. {' '.join(excluded)}")
    if all(isinstance(outcome, str) for outcome in outcomes):
        raise PureregError(
            f"No group of {quoted(roster.column)} can be fitted. The first of {len(outcomes):,} is "
            f"{quoted(roster.labels[0])}:\n{outcomes[0]}"
        )
