"""Adding to each group's report how its model does on that group's rows of other data."""

from functools import partial

from purereg.groups.groups import Groups
from purereg.model.saved import Amended, Saved
from purereg.report.report import Scores


def with_test_scores(groups: Groups, scores: Scores) -> Groups:
    by_key = {own.pop("group"): own for own in scores["groups"]}
    outcomes = [
        found if isinstance(found, str) else Amended(found, partial(_scored, by_key.get(key)))
        for key, found in zip(groups._roster.keys, groups._outcomes)
    ]
    notes = [*groups._notes, *map(_on_test_data, scores["notes"])]
    return Groups(groups._roster, outcomes, notes, groups._rows, groups._backend, groups._inputs)


def _scored(scores: Scores | None, saved: Saved) -> Saved:
    report = saved.report
    if scores is None:
        report = report._replace(notes=[*report.notes, "The test data has no row to score."])
    else:
        notes = [*report.notes, *map(_on_test_data, scores["notes"])]
        report = report._replace(scores={**(report.scores or {}), "test": scores}, notes=notes)
    return saved._replace(report=report)


def _on_test_data(note: str) -> str:
    return f"In the test data: {note}"
