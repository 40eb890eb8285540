"""Error measures on labelled rows: of each group's model, and of all of them together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from purereg.design.tally import Tally
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Shard
from purereg.groups.chunks import joined
from purereg.groups.routing import Router
from purereg.model.caveats import deviance_or_infinity, notes_on_caveats
from purereg.model.number_scores import NumberTotals
from purereg.model.predictor import Predictor
from purereg.model.row_results import usable_rows
from purereg.model.scores import scores_of, totals_of
from purereg.report.report import Scores

Found = dict[int, tuple[Any, Tally]]  # totals and counts by group, with -1 for the other rows


def score_groups(
    router: Router, predictors: Mapping[int, Predictor], threshold: float | None, data: Dataset
) -> tuple[Scores, dict[int, Scores]]:
    """The scores of all rows, and those of each group that has some."""
    next(iter(predictors.values())).check_threshold(threshold)
    predictors = {group: predictor.on(data.backend) for group, predictor in predictors.items()}
    found: Found = {}
    for more in data.each(partial(_of_shard, router, predictors, threshold)):
        _add(found, more)
    common = max(predictors.values(), key=lambda predictor: predictor.unit)
    weighted = common.design.weights in data.preparation.request.kinds
    scored = {group: found[group] for group in sorted(found) if found[group][0] is not None}
    totals = merged(_rebased(own, predictors[group], common) for group, (own, _) in scored.items())
    tally = merged(counts for _, counts in found.values()) or Tally()
    notes = caveats(predictors, tally)
    tally.separated_rows = tally.dependent_rows = 0  # which one model's names would not explain
    overall = scores_of(common, totals, tally, weighted, "rows")
    overall["notes"] += notes
    by_group = {g: scores_of(predictors[g], *scored[g], weighted, "rows") for g in scored}
    return overall, by_group


def caveats(predictors: Mapping[int, Predictor], tally: Tally) -> list[str]:
    """They name the levels and terms of all the models."""
    separated, dropped = dict[str, None](), dict[str, None]()
    for predictor in predictors.values() if tally.separated_rows or tally.dependent_rows else ():
        columns, dependencies = predictor.columns, predictor.dependencies
        separated |= dict.fromkeys(columns.separated_names)
        dropped |= {
            columns.names[slot]: None for slot in (dependencies.slots if dependencies else ())
        }
    return notes_on_caveats(tally, list(separated), list(dropped))


def _of_shard(
    router: Router, predictors: Mapping[int, Predictor], threshold: float | None, shard: Shard
) -> Iterator[Found]:
    backend = shard.preparation.backend
    found: Found = {}
    for run in router.runs(shard):
        shares, strays = router.shares(joined(run), backend, strict=False)
        _add(found, {-1: (None, strays)})
        for group, _, chunk in shares:
            batch, tally = usable_rows(predictors[group], chunk, backend)
            _add(found, {group: (totals_of(predictors[group], threshold, batch), tally)})
    yield found


def _add(found: Found, more: Found) -> None:
    for group, results in more.items():
        found[group] = merged([found.get(group), results])


def _rebased(totals: Any, own: Predictor, common: Predictor) -> Any:
    """Each model measures the response in a unit and from an origin of its own."""
    totals = totals._replace(deviance=deviance_or_infinity(totals.deviance, own.columns))
    if not (isinstance(totals, NumberTotals) and own.family.least_squares):
        return totals
    errors, ratio = totals.errors, own.unit / common.unit
    origin = own.matrix.basis.shift[-1] * ratio - common.matrix.basis.shift[-1]
    errors = errors._replace(
        squared=errors.squared * ratio * ratio,
        absolute=errors.absolute * ratio,
        mean=errors.mean * ratio + origin,
        variation=errors.variation * ratio * ratio,
    )
    return totals._replace(errors=errors)
