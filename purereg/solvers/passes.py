"""The first passes over the data: choosing a basis, and summarizing in it."""

import math
from collections.abc import Collection
from functools import lru_cache, partial, reduce
from operator import add
from typing import Any

from purereg.algebra import PYTHON, Matrix
from purereg.design.basis import Basis, Extent
from purereg.design.batch import Batch
from purereg.design.design import Design, source_of
from purereg.design.layout import Layout
from purereg.design.levels import Levels
from purereg.design.rows import Rows, scaled
from purereg.design.summary import Summary, summarize
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset

# A shift this many squared standard deviations from the mean is worth another pass.
_OFF_CENTRE = 300.0


class Passes:
    """Holds the basis, which improves as the data becomes known. `raw` effects are not centred."""

    def __init__(self, data: Dataset, orders: dict[str, list[str]], raw: Collection[int]) -> None:
        self.data, self.design, self.orders, self.raw = data, data.design, orders, set(raw)
        self._extent: Extent | None = None
        self._layout: Layout | None = None
        self._basis: Basis | None = None

    @property
    def basis(self) -> Basis:
        if self._basis is None:
            batch = self.data.first_batch()
            extent = Extent.of(batch) if batch and batch.size else None
            self._basis = Basis.choose(self.design, self._checked(extent), self.raw)
        return self._basis

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            if 0 not in self.data.tallies:
                self.data.reduce(None)
            tally, design = self.data.tallies[0], self.design
            tally.check_fit(design)
            declared = (self.orders.get(source_of(factor).text, ()) for factor in design.factors)
            levels = list(map(Levels.of, tally.levels, declared))
            self._layout = Layout(design, levels) if levels else design_layout(design)
        return self._layout

    def survey(self) -> bool:
        """Base the basis on all rows. False if it is already."""
        if self._extent is not None:
            return False
        self._extent = self._checked(self.data.reduce(Extent.of))
        self.uncentre(())
        return True

    def uncentre(self, effects: Collection[int]) -> None:
        self.raw.update(effects)
        # Under unequal weights the range says little about how close the centre must be.
        self._basis = Basis.choose(self.design, self._extent, self.raw, not self.design.weights)

    def summary(self, precise: bool = False) -> Summary:
        return self.fold_summaries(0, precise)[1]

    def fold_summaries(self, folds: int, precise: bool = False) -> tuple[list[Any], Summary]:
        """One for each fold, None if it is empty, and their total."""
        while True:
            task = partial(_fold_summaries, self.design, self.basis, folds, precise)
            summaries = self.data.reduce(task)
            if summaries is None:
                self.data.tallies[0].check_fit(self.design)
            total: Summary = reduce(add, filter(None, summaries))
            squares = list(map(float, total.dense.diagonal()))
            finite = math.isfinite(sum(squares) + sum(float(s[-1]) for s in total.cells.values()))
            if not finite:
                self.data.suspect()
            if (finite and self._well_centred(total, squares)) or not self.survey():
                break
        if not finite or squares[0] < 1e-200:
            raise PureregError(
                "The weights or values span more than a float can add up. Rescale the weights."
            )
        return list(summaries), total

    def exact_summary(self) -> Summary:
        summary: Summary = self.data.reduce(partial(_exact_summary, self.layout, self.basis))
        return summary

    def _well_centred(self, summary: Summary, squares: list[float]) -> bool:
        """A column of zeros may be one of values too small to square, so it is surveyed too."""
        sums = list(map(float, summary.dense.column(0)))
        for total, square in list(zip(sums, squares))[1 : -1 if self.design.binary else None]:
            variation = square - total * (total / squares[0]) if self.design.intercept else square
            if not (1e-120 < square / squares[0] < 1e120 and variation * _OFF_CENTRE > square):
                return False
        return all(1e-120 < float(sums[-1]) / squares[0] < 1e120 for sums in summary.cells.values())

    def _checked(self, extent: Extent | None) -> Extent | None:
        if extent and not math.isfinite(sum(extent.means) + extent.weight):
            self.data.suspect()
        return extent


@lru_cache(maxsize=8)
def design_layout(design: Design) -> Layout:
    return Layout(design, [])


def summarize_batch(design: Design, basis: Basis, precise: bool, batch: Batch) -> Summary:
    rows = Rows.of(batch, design, basis, precise)
    return summarize(rows.beside(_response(batch, basis), basis.shift[-1]), batch.weights)


def fold_rows(batch: Batch, fold: int, inside: bool) -> Batch:
    assert batch.folds is not None
    mask = batch.folds.apply("equal", fold)
    return batch._replace(folds=None).take(batch.backend.nonzero(mask if inside else 1.0 - mask))


def _fold_summaries(
    design: Design, basis: Basis, folds: int, precise: bool, batch: Batch
) -> tuple[Summary | None, ...]:
    batches = (fold_rows(batch, fold, True) for fold in range(folds)) if folds else [batch]
    return tuple([summarize_batch(design, basis, precise, b) if b.size else None for b in batches])


def _exact_summary(layout: Layout, basis: Basis, batch: Batch) -> Summary:
    """Sums in the core's own integers, for the few problems that 30 digits cannot settle."""
    batch = batch.map(lambda matrix: matrix.on(PYTHON), backend=PYTHON)
    rows = Rows.of(batch, layout.design, basis, True).densified(layout)
    return summarize(rows.beside(_response(batch, basis), basis.shift[-1]), batch.weights)


def _response(batch: Batch, basis: Basis) -> Matrix:
    if isinstance(batch.response, Matrix):
        return scaled(batch.response, basis.exponents[-1])
    return batch.response.codes * 0.0  # type: ignore[no-any-return]  # classes play no part here
