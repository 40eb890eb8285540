"""A batch's rows of the model matrix Z. Categories stay codes: no indicator column is built."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import joined, sums_by_code
from purereg.algebra.optional import kernel
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.cells import Labels, cells_of
from purereg.design.columns import Columns
from purereg.design.design import Design


class Indicators(NamedTuple):
    """An effect with factors: each row has `values`, or 1, in the one column of its cell."""

    effect: int
    codes: Matrix
    cells: Sequence[Labels]
    values: Double | None


class Rows(NamedTuple):
    """The dense columns are [1, panels + lows − shift]. If `precise`, products keep two floats."""

    backend: Backend
    panels: list[Matrix]
    lows: list[Matrix | None]
    shift: list[float]
    indicators: list[Indicators]
    precise: bool

    @classmethod
    def of(cls, batch: Batch, design: Design, basis: Basis, precise: bool = False) -> Rows:
        backend, shift = batch.backend, basis.shift[:-1]
        if design.plain and not design.categorical and not any(basis.exponents):
            return cls(backend, batch.numbers, [None] * len(batch.numbers), shift, [], precise)
        products = _Products(batch, design, basis, precise)
        indicators = []
        for position in design.categorical:
            effect = design.effects[position]
            codes, cells = cells_of([batch.factors[factor] for factor in effect.factors])
            values = products.of(position) if effect.powers else None
            indicators.append(Indicators(position, codes, cells, values))
        no_columns = Double(batch.numbers[0][:, :0], None, precise)
        dense = list(map(products.of, design.dense)) or [no_columns]
        panels, lows = [column.high for column in dense], [column.low for column in dense]
        return cls(backend, panels, lows, shift, indicators, precise)

    def beside(self, column: Double, shift: float) -> Rows:
        """With one more dense column, such as the response."""
        panels, lows = [*self.panels, column.high], [*self.lows, column.low]
        return Rows(self.backend, panels, lows, [*self.shift, shift], self.indicators, self.precise)

    def shifted(self) -> list[Double]:
        """The dense columns after the constant, computed."""
        doubles, first = [], 0
        for panel, low in zip(self.panels, self.lows):
            if width := panel.shape[1]:
                shift = Matrix([self.shift[first : first + width]])
                doubles.append(Double(panel, low, self.precise).minus(shift))
            first += width
        return doubles

    def shifted_together(self) -> Double:
        """The same as one matrix."""
        parts = [Double(panel, low, self.precise) for panel, low in zip(self.panels, self.lows)]
        whole = joined(self.backend.stack, parts)
        return whole.minus(Matrix([self.shift])) if self.shift else whole

    def times(self, columns: Columns, factors: Double) -> Double:
        """Z B, for a matrix B with a row for each slot."""
        factors = Double(factors.high, factors.low if self.precise else None, self.precise)
        total = self._dense_times(columns, factors)
        if not self.indicators:
            return total
        zeros = Matrix.zeros(1, factors.high.shape[1], self.backend)
        padded = factors.map(lambda part: Matrix.vstack([part, zeros]))  # for the baselines
        for effect, codes, cells, values in self.indicators:
            slots = [slot or columns.size for slot in columns.slots_of(effect, cells)]
            share = padded.rows(slots).taken(self.backend, codes)
            total = total.plus(share if values is None else values.times(share))
        return total

    def _dense_times(self, columns: Columns, factors: Double) -> Double:
        if not self.precise:
            dense = factors.high[columns.dense_slots, :] if self.indicators else factors.high
            return Double(self.backend.linear(self.panels, self.shift, dense), None, False)
        total = factors.rows([0]).taken(self.backend, Matrix.zeros(len(self.panels[0])))
        dense_columns = (part.column(j) for part in self.shifted() for j in range(part.width))
        slots = columns.dense_slots if self.indicators else range(columns.size)
        for slot, column in zip(slots[1:], dense_columns):
            total = total.plus(column.times(factors.rows([slot])))
        return total

    def transposed_times(
        self, columns: Columns, values: Matrix, dense: Matrix | None = None
    ) -> list[list[Number]]:
        """Zᵀ v for each column v of the values, by slot: floats, or if `precise`, decimals.

        In floats, the product with the `dense` columns may have been taken already.
        """
        whole = Double(values.with_backend(self.backend), None, self.precise)
        if self.precise:
            shifted, one_group = self.shifted(), Matrix.zeros(len(values), 1, self.backend)
            products = ([v, *map(v.times, shifted)] for v in map(whole.column, range(whole.width)))
            dense_sums = [self.sums_by_code(p, one_group, 1).tolist()[0] for p in products]
        else:
            if dense is None:
                dense = kernel(self.backend, "transposed_linear")(self.panels, self.shift, values)
            dense_sums = dense.columns()
        if not self.indicators:
            return dense_sums
        results = [[sums[0] * 0] * columns.size for sums in dense_sums]
        for result, sums in zip(results, dense_sums):
            for slot, total in zip(columns.dense_slots, sums):
                result[slot] = total
        for effect, codes, cells, factor in self.indicators:
            by_cell = self.sums_by_code(
                [whole.times(factor) if factor else whole], codes, len(cells)
            )
            slots = columns.slots_of(effect, cells)
            for result, sums in zip(results, by_cell.columns()):
                for found, total in zip(slots, sums):
                    if found:
                        result[found] += total
        return results

    def sums_by_code(self, parts: list[Double], codes: Matrix, count: int) -> AnyMatrix:
        """A row for each code, with the sum of each column of the parts."""
        precision = Precision.PRECISE if self.precise else Precision.FAST
        return precision.of_double(sums_by_code(parts, codes, count))

    def indicator_column(self, columns: Columns, slot: int) -> Double:
        wanted = columns.by_slot[slot].effect
        effect, codes, cells, values = next(i for i in self.indicators if i.effect == wanted)
        flags = Matrix([found == slot for found in columns.slots_of(effect, cells)])
        indicator = Double(self.backend.take(flags, codes), None, self.precise)
        return indicator if values is None else indicator.times(values)

    def densified(self, columns: Columns) -> Rows:
        """The same columns in the order of their slots, with the indicators written out."""
        if not self.indicators or columns.size == 1:
            return self._replace(indicators=[])
        dense = dict(zip(columns.dense_slots[1:], zip(self.panels, self.lows, self.shift)))
        written = [
            dense.get(slot) or (*self.indicator_column(columns, slot)[:2], 0.0)
            for slot in range(1, columns.size)
        ]
        panels, lows, shift = zip(*written)
        return Rows(self.backend, list(panels), list(lows), list(shift), [], self.precise)


def scaled(values: Matrix, exponent: int) -> Matrix:
    """values / 2^exponent, which adds no rounding."""
    return values * math.ldexp(1.0, -exponent) if exponent else values


class _Products:
    """The products of powers that the effects are, with each power taken once."""

    def __init__(self, batch: Batch, design: Design, basis: Basis, precise: bool) -> None:
        self._batch, self._design, self._basis, self._precise = batch, design, basis, precise
        self._powers: dict[tuple[int, int, bool], Double] = {}

    def of(self, effect: int) -> Double:
        centred = self._basis.centred[effect]
        powers = [self._power(v, p, centred) for v, p in self._design.effects[effect].powers]
        return reduce(Double.times, powers)

    def _power(self, variable: int, power: int, centred: bool) -> Double:
        key, basis = (variable, power, centred), self._basis
        if key not in self._powers:
            if power > 1:
                lower = self._power(variable, power - 1, centred)
                self._powers[key] = lower.times(self._power(variable, 1, centred))
            else:
                values = scaled(self._batch.variable(variable), basis.exponents[variable])
                plain = Double(values, None, self._precise)
                self._powers[key] = plain.minus(basis.centres[variable]) if centred else plain
        return self._powers[key]
