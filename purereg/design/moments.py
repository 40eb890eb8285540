"""The cross-products ZᵀWZ of some rows: all that a solver needs of them. Two of them add up."""

from __future__ import annotations

import math
from functools import reduce
from itertools import combinations
from operator import add
from typing import TypeVar

from purereg.algebra import Matrix
from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.double import Double
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.design.cells import Labels
from purereg.design.crossing import Crossing
from purereg.design.rows import Indicators, Rows

K = TypeVar("K")
CellColumn = tuple[int, Labels]  # an effect, and one of its cells
CellSums = dict[CellColumn, list[Number]]
PairSums = dict[tuple[int, int], Crossing]  # by the two effects


class Moments:
    """Cells go by their labels, as the levels are not known until all rows have been seen.

    `dense` is ZᵀWZ for Z = [1, dense columns], where the last may be a response. `cells` has each
    cell's column times each column of Z, and last times itself. `pairs` has the products of the
    cells' columns of two effects.
    """

    def __init__(
        self, dense: AnyMatrix | Double, cells: CellSums, pairs: PairSums, precision: Precision
    ) -> None:
        self._dense = dense
        self.cells = cells
        self.pairs = pairs
        self.precision = precision

    @classmethod
    def of(cls, rows: Rows, weights: Matrix | None) -> Moments:
        weight = None if weights is None else Double(weights, None, False)
        dense: AnyMatrix | Double
        if not rows.precise:
            dense, precision = (
                rows.backend.moments(rows.panels, rows.shift, weights),
                Precision.FAST,
            )
        else:
            # Rounding a weight's root moves a fit by a rounding error of its standard errors.
            roots = None if weights is None else weights.apply("sqrt")
            if roots is not None and rows.indicators:
                weight = Double(roots, None, True).times(Double(roots, None, True))
            dense, precision = _precise_products(rows, roots)
        if not rows.indicators:
            return cls(dense, {}, {}, precision)
        pairs = {
            (a.effect, b.effect): _with_each_other(rows, weight, a, b)
            for a, b in combinations(rows.indicators, 2)
        }
        return cls(dense, _cell_sums(rows, weight), pairs, precision)

    @property
    def dense(self) -> AnyMatrix:
        if isinstance(self._dense, Double):  # kept so while batches merge, as decimals are slow
            self._dense = DecimalMatrix.sum_of(self._dense.parts)
        return self._dense

    @property
    def weight(self) -> float:
        return float(self.dense.diagonal()[0])

    def is_finite(self) -> bool:
        squares = [*self.dense.diagonal(), *(sums[-1] for sums in self.cells.values())]
        return math.isfinite(sum(map(float, squares)))

    def __add__(self, other: Moments) -> Moments:
        with many_digits():
            cells = _merged([*self.cells.items(), *other.cells.items()])
            pairs = self.pairs | other.pairs
            for effects in self.pairs.keys() & other.pairs.keys():
                pairs[effects] = self.pairs[effects] + other.pairs[effects]
            if isinstance(self._dense, Double) and isinstance(other._dense, Double):
                return Moments(self._dense.plus(other._dense), cells, pairs, self.precision)
            return Moments(self.dense + other.dense, cells, pairs, self.precision)


def _precise_products(rows: Rows, roots: Matrix | None) -> tuple[AnyMatrix | Double, Precision]:
    low = None
    if any(part is not None for part in rows.lows):
        lows = [panel * 0.0 if low is None else low for panel, low in zip(rows.panels, rows.lows)]
        low = rows.backend.stack(lows)
    parts = rows.backend.precise_moments(rows.panels, rows.shift, roots, low)
    if Precision.of_precise_moments(rows.backend) is Precision.EXACT and not rows.indicators:
        return DecimalMatrix.sum_of(parts), Precision.EXACT
    return reduce(Double.plus, (Double(part, None, True) for part in parts)), Precision.PRECISE


def _cell_sums(rows: Rows, weight: Double | None) -> CellSums:
    dense = rows.shifted()
    cells = [
        item for effect in rows.indicators for item in _with_dense(rows, dense, weight, effect)
    ]
    with many_digits():
        return _merged(cells)


def _with_dense(
    rows: Rows, dense: list[Double], weight: Double | None, effect: Indicators
) -> list[tuple[CellColumn, list[Number]]]:
    entry = _product(weight, effect.values)
    if entry is None:  # a column of ones: its sum and its square are the count
        counted = rows.sums_by_code(dense, effect.codes, len(effect.cells))
        found = [(sums[0], [*sums, sums[0]]) for sums in counted]
    else:
        square = entry.times(effect.values) if effect.values else entry
        products = [entry, *map(entry.times, dense), square]
        counted = rows.sums_by_code(products, effect.codes, len(effect.cells))
        found = [(sums[0], sums[1:]) for sums in counted]
    return [
        ((effect.effect, cell), sums) for cell, (size, sums) in zip(effect.cells, found) if size
    ]


def _with_each_other(rows: Rows, weight: Double | None, a: Indicators, b: Indicators) -> Crossing:
    product = _product(_product(weight, a.values), b.values)
    product = product or Double(a.codes * 0.0 + 1.0, None, False)
    return Crossing.of(a, b, product._replace(precise=rows.precise))


def _product(a: Double | None, b: Double | None) -> Double | None:
    """None stands for a column of ones."""
    return a.times(b) if a and b else a or b


def _merged(items: list[tuple[K, list[Number]]]) -> dict[K, list[Number]]:
    merged: dict[K, list[Number]] = {}
    for key, sums in items:
        known = merged.get(key)
        merged[key] = sums if known is None else list(map(add, known, sums))
    return merged
