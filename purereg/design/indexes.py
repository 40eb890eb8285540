"""Numbering the levels of absorbed effects and of clusters, of which there may be millions.

A column of numbers stays in matrices throughout. A level that an index lacks gets the code that
follows the last one.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.sparse import counting, sums_by
from purereg.data.cells import number_label
from purereg.data.chunk import Categories
from purereg.design.batch import by_label
from purereg.design.cells import sizes_of
from purereg.design.levels import Levels
from purereg.errors import InexactCodes, quoted
from purereg.formula.nodes import Node
from purereg.formula.terms import Term
from purereg.limits import FIRST_INEXACT

Keys = Matrix | Categories  # a column whose values tell levels apart

# With more levels for each row than this, a search costs less than sorting them with the rows.
_LEVELS_PER_ROW = 4


class ValueIndex:
    """Distinct numbers in rising order. Two indexes add up to one of all their numbers."""

    def __init__(self, values: Matrix) -> None:
        self.values = values

    @classmethod
    def of(cls, column: Matrix) -> ValueIndex:
        return cls(column.backend.unique(column)[0])

    def __add__(self, other: ValueIndex) -> ValueIndex:
        return ValueIndex.of(Matrix.vstack([self.values, other.values]))

    def __len__(self) -> int:
        return len(self.values)

    def on(self, backend: Backend) -> ValueIndex:
        return ValueIndex(self.values.on(backend))

    @property
    def labels(self) -> list[str]:
        return [number_label(float(value)) for value in self.values.column()]

    @cached_property
    def _is_consecutive(self) -> bool:
        expected = counting(self.values.backend, len(self)) + math.floor(self.values[0, 0])
        return bool(self.values.apply("equal", expected).sum() == len(self))

    def codes(self, column: Keys, all_known: bool = False) -> Matrix:
        assert isinstance(column, Matrix)
        backend, count = column.backend, len(self)
        if all_known and self._is_consecutive:
            return column - first if (first := self.values[0, 0]) else column
        if count > _LEVELS_PER_ROW * len(column):
            return self._searched(column)
        union, places = backend.unique(Matrix.vstack([self.values.on(backend), column]))
        if len(union) == count:
            return places[count:]
        from_end = sums_by(places[:count], len(union), [counting(backend, count) - count])[:, 1]
        return backend.take(from_end + count, places[count:])

    def _searched(self, column: Matrix) -> Matrix:
        """By a binary search for each distinct entry, all at once."""
        backend, size = column.backend, len(self)
        values, (wanted, entries) = self.values.on(backend), backend.unique(column)
        places = wanted * 0.0
        while size > 1:
            half = size // 2
            places += half - half * wanted.apply("less", backend.take(values, places + half))
            size -= half
        is_known = backend.take(values, places).apply("equal", wanted)
        return backend.take(len(self) + is_known * (places - len(self)), entries)


class LabelIndex(Levels):
    def codes(self, column: Keys, all_known: bool = False) -> Matrix:
        assert isinstance(column, Categories)
        found, count = self.positions(column.labels), len(self)
        return by_label(column, [count if position is None else position for position in found])


class _Labels(frozenset[str]):
    def __add__(self, other: _Labels) -> _Labels:
        return _Labels(self | other)


Index = ValueIndex | LabelIndex
Distinct = ValueIndex | _Labels


def distinct(keys: Keys) -> Distinct:
    """What occurs in some rows. Two of these add up."""
    if isinstance(keys, Matrix):
        return ValueIndex.of(keys)
    return _Labels(compress(keys.labels, sizes_of(keys.codes, len(keys.labels))))


def index_of(name: str, found: Distinct, order: Sequence[str] = ()) -> Index:
    if isinstance(found, _Labels):
        return LabelIndex.of(found, order)
    if max(-found.values[0, 0], found.values[-1, 0]) >= FIRST_INEXACT:
        raise InexactCodes(
            f"{quoted(name)} has numbers so large that floats cannot keep its levels apart. "
            "Convert the column to text."
        )
    return found


class Grouping(NamedTuple):
    """One effect's levels: those of a column, or the combinations that several have."""

    name: str
    columns: Sequence[int]  # positions in `Design.absorbed`
    indexes: Sequence[Index]  # of each column
    combinations: ValueIndex | None = None

    @classmethod
    def of(cls, nodes: Sequence[Node], term: Term, indexes: Sequence[Index]) -> Grouping:
        """From the nodes and the indexes of all absorbed columns."""
        name, columns = ":".join(part.spelled() for part in term), list(map(nodes.index, term))
        return cls(name, columns, [indexes[column] for column in columns])

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.indexes[0] if self.combinations is None else self.combinations)

    def on(self, backend: Backend) -> Grouping:
        indexes = [i.on(backend) if isinstance(i, ValueIndex) else i for i in self.indexes]
        combinations = self.combinations and self.combinations.on(backend)
        return self._replace(indexes=indexes, combinations=combinations)

    def joint_codes(self, keys: Sequence[Keys], all_known: bool = False) -> Matrix:
        """The columns' codes as the digits of one number. Each digit has room for "unknown"."""
        joint = self.indexes[0].codes(keys[self.columns[0]], all_known)
        for column, index in zip(self.columns[1:], self.indexes[1:]):
            joint = joint * (len(index) + 1) + index.codes(keys[column], all_known)
        return joint

    def codes(self, keys: Sequence[Keys], all_known: bool = False) -> Matrix:
        joint = self.joint_codes(keys, all_known)
        return joint if self.combinations is None else self.combinations.codes(joint, all_known)

    def labels(self) -> list[str]:
        if self.combinations is None:
            return self.indexes[0].labels
        rest, parts = list(map(int, self.combinations.values.column())), []
        for index in reversed(self.indexes):
            labels, base = index.labels, len(index) + 1
            parts.append([labels[joint % base] for joint in rest])
            rest = [joint // base for joint in rest]
        return list(map(":".join, zip(*reversed(parts))))

    def label_in(self, keys: Sequence[Keys], row: int) -> str:
        return ":".join(_label_in(keys[column], row) for column in self.columns)


def _label_in(column: Keys, row: int) -> str:
    if isinstance(column, Matrix):
        return number_label(float(column[row, 0]))
    return column.labels[int(column.codes[row, 0])]
