"""The products of two categories' columns, for the pairs of cells that share rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import KeyedSums
from purereg.algebra.precision import Number
from purereg.design.cells import Labels
from purereg.design.rows import Indicators


class Crossing(NamedTuple):
    """Two of them add up, also where they list other cells, or in another order."""

    cells: tuple[Sequence[Labels], Sequence[Labels]]
    sums: KeyedSums  # the key of cells i and j is i · (the number of second cells) + j

    @classmethod
    def of(cls, a: Indicators, b: Indicators, products: Double) -> Crossing:
        return cls((a.cells, b.cells), KeyedSums.of(a.codes * len(b.cells) + b.codes, products))

    def __add__(self, other: Crossing) -> Crossing:  # type: ignore[override]
        first, second = (list(dict.fromkeys([*a, *b])) for a, b in zip(self.cells, other.cells))
        return Crossing((first, second), self._among(first, second) + other._among(first, second))

    def entries(self) -> Iterator[tuple[int, int, Number]]:
        """Each pair once, with its product: a float, or a decimal if the sums are precise."""
        keys, sums, _ = self.sums.grouped()
        with many_digits():
            products = DecimalMatrix.sum_of(sums.parts) if sums.precise else sums.high
        width = len(self.cells[1])
        for key, product in zip(map(int, keys.column()), products.column()):
            yield key // width, key % width, product

    def _among(self, first: list[Labels], second: list[Labels]) -> KeyedSums:
        """The sums, with the keys that they have among these cells."""
        if (first, second) == self.cells:
            return self.sums
        rows, columns = map(_places, self.cells, (first, second))
        keys, width = self.sums.keys, len(columns)
        pairs = (divmod(key, width) for key in map(int, keys.column()))
        renumbered = [float(rows[i] * len(second) + columns[j]) for i, j in pairs]
        return KeyedSums(Matrix.from_columns([renumbered]).on(keys.backend), self.sums.sums)


def _places(some: Sequence[Labels], among: list[Labels]) -> list[int]:
    places = {cell: place for place, cell in enumerate(among)}
    return [places[cell] for cell in some]
