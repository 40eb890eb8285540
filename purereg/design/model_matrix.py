"""The model matrix Z: which columns it has, in which basis, and the way back to the formula's.

With several linear predictors, coefficients come output by output, and a coefficient's position is
output · size + slot. With one, its position is its slot.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from purereg.algebra import PYTHON, Matrix
from purereg.algebra.decimals import many_digits
from purereg.algebra.double import Double
from purereg.algebra.precision import Number, Precision, double_of, rescaled
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.columns import Columns
from purereg.design.design import Design
from purereg.design.moments import Moments
from purereg.design.rows import Rows, scaled
from purereg.design.sides import Side

Combination = dict[int, Number]  # a multiple for each of some coefficients, by position


class ModelMatrix(NamedTuple):
    columns: Columns
    basis: Basis
    outputs: int = 1

    @property
    def design(self) -> Design:
        return self.columns.design

    @property
    def size(self) -> int:
        """The number of positions."""
        return self.outputs * self.columns.size

    def positions(self, slots: Iterable[int]) -> list[int]:
        """Those of these slots, for every output."""
        slots, size = list(slots), self.columns.size
        return [output * size + slot for output in range(self.outputs) for slot in slots]

    def by_output(self, values: Sequence[Number]) -> list[list[Number]]:
        size = self.columns.size
        return [list(values[start : start + size]) for start in range(0, len(values), size)]

    def spread_out(self, by_output: list[list[Number]]) -> list[list[Number]]:
        """For each output, a column with its values at its own positions and zeros elsewhere."""
        zeros = [by_output[0][0] * 0] * self.columns.size
        return [
            zeros * output + values + zeros * (self.outputs - output - 1)
            for output, values in enumerate(by_output)
        ]

    def spread_of(self, slot: int) -> float:
        """About how large a column's entries are where they are not 0, by its variables' ranges."""
        powers = self.design.effects[self.columns.by_slot[slot].effect].powers if slot else ()
        return math.prod((self.basis.spreads[v] ** power for v, power in powers), start=1.0)

    def dense_means(self, moments: Moments) -> dict[int, tuple[float, float]]:
        """The weighted mean and mean square of each dense column, by slot."""
        dense, slots, weight = moments.dense, self.columns.dense_slots, moments.weight
        sums, squares = dense.column(0), dense.diagonal()
        places = range(len(slots)) if moments.cells else slots  # exact moments are all dense
        return {
            slot: (float(sums[place]) / weight, float(squares[place]) / weight)
            for slot, place in zip(slots, places)
        }

    def factors(self, coefficients: Sequence[Number], precise: bool) -> Double:
        """The coefficients as the matrix B of Z B."""
        return double_of(self.by_output(coefficients), precise)

    def rows(self, batch: Batch, precise: bool = False) -> Rows:
        return Rows.of(batch, self.design, self.basis, precise)

    def rows_in(self, precision: Precision, batch: Batch) -> tuple[Batch, Rows]:
        """Exact sums are the core's own, and it takes them of dense columns only."""
        if precision is not Precision.EXACT:
            return batch, self.rows(batch, precision.extended)
        batch = batch.on(PYTHON)
        return batch, self.rows(batch, True).densified(self.columns)

    def linear_predictor(self, batch: Batch, rows: Rows, factors: Double) -> Double:
        """η = Z B + absorbed effects + offset, in the basis."""
        eta = rows.times(self.columns, factors)
        if self.columns.absorbed is not None:
            eta = eta.plus(self.columns.absorbed.at(batch).column(0))
        offset: Matrix | None = batch.sides.get(Side.OFFSET)
        if offset is None:
            return eta
        return eta.plus(Double(scaled(offset, self.basis.exponents[-1]), None, eta.precise))

    def mixtures(self, precision: Precision) -> dict[int, Combination]:
        """Those of the formula's coefficients that are sums of several in the basis."""
        found: dict[int, Combination] = {}
        with many_digits():
            for source, target, multiple in self.basis.expansion(self.columns, precision.number):
                for start in self.positions([0]):
                    own = start + target
                    mixture = found.setdefault(own, {own: precision.number(1)})
                    mixture[start + source] = mixture.get(start + source, 0) + multiple
        return found

    def formula_coefficients(self, values: Sequence[Number], precision: Precision) -> list[Number]:
        """For the formula's own columns, still scaled by powers of two."""
        converted, starts = list(values), self.positions([0])
        with many_digits():
            for source, target, multiple in self.basis.expansion(self.columns, precision.number):
                for start in starts:
                    converted[start + target] += values[start + source] * multiple
            converted[0] += precision.number(self.basis.shift[-1])
        return converted

    def exponent_of(self, position: int) -> int:
        """The power of two that takes a formula's coefficient to the data's own units."""
        slot = position % self.columns.size
        return self.basis.exponents[-1] - self.basis.exponent_of(self.columns, slot)

    def in_data_units(self, position: int, value: Number) -> float | None:
        """A coefficient or its standard error. None if no float can hold it."""
        return rescaled(value, self.exponent_of(position))

    def all_in_data_units(self, values: Sequence[Number]) -> list[float | None]:
        """The same for every position."""
        if any(self.basis.exponents):
            return [self.in_data_units(position, value) for position, value in enumerate(values)]
        return [rescaled(value, 0) for value in values]
