"""A model's errors when it is fitted again to more and more rows of a table."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.data.chunk import HEAD_ROWS
from purereg.data.folds import deal_groups
from purereg.design.batch import Batch
from purereg.design.binding import Bound
from purereg.design.cells import cells_of
from purereg.design.design import Design, source_of
from purereg.design.preparation import prepare
from purereg.design.sides import Side
from purereg.design.stream import Stream, Task
from purereg.design.tally import Tally, count_levels
from purereg.errors import PureregError, counted
from purereg.execution.dataset import Dataset
from purereg.execution.grouping import group_keys
from purereg.execution.shuffle import shuffled_rows
from purereg.families import Family
from purereg.fitting import solve, survey_of
from purereg.model.predictor import Predictor
from purereg.model.saved import Saved
from purereg.model.scores import score_stream
from purereg.options import FitOptions, PenaltyOptions
from purereg.progress import tracked

# The rows are held and fitted many times, so a larger table is sampled down to both limits.
_MOST_ROWS, _MOST_CELLS = 25_000, 2_000_000
_SHARES = (80, 20)  # of training and held-out rows
_SUBSETS = 14
_FEWEST_ROWS = 4
# Subsets are drawn in so many orders, or in as many as keep the work within both budgets.
_ORDERS, _REPEATED_ROWS, _REPEATED_PRODUCTS = 15, 15_000, 20_000_000


class Point(NamedTuple):
    """An error is infinite where the fit ruled out an outcome that occurs."""

    rows: int
    training: float
    held_out: float


class LearningCurve(NamedTuple):
    measure: str  # its key among the scores
    points: list[Point]
    orders: int  # of the training rows, over which each point is the median
    held_out_rows: int
    sampled_from: int | None  # the table's rows, if they were too many to use them all
    weighted: bool
    grouped: bool  # whether whole groups were held out


def learning_curve(saved: Saved, data: Dataset) -> LearningCurve:
    """Each subset holds the one before it, and all are scored on the same held-out rows."""
    design, seed = saved.predictor.design, saved.split.seed
    most = min(_MOST_ROWS, _MOST_CELLS // len(data.preparation.request.kinds))
    batch = prepare(shuffled_rows(data, most, seed), design, data.backend)[0]
    rows, scored = _split(design, batch, seed)
    pioneers, cut = _first_of_each_kind(design, batch, rows), len(rows)
    # Without a penalty, a fit needs more rows than coefficients.
    coefficients = 0 if saved.report.alpha else saved.predictor.columns.size
    sizes = _sizes(max(_FEWEST_ROWS, len(pioneers), coefficients + 2), cut)
    if len(sizes) < 2 or not scored:
        raise _too_few_rows(batch.size)
    held_out = _Rows(design, batch, scored)
    orders = _orders(pioneers, rows, saved.predictor.matrix.size, seed)
    points = []
    for size in tracked(sizes, "Refitting", len(sizes)):
        errors = []
        for order in orders if size < cut else orders[:1]:
            try:
                errors.append(_errors(saved, _Rows(design, batch, order[:size]), held_out))
            except PureregError as error:  # such as classes that so few rows leave separated
                if size == cut:
                    problem = f"The model cannot be fitted again to {counted(cut, 'training row')}."
                    raise PureregError(f"{problem}\n{error.message}") from None
        if 2 * len(errors) > len(orders) or size == cut:
            points.append(Point(size, *map(median, zip(*errors))))
    if len(points) < 2:
        raise _too_few_rows(batch.size)
    return LearningCurve(
        measure=_measure(saved.predictor.family),
        points=points,
        orders=len(orders),
        held_out_rows=len(scored),
        sampled_from=data.row_positions[-1] if data.row_positions[-1] > most else None,
        weighted=batch.weights is not None,
        grouped=Side.FOLD_BY in batch.sides,
    )


def _split(design: Design, batch: Batch, seed: int) -> tuple[list[int], list[int]]:
    """The training and the held-out rows. Those have no level that the training rows lack."""
    everything = range(batch.size)
    if Side.FOLD_BY not in batch.sides:
        rows = list(dict.fromkeys([*_first_of_each_kind(design, batch, everything), *everything]))
        cut = batch.size - round(batch.size * _SHARES[1] / sum(_SHARES))
        return rows[:cut], rows[cut:]
    groups = group_keys(batch.sides[Side.FOLD_BY])
    parts = deal_groups(Counter(groups), _SHARES, f"{seed} split")
    training, held_out = ([row for row in everything if parts[groups[row]] == p] for p in (0, 1))
    for codes in _levels(design, batch):
        known = {codes[row] for row in training}
        held_out = [row for row in held_out if codes[row] in known]
    return training, held_out


def _levels(design: Design, batch: Batch) -> list[list[float]]:
    """Each row's code in each category, and in each combination of categories."""
    cells = [cells_of([batch.factors[f] for f in factors])[0] for factors in design.interacting]
    return [codes.column() for codes in (*cells, *(factor.codes for factor in batch.factors))]


def _measure(family: Family) -> str:
    if family.least_squares:
        return "rmse"
    return "log_loss" if family.categorical else "mean_deviance"


def _errors(saved: Saved, training: Stream, held_out: Stream) -> list[float]:
    predictor = _refitted(saved, training)
    measure = _measure(predictor.family)
    errors = [score_stream(predictor, rows)[measure] for rows in (training, held_out)]
    return [math.inf if error is None else error for error in errors]


def _refitted(saved: Saved, rows: Stream) -> Predictor:
    """With the model's own order of levels and classes, as a penalty depends on the baseline."""
    design, columns = saved.predictor.design, saved.predictor.columns
    orders = {source_of(f).text: levels.labels for f, levels in zip(design.factors, columns.levels)}
    orders[source_of(design.terms.response).text] = list(saved.predictor.family.classes)
    options = _options_of(saved)
    survey = survey_of(rows, Bound(design, orders, []), options)
    return Predictor.of(solve(survey, options, [rows], folds=0))


def _options_of(saved: Saved) -> FitOptions:
    """The design holds the formula, the family and the weights, and the report the penalty."""
    recorded = saved.report._asdict() if saved.report.alpha else {}
    names = [name for name in PenaltyOptions._fields if recorded.get(name) is not None]
    return FitOptions.of({name: recorded[name] for name in names})


def _sizes(least: int, most: int) -> list[int]:
    """In geometric progression."""
    if least > most:
        return []
    growth = (most / least) ** (1 / (_SUBSETS - 1))
    return sorted({round(least * growth**step) for step in range(_SUBSETS)})


def _orders(pioneers: list[int], rows: list[int], coefficients: int, seed: int) -> list[list[int]]:
    """Shuffles of the training rows. One alone gives a ragged curve, where the rows are few."""
    count = len(rows)
    affordable = min(_REPEATED_ROWS // count, _REPEATED_PRODUCTS // (count * coefficients**2))
    generator = random.Random(f"{seed} orders")
    shuffles = (generator.sample(rows, count) for _ in range(min(affordable, _ORDERS) or 1))
    return [list(dict.fromkeys([*pioneers, *shuffle])) for shuffle in shuffles]


def _first_of_each_kind(design: Design, batch: Batch, rows: Sequence[int]) -> list[int]:
    """The rows that every subset starts with, so that all can predict every held-out row.

    A kind is a level, or a combination of levels, together with a class or a count of zero.
    """
    if not rows:
        return []
    outcomes = Matrix.zeros(batch.size)
    if design.family.categorical:
        outcomes = batch.response.codes
    elif design.family.limits:
        outcomes = batch.response.apply("equal", 0.0)
    first: dict[tuple[int, Any], int] = {}
    classes = outcomes.column()
    for index, codes in enumerate([classes, *_levels(design, batch)]):
        for row in rows:
            first.setdefault((index, (codes[row], classes[row])), row)
    return sorted(set(first.values()))


def _too_few_rows(rows: int) -> PureregError:
    return PureregError(
        "A learning curve needs two subsets that the model can be fitted to, and held-out rows. "
        f"{counted(rows, 'row')} cannot give those: use more data."
    )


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
