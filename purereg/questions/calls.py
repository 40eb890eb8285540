"""From a caller's keywords and data to a question's answer."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from purereg.access import Access
from purereg.algebra import Backend
from purereg.errors import UsageError, option
from purereg.model.predictor import needs_absorbed_errors
from purereg.model.saved import Saved
from purereg.options.questions import EFFECTS, MEANS, TEST
from purereg.questions.effects import average_effects
from purereg.questions.hypotheses import linear_tests
from purereg.questions.means import average_predictions
from purereg.questions.totals import reading_inputs
from purereg.report.tables import Table


def test(saved: Saved, hypotheses: Sequence[Any], given: dict[str, Any]) -> Table:
    (level,) = TEST.grouped(given)[0]
    return linear_tests(saved, [text for some in hypotheses for text in _listed(some)], level)


def effects(saved: Saved, data: Any, given: dict[str, Any], backend: Backend | None) -> Table:
    own, others = EFFECTS.split(given)
    of, by, level = EFFECTS.grouped(own)[0]
    names = [] if of is None else _listed(of)
    with reading_inputs(saved, data, Access.of(others, backend), _column(by)) as rows:
        return rows.run(partial(average_effects, saved, of=names, by=by, level=level))


def means(saved: Saved, data: Any, given: dict[str, Any], backend: Backend | None) -> Table:
    own, others = MEANS.split(given)
    of, at, by, pairwise, level = MEANS.grouped(own)[0]
    if saved.predictor.design.absorbed:
        raise needs_absorbed_errors("Average predictions")
    if of is None:
        raise UsageError(f"Name the input to set with {option('of')}.")
    values = None if at is None else _listed(at)
    answer = partial(
        average_predictions, saved, of=of, values=values, by=by, level=level, pairwise=pairwise
    )
    with reading_inputs(saved, data, Access.of(others, backend), _column(by)) as rows:
        return rows.run(answer)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _column(by: Any) -> str | None:
    if by is not None and not isinstance(by, str):
        raise UsageError(f"{option('by')} takes the name of one column of the data.")
    return by
