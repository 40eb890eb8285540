"""The groups' labels: their order, their values in Python, and finding one among them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Any

from purereg.algebra import Matrix
from purereg.data.cells import number_label
from purereg.data.chunk import Categories, Chunk, Dates, Kind
from purereg.data.convert import categorize, date_label
from purereg.data.names import suggestion, tidy
from purereg.data.raw import cell_text, read_list
from purereg.design.design import Design
from purereg.design.levels import Levels, values_of
from purereg.design.sides import Side
from purereg.errors import listed, quoted


class Roster:
    """Groups are ordered and matched as the levels of a category are."""

    def __init__(self, column: str, labels: Sequence[str]) -> None:
        self.column, self.labels = column, labels
        self._positions = {label: position for position, label in enumerate(labels)}

    @classmethod
    def of(cls, column: str, found: list[str], declared: Sequence[str]) -> Roster:
        numbers = None if declared else _whole_numbers(found)
        if numbers is None:
            return cls(column, Levels.of(found, declared).labels)
        in_order = sorted(numbers)
        roster = cls(column, found if in_order == numbers else list(map(str, in_order)))
        roster._numbers = in_order
        return roster

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def keys(self) -> Sequence[Any]:
        """Numbers, booleans or text. Numbers that one float would stand for stay text."""
        values = self._numbers or values_of(self.labels)
        return values if len(set(values)) == len(values) else self.labels

    def position(self, label: str) -> int | None:
        found = self._positions.get(label)
        return self._levels.position(label) if found is None else found

    def position_of_key(self, key: Any) -> int | None:
        as_read = read_list(self.column, [key], False) if isinstance(key, date) else None
        if isinstance(as_read, Dates):
            return self.position(date_label(number_label(as_read.days[0, 0])))
        return self.position(tidy(cell_text(key)))

    def positions(self, labels: Sequence[str]) -> list[int]:
        """With one past the last for a label that is no group's."""
        found = list(map(self._positions.get, labels))
        if None in found:
            found = list(map(self.position, labels))
        outside = len(self)
        return [outside if position is None else position for position in found]

    def advice(self, label: str) -> str:
        """What follows the statement that there is no such group."""
        known = listed(list(map(quoted, self.labels)))
        return f"{suggestion(label, self.labels)}\nThe groups are {known}."

    def notes(self) -> list[str]:
        return [] if self._numbers else list(self._levels.notes(self.column))

    @cached_property
    def _numbers(self) -> list[int] | None:
        return _whole_numbers(self.labels)

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self.labels)


def groups_in(chunk: Chunk, design: Design) -> Categories:
    """Each row's group, with the empty label where it has none."""
    name = design.sides[Side.GROUP]
    column: Matrix | Categories = chunk.columns[name]
    if isinstance(column, Matrix):  # as something else computes with it
        column = categorize(column)
        if design.request.kinds[name] is Kind.DATE:
            column = column._replace(labels=list(map(date_label, column.labels)))
    if markers := chunk.gaps.get(name):
        return column._replace(labels=["" if n in markers else n for n in column.labels])
    return column


def _whole_numbers(labels: Collection[str]) -> list[int] | None:
    """None unless all are such numbers in their plainest spelling, which spares matching."""
    with suppress(ValueError):
        numbers = list(map(int, labels))
        if list(map(str, numbers)) == list(labels):
            return numbers
    return None
