"""The products of a category's columns: with the dense columns, and with another category's.

They go by the cells' labels, as the levels are not known until all rows have been seen. Two of a
kind add up, also where they list other cells, or the same ones in another order.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import KeyedSums, as_table, joined, split_keys, sums_by_code
from purereg.design.cells import Labels
from purereg.design.rows import Indicators


class Places(NamedTuple):
    """Where each of some cells goes, among `total` places. Several may go to one."""

    of_cells: Sequence[int]
    total: int

    @classmethod
    def among(cls, cells: Sequence[Labels], among: Sequence[Labels]) -> Places:
        places = {cell: place for place, cell in enumerate(among)}
        return cls([places[cell] for cell in cells], len(among))

    @property
    def column(self) -> Matrix:
        return Matrix.from_columns([list(map(float, self.of_cells))])


class CellSums(NamedTuple):
    """A row for each cell: its number of rows, its column times each dense one, and its square."""

    cells: Sequence[Labels]
    sums: Double

    @classmethod
    def of(cls, effect: Indicators, dense: Double, weight: Double | None) -> CellSums:
        """`dense` is without the constant, and has been multiplied by the weight."""
        values = effect.values  # that the cell's column holds
        entry = _product(weight, values)
        products = [entry, dense if values is None else dense.times(values)]
        if entry and values:
            products.append(entry.times(values))
        present = [product for product in products if product]
        sums = sums_by_code(present, effect.codes, len(effect.cells), counted=True)
        # The sums are [rows, entry, dense..., square]. Those that repeat another were left out: an
        # entry of 1 adds up to the rows, and without values the square adds up to the entry.
        constant = 1 if entry else 0
        others = range(constant + 1, constant + 1 + dense.width)
        order = [0, constant, *others, sums.width - 1 if values else constant]
        return cls(effect.cells, sums.map(lambda part: part[:, order]))

    @property
    def squares(self) -> list[float]:
        """Of the cells that have rows."""
        sums = self.sums.high
        return [square for rows, square in zip(sums.column(0), sums.column(-1)) if rows]

    def __add__(self, other: CellSums) -> CellSums:  # type: ignore[override]
        if self.cells == other.cells:
            return CellSums(self.cells, self.sums.plus(other.sums))
        listed, cells = [*self.cells, *other.cells], _union(self.cells, other.cells)
        both = CellSums(listed, joined(Matrix.vstack, [self.sums, other.sums]))
        return CellSums(cells, both.at(Places.among(listed, cells)))

    def at(self, places: Places) -> Double:
        return sums_by_code([self.sums], places.column, places.total)


class Crossing(NamedTuple):
    """The products of two effects' columns, for the pairs of cells that share rows."""

    first: Sequence[Labels]
    second: Sequence[Labels]
    sums: KeyedSums  # the key of cells i and j is i · (the number of second cells) + j

    @classmethod
    def of(cls, a: Indicators, b: Indicators, weight: Double | None, precise: bool) -> Crossing:
        keys = a.codes * len(b.cells) + b.codes
        product = _product(_product(weight, a.values), b.values)
        product = product or Double(keys * 0.0 + 1.0, None, False)
        pairs = len(a.cells) * len(b.cells)
        return cls(a.cells, b.cells, KeyedSums.of(keys, product._replace(precise=precise), pairs))

    def __add__(self, other: Crossing) -> Crossing:  # type: ignore[override]
        if (self.first, self.second) == (other.first, other.second):
            return self._replace(sums=self.sums + other.sums)
        first, second = _union(self.first, other.first), _union(self.second, other.second)
        own, others = (
            x._renumbered(Places.among(x.first, first), Places.among(x.second, second))
            for x in (self, other)
        )
        return Crossing(first, second, own + others)

    def at(self, first: Places, second: Places) -> Double:
        """A row for each of the first places, and a column for each of the second."""
        keys, sums, _ = self._renumbered(first, second)
        entries = sums_by_code([sums], keys, first.total * second.total)
        return entries.map(lambda part: as_table(part, second.total).T)

    def _renumbered(self, first: Places, second: Places) -> KeyedSums:
        i, j = split_keys(self.sums.keys, len(self.second))
        rows, columns = i.backend.take(first.column, i), j.backend.take(second.column, j)
        return KeyedSums(rows * second.total + columns, self.sums.sums)


def _product(a: Double | None, b: Double | None) -> Double | None:
    """None stands for a column of ones."""
    return a.times(b) if a and b else a or b


def _union(a: Iterable[Labels], b: Iterable[Labels]) -> list[Labels]:
    return list(dict.fromkeys([*a, *b]))
