"""A batch's rows of the design matrix. Categories stay codes: no indicator block is built."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.double import Double
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.layout import Layout

# Up to this ratio of centre to spread, a shift may come off after a product and not before.
_MILD_OFFSET = 30


class Block(NamedTuple):
    """An effect with factors: each row has `values`, or 1, in the one column of its cell."""

    effect: int
    codes: Matrix
    cells: Sequence[tuple[str, ...]]
    values: Double | None


class Rows(NamedTuple):
    """The dense columns are [1, panels + lows − shift]."""

    backend: Backend
    panels: list[Matrix]
    lows: list[Matrix | None]
    shift: list[float]
    blocks: list[Block]
    precise: bool

    @classmethod
    def of(cls, batch: Batch, design: Design, basis: Basis, precise: bool = False) -> Rows:
        shift = basis.shift[:-1]
        if design.plain and not design.blocked and not any(basis.exponents):
            return cls(
                batch.backend, batch.numbers, [None] * len(batch.numbers), shift, [], precise
            )
        products = _Products(batch, design, basis, precise)
        dense = list(map(products.of, design.dense))
        blocks = []
        for position in design.blocked:
            factors = [batch.factors[factor] for factor in design.effects[position].factors]
            codes = factors[0].codes
            cells: list[tuple[str, ...]] = [(label,) for label in factors[0].labels]
            for factor in factors[1:]:
                codes, pairs = joint_codes(codes, len(cells), factor.codes, len(factor.labels))
                cells = [(*cells[a], factor.labels[b]) for a, b in pairs]
            values = products.of(position) if design.effects[position].powers else None
            blocks.append(Block(position, codes, cells, values))
        panels = [column.high for column in dense] or [batch.numbers[0][:, :0]]
        return cls(batch.backend, panels, [c.low for c in dense] or [None], shift, blocks, precise)

    def beside(self, column: Matrix, shift: float) -> Rows:
        panels, lows = [*self.panels, column], [*self.lows, None]
        return Rows(self.backend, panels, lows, [*self.shift, shift], self.blocks, self.precise)

    def shifted(self) -> list[Double]:
        """The dense columns after the constant, computed."""
        doubles, first = [], 0
        for panel, low in zip(self.panels, self.lows):
            if width := panel.shape[1]:
                shift = Matrix([self.shift[first : first + width]])
                doubles.append(Double(panel, low, self.precise).minus(shift))
            first += width
        return doubles

    def times(self, layout: Layout, factors: Double) -> Double:
        """The product with a matrix that has a row for each slot."""
        backend, precise = self.backend, self.precise

        def picked(slots: list[int], codes: Matrix | None = None) -> Double:
            halves = [None if m is None else m[slots, :] for m in factors[:2]]
            if codes is not None:
                halves = [None if m is None else backend.take(m, codes) for m in halves]
            return Double(halves[0], halves[1], precise)  # type: ignore[arg-type]

        if precise:
            total = picked([0], Matrix.zeros(len(self.panels[0])))
            slots = iter(layout.dense_slots[1:])
            for high, low, _ in self.shifted():
                for j in range(high.shape[1]):
                    column = Double(high[:, j], None if low is None else low[:, j], True)
                    total = total.plus(column.times(picked([next(slots)])))
        else:
            dense = factors.high[layout.dense_slots, :] if self.blocks else factors.high
            total = Double(backend.linear(self.panels, self.shift, dense), None, False)
        if self.blocks:  # a last row of zeros serves the baselines
            zeros = Matrix.zeros(factors.high.shape[1])
            halves = [None if m is None else backend.stack([m.T, zeros]).T for m in factors[:2]]
            factors = Double(halves[0], halves[1], precise)  # type: ignore[arg-type]
        for block in self.blocks:
            found = (layout.slot_of(block.effect, cell) for cell in block.cells)
            share = picked([slot or layout.size for slot in found], block.codes)
            total = total.plus(share if block.values is None else block.values.times(share))
        return total

    def transposed_times(self, layout: Layout, basis: Basis, column: Matrix) -> Matrix:
        """Zᵀ column, with a row for each slot."""
        result, row = [0.0] * layout.size, column.T
        sums = [column.sum()]
        if all(abs(c) <= _MILD_OFFSET * s for c, s in zip(basis.centres[:-1], basis.spreads)):
            products = [x for panel in self.panels for x in (row @ panel)[0]]
            sums += [product - shift * sums[0] for product, shift in zip(products, self.shift)]
        else:
            sums += [x for z in self.shifted() for x in (row @ z.high)[0]]
        for slot, total in zip(layout.dense_slots, sums):
            result[slot] = total
        for block in self.blocks:
            values = column if block.values is None else column * block.values.high
            totals = self.backend.group_sums([values], block.codes, len(block.cells), False)[0]
            for cell, total in zip(block.cells, totals.column(1)):
                if found := layout.slot_of(block.effect, cell):
                    result[found] += total
        return Matrix.from_columns([result])

    def block_column(self, layout: Layout, slot: int) -> Double:
        block = next(block for block in self.blocks if block.effect == layout.columns[slot].effect)
        flags = Matrix([layout.slot_of(block.effect, cell) == slot for cell in block.cells])
        indicator = Double(self.backend.take(flags, block.codes), None, self.precise)
        return indicator if block.values is None else indicator.times(block.values)

    def densified(self, layout: Layout) -> Rows:
        """The same columns in the order of their slots, with indicators written out."""
        if not self.blocks or layout.size == 1:
            return self._replace(blocks=[])
        dense = dict(zip(layout.dense_slots[1:], zip(self.panels, self.lows, self.shift)))
        columns = [
            dense.get(slot) or (*self.block_column(layout, slot)[:2], 0.0)
            for slot in range(1, layout.size)
        ]
        panels, lows, shift = zip(*columns)
        return Rows(self.backend, list(panels), list(lows), list(shift), [], self.precise)


def scaled(values: Matrix, exponent: int) -> Matrix:
    return values * math.ldexp(1.0, -exponent) if exponent else values


def joint_codes(
    a: Matrix, a_count: int, b: Matrix, b_count: int
) -> tuple[Matrix, list[tuple[int, int]]]:
    """One code for each row's pair of codes, and the pair behind each."""
    codes, present = a * b_count + b, range(a_count * b_count)
    if len(present) > min(len(a), 64):
        values, codes = codes.backend.unique(codes)
        return codes, [divmod(int(value), b_count) for value in values.column()]
    return codes, [divmod(code, b_count) for code in present]


class _Products:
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
