"""The cross-products ZᵀWZ of some rows: all that a solver needs of them. Two of them add up."""

from __future__ import annotations

import math
from functools import reduce
from itertools import combinations
from typing import TYPE_CHECKING, Any

from purereg.algebra import Matrix
from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.double import Double
from purereg.algebra.precision import AnyMatrix, Precision
from purereg.design.rows import Rows

if TYPE_CHECKING:
    from purereg.design.cell_sums import CellSums, Crossing


class Moments:
    """`dense` is ZᵀWZ for Z = [1, dense columns], where the last may be a response.

    `cells` has the sums of each effect with factors, and `pairs` those of every two such effects.
    """

    def __init__(
        self,
        dense: AnyMatrix | Double,
        cells: dict[int, CellSums],
        pairs: dict[tuple[int, int], Crossing],
        precision: Precision,
    ) -> None:
        self._dense = dense
        self.cells = cells
        self.pairs = pairs
        self.precision = precision

    @classmethod
    def of(cls, rows: Rows, weights: Matrix | None, dense: Any = None) -> Moments:
        """In floats, the `dense` part may have been summed already."""
        weight = None if weights is None else Double(weights, None, rows.precise)
        precision = Precision.FAST
        if rows.precise:
            # Rounding a weight's root moves a fit by a rounding error of its standard errors.
            roots = None if weights is None else weights.apply("sqrt")
            if roots is not None and rows.indicators:  # whose sums must have the very same weights
                weight = Double(roots, None, True).times(Double(roots, None, True))
            dense, precision = _precise_products(rows, roots)
        elif dense is None:
            dense = rows.backend.moments(rows.panels, rows.shift, weights)
        if not rows.indicators:
            return cls(dense, {}, {}, precision)
        from purereg.design.cell_sums import CellSums, Crossing

        columns = rows.shifted_together()
        weighted = columns if weight is None else columns.times(weight)
        cells = {effect.effect: CellSums.of(effect, weighted, weight) for effect in rows.indicators}
        pairs = {
            (a.effect, b.effect): Crossing.of(a, b, weight, rows.precise)
            for a, b in combinations(rows.indicators, 2)
        }
        return cls(dense, cells, pairs, precision)

    @property
    def dense(self) -> AnyMatrix:
        if isinstance(self._dense, Double):  # kept so while batches merge, as decimals are slow
            self._dense = DecimalMatrix.sum_of(self._dense.parts)
        return self._dense

    @property
    def weight(self) -> float:
        return float(self.dense.diagonal()[0])

    @property
    def cell_squares(self) -> list[float]:
        return [square for sums in self.cells.values() for square in sums.squares]

    def is_finite(self) -> bool:
        return math.isfinite(sum(map(float, [*self.dense.diagonal(), *self.cell_squares])))

    def __add__(self, other: Moments) -> Moments:
        cells = {effect: sums + other.cells[effect] for effect, sums in self.cells.items()}
        pairs = {effects: sums + other.pairs[effects] for effects, sums in self.pairs.items()}
        if isinstance(self._dense, Double) and isinstance(other._dense, Double):
            return Moments(self._dense.plus(other._dense), cells, pairs, self.precision)
        with many_digits():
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
