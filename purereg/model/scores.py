"""Error measures on labelled rows, gathered in one pass."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.design.tally import Tally
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset
from purereg.execution.merging import merged
from purereg.execution.shard import Shard
from purereg.model.class_scores import ClassTotals
from purereg.model.number_scores import NumberTotals
from purereg.model.predictor import Predictor
from purereg.model.row_results import caveats, known_rows, usable_rows
from purereg.report.report import Scores, finite


def score_dataset(predictor: Predictor, threshold: float | None, data: Dataset) -> Scores:
    predictor.check_threshold(threshold)
    predictor = predictor.on(data.backend)
    totals, tally = merged(data.each(partial(_of_shard, predictor, threshold))) or (None, Tally())
    weighted = predictor.design.weights in data.preparation.request.kinds
    return scores_of(predictor, data.verified(totals), tally, weighted, "rows")


def score_stream(predictor: Predictor, stream: Stream) -> Scores:
    """Of one part of a fit's own data."""
    predictor = predictor.on(stream.backend)
    totals, counts = stream.reduce(partial(_of_batch, predictor)) or (None, Tally())
    return scores_of(predictor, totals, stream.tally + counts, True, "held-out rows")


def scores_of(predictor: Predictor, totals: Any, tally: Tally, weighted: bool, rows: str) -> Scores:
    if totals is None:
        why = " ".join(tally.left_out()) or "The data has too few."
        raise PureregError(f"There are no {rows} to score. {why}")
    notes = [*tally.left_out(), *caveats(predictor, tally)]
    if name := predictor.design.sides.get(Side.WEIGHTS):
        how = "weighted by" if weighted else "unweighted, as the data has no column"
        notes.append(f"The measures are {how} {name}.")
    measures = finite(totals.measures(predictor))
    return {"n_rows": tally.rows, "n_used": tally.used, **measures, "notes": notes}


def _of_shard(
    predictor: Predictor, threshold: float | None, shard: Shard
) -> Iterator[tuple[Any, Tally]]:
    for chunk in shard.chunks():
        batch, tally = usable_rows(predictor, chunk, shard.preparation.backend)
        yield totals_of(predictor, threshold, batch), tally


def _of_batch(predictor: Predictor, batch: Batch) -> tuple[Any, Tally]:
    batch, tally = known_rows(predictor, batch)
    return totals_of(predictor, None, batch), tally


def totals_of(
    predictor: Predictor, threshold: float | None, batch: Batch
) -> ClassTotals | NumberTotals | None:
    if not batch.size:
        return None
    if predictor.family.categorical:
        return ClassTotals.of(predictor, threshold, batch)
    return NumberTotals.of(predictor, batch)
