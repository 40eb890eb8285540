"""All that a solver sees of the data: batches of rows, over which it can add up any task."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from purereg.algebra import Backend, Matrix
from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.sides import Side
from purereg.design.tally import Tally, count_levels

Task = Callable[[Batch], Any]


class Largest(float):
    """A task's result that merges into the largest, and not into the sum."""

    @classmethod
    def of(cls, values: Matrix) -> Largest:
        return cls(max(values.backend.column_stats(values)[1]))

    def __add__(self, other: float) -> Largest:
        return Largest(max(self, other))


class Stream:
    """Where the rows are, and on how many cores or machines a task runs, is not its user's care."""

    design: Design
    backend: Backend

    def reduce(self, task: Task) -> Any:
        """The sum of the task's results over all batches, or None if there are no rows.

        Tuples add entry by entry, and None is nothing. The task must be one that can be pickled.
        """
        raise NotImplementedError

    @property
    def tally(self) -> Tally:
        """The counts of rows and levels."""
        raise NotImplementedError

    def has_fewer_rows(self, count: int) -> bool:
        """Whether that is so can often be told without a pass."""
        return self.tally.used < count

    def first_rows(self) -> Batch | None:
        raise NotImplementedError

    def thinned(self, stride: int) -> Stream | None:
        """Every so many rows, if they are few enough to be held."""
        return None

    def held(self) -> Stream | None:
        """The same rows, if they can be held. Then threads may share them, and pick folds once."""
        return None

    def where(self, select: Callable[[Batch], Batch]) -> Stream:
        """The rows that a function keeps of each batch."""
        return _Selection(self, select)

    def fold(self, number: int, inside: bool) -> Stream:
        """The rows of one fold, or of all the others."""
        return self.where(partial(fold_rows, number, inside))


def fold_rows(number: int, inside: bool, batch: Batch) -> Batch:
    mask = batch.sides[Side.FOLD].apply("equal", number)
    return batch.without(Side.FOLD).where(mask if inside else 1.0 - mask)


class _Selection(Stream):
    def __init__(self, whole: Stream, select: Callable[[Batch], Batch]) -> None:
        self.design, self.backend = whole.design, whole.backend
        self._whole, self._select = whole, select

    def reduce(self, task: Task) -> Any:
        return self._whole.reduce(partial(_on_selected, self._select, task))

    @cached_property
    def tally(self) -> Tally:
        return self.reduce(partial(_counted, self.design)) or Tally()

    def first_rows(self) -> Batch | None:
        batch = self._whole.first_rows()
        return batch and self._select(batch)


def _on_selected(select: Callable[[Batch], Batch], task: Task, batch: Batch) -> Any:
    batch = select(batch)
    return task(batch) if batch.size else None


def _counted(design: Design, batch: Batch) -> Tally:
    tally = Tally()
    tally.rows = tally.used = batch.size
    if batch.weights is not None:
        tally.log_weights = batch.weights.apply("log").sum()
    count_levels(batch, design, tally)
    return tally
