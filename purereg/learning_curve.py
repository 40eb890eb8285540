"""A model's errors when it is fitted again to more and more rows of a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.data.chunk import HEAD_ROWS
from purereg.design.batch import Batch
from purereg.design.binding import Bound
from purereg.design.cells import cells_of
from purereg.design.design import Design, source_of
from purereg.design.preparation import prepare
from purereg.design.stream import Stream, Task
from purereg.design.tally import Tally, count_levels
from purereg.errors import PureregError, counted
from purereg.execution.dataset import Dataset
from purereg.execution.shuffle import shuffled_rows
from purereg.fitting import solve, survey_of
from purereg.model.predictor import Predictor
from purereg.model.saved import Saved
from purereg.model.scores import score_stream
from purereg.options import FitOptions
from purereg.progress import tracked

# The rows are held and fitted many times, so a larger table is sampled down to both limits.
_MOST_ROWS, _MOST_CELLS = 50_000, 2_000_000
_HELD_OUT_SHARE = 0.2
_SUBSETS = 14
_FEWEST_ROWS = 4


class Point(NamedTuple):
    """An error is None where it is infinite: the fit ruled out an outcome that occurs."""

    rows: int
    training: float | None
    held_out: float | None


class LearningCurve(NamedTuple):
    measure: str  # its key among the scores
    points: list[Point]
    held_out_rows: int
    sampled_from: int | None  # the table's rows, if they were too many to use them all
    weighted: bool


def learning_curve(saved: Saved, data: Dataset) -> LearningCurve:
    """Each subset holds the one before it, and all are scored on the same held-out rows."""
    design, family = saved.predictor.design, saved.predictor.family
    most = min(_MOST_ROWS, _MOST_CELLS // len(data.preparation.request.kinds))
    batch = prepare(shuffled_rows(data, most, saved.split.seed), design, data.backend)[0]
    cut = batch.size - round(_HELD_OUT_SHARE * batch.size)
    held_out = _Rows(design, batch, range(cut, batch.size))
    pioneers = _first_of_each_kind(design, batch.sliced(0, cut))
    order = list(dict.fromkeys([*pioneers, *range(cut)]))
    # Without a penalty, a fit needs more rows than coefficients.
    coefficients = 0 if saved.report.alpha else saved.predictor.rank
    sizes = _sizes(max(_FEWEST_ROWS, len(pioneers), coefficients + 2), cut)
    measure = "log_loss" if family.categorical else "mean_deviance"
    measure = "rmse" if family.least_squares else measure
    points, failure = [], ""
    for size in tracked(sizes, "Refitting", len(sizes)):
        training = _Rows(design, batch, order[:size])
        try:
            predictor = _refitted(saved, training)
            errors = [score_stream(predictor, rows)[measure] for rows in (training, held_out)]
            points.append(Point(size, *errors))
        except PureregError as error:  # such as classes that so few rows leave separated
            failure = f"\nWith {counted(size, 'training row')}: {error.message}"
    if len(points) < 2:
        raise PureregError(
            "A learning curve needs two subsets that the model can be fitted to, and held-out "
            f"rows. {counted(batch.size, 'row')} cannot give those: use more data.{failure}"
        )
    sampled_from = data.row_positions[-1] if data.row_positions[-1] > most else None
    return LearningCurve(measure, points, batch.size - cut, sampled_from, batch.weights is not None)


def _refitted(saved: Saved, rows: Stream) -> Predictor:
    """With the model's own order of levels and classes, as a penalty depends on the baseline."""
    design, columns = saved.predictor.design, saved.predictor.columns
    orders = {source_of(f).text: levels.labels for f, levels in zip(design.factors, columns.levels)}
    orders[source_of(design.terms.response).text] = list(saved.predictor.family.classes)
    options = _options_of(saved)
    survey = survey_of(rows, Bound(design, orders, []), options)
    return Predictor.of(solve(survey, options, [rows], folds=0))


def _options_of(saved: Saved) -> FitOptions:
    """The design holds the formula, the family and the weights, which leaves the penalty."""
    report = saved.report
    if not report.alpha:
        return FitOptions.of({})
    return FitOptions.of({"alpha": report.alpha, "l1_ratio": report.l1_ratio})


def _sizes(least: int, most: int) -> list[int]:
    """In geometric progression."""
    if least > most:
        return []
    growth = (most / least) ** (1 / (_SUBSETS - 1))
    return sorted({round(least * growth**step) for step in range(_SUBSETS)})


def _first_of_each_kind(design: Design, batch: Batch) -> list[int]:
    """The rows that every subset starts with, so that all can predict the same held-out rows.

    A kind is a level, or a combination of levels, together with a class or a count of zero.
    """
    if not batch.size:
        return []
    cells = [cells_of([batch.factors[f] for f in factors])[0] for factors in design.interacting]
    outcomes = Matrix.zeros(batch.size)
    if design.family.categorical:
        outcomes = batch.response.codes
    elif design.family.limits:
        outcomes = batch.response.apply("equal", 0.0)
    first: dict[tuple[int, Any], int] = {}
    for index, codes in enumerate([outcomes, *cells, *(f.codes for f in batch.factors)]):
        for row, kind in enumerate(zip(codes.column(), outcomes.column())):
            first.setdefault((index, kind), row)
    return sorted(set(first.values()))


class _Rows(Stream):
    """Some rows of a batch."""

    def __init__(self, design: Design, batch: Batch, rows: Sequence[int]) -> None:
        self.design, self.backend = design, batch.backend
        positions = Matrix(rows).on(self.backend)
        taken = batch.map(lambda m: self.backend.take(m, positions), size=len(rows), kept=None)
        self._tally = Tally()
        self._tally.rows = self._tally.used = taken.size
        self._batch = count_levels(taken, design, self._tally)

    def reduce(self, task: Task) -> Any:
        return task(self._batch) if self._batch.size else None

    @property
    def tally(self) -> Tally:
        return self._tally

    def first_rows(self) -> Batch | None:
        return self._batch.sliced(0, HEAD_ROWS)
