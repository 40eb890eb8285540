"""Moments laid out as the cross-product matrix, or Gram matrix, of the model's own columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purereg import limits
from purereg.algebra import PYTHON
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.algebra.pure.systems import dot
from purereg.design.columns import Columns
from purereg.design.crossing import Crossing
from purereg.design.moments import Moments
from purereg.design.tally import too_many_coefficients

# From this many levels on, solving a category apart beats solving it with the rest.
_FEWEST_APART = 40


class Gram(NamedTuple):
    """The indicators of one large category never overlap, so their block is only a diagonal."""

    matrix: AnyMatrix  # for `slots`, and last for the response if the moments have one
    slots: list[int]
    precision: Precision
    apart: Sequence[int] = ()  # the slots of that category
    diagonal: Sequence[Number] = ()  # for each of those, its square
    border: Sequence[list[Number]] = ()  # and its products with the columns of `matrix`
    empty: Sequence[int] = ()  # the slots of cells without rows

    @classmethod
    def of(cls, moments: Moments, columns: Columns, compact: bool = True) -> Gram:
        """Without `compact`, the matrix holds every slot."""
        precision = moments.precision
        if not moments.cells:
            return cls(moments.dense, list(range(columns.size)), precision)
        located = {cell: columns.slot_of(*cell) for cell in moments.cells}
        filled = set(located.values()).union(columns.dense_slots)
        apart = [slot for slot in _largest_category(columns) if slot in filled] if compact else []
        slots = sorted(set(range(columns.size)).difference(apart))
        if len(slots) - 1 > limits.DENSE_COEFFICIENTS:
            raise too_many_coefficients(len(slots), limits.DENSE_COEFFICIENTS)

        response = [columns.size] if len(moments.dense) > len(columns.dense_slots) else []
        at = {slot: position for position, slot in enumerate([*slots, *response])}
        zero = precision.number(0)
        rows = {slot: [zero] * len(at) for slot in (*at, *apart)}
        diagonal = dict.fromkeys(apart, zero)

        def add(a: int, b: int, value: Number) -> None:
            if b in at:
                rows[a][at[b]] += value
            if a in at and a != b:
                rows[b][at[a]] += value
            if a == b and a not in at:
                diagonal[a] += value

        dense = [*columns.dense_slots, *response]
        for a, products in zip(dense, moments.dense.columns()):
            for b, value in zip(dense, products):
                rows[a][at[b]] = value
        for cell, sums in moments.cells.items():
            if slot := located[cell]:
                for other, value in zip([*dense, slot], sums):
                    add(slot, other, value)
        for effects, crossing in moments.pairs.items():
            first, second = (
                [located.get((effect, cell)) for cell in cells]
                for effect, cells in zip(effects, crossing.cells)
            )
            _add_products(crossing, first, second, rows, at)

        backend = PYTHON if precision.extended else moments.dense.backend
        matrix = precision.matrix([rows[slot] for slot in at], backend)
        border = [rows[slot] for slot in apart]
        empty = [slot for slot in slots if slot not in filled]
        return cls(matrix, slots, precision, apart, list(diagonal.values()), border, empty)

    @classmethod
    def of_outputs(
        cls,
        parts: Sequence[Moments],
        patterns: Sequence[Sequence[Sequence[float]]],
        columns: Columns,
        compact: bool = True,
    ) -> Gram:
        """For several linear predictors: block (a, b) is the sum of pattern[a][b] · moments."""
        if len(parts) == 1:
            return cls.of(parts[0], columns, compact)
        precision, outputs = parts[0].precision, range(len(patterns[0]))
        grams = [cls.of(part, columns, compact=False).matrix for part in parts]

        def block(a: int, b: int) -> AnyMatrix:
            shares = [(gram, pattern[a][b]) for gram, pattern in zip(grams, patterns)]
            terms = [
                gram * precision.matrix([[precision.number(share)] * columns.size])
                for gram, share in shares
                if share
            ]
            return sum(terms[1:], terms[0])

        strips = [precision.beside([block(a, b) for b in outputs]).T for a in outputs]
        return cls(precision.beside(strips), list(range(len(outputs) * columns.size)), precision)

    @property
    def size(self) -> int:
        return len(self.slots) + len(self.apart)

    def like(self, columns: list[list[Number]]) -> AnyMatrix:
        """Another matrix of the same kind."""
        backend = PYTHON if self.precision.extended else self.matrix.backend
        return self.precision.matrix(columns, backend)

    def times(self, vector: list[Number]) -> list[Number]:
        """The product of the slots' own block with a value for each slot."""
        own, apart = ([vector[slot] for slot in slots] for slots in (self.slots, self.apart))
        products = [dot(row[: len(own)], own) for row in self.matrix.columns()]
        for row, value in zip(self.border, apart):
            products = [total + entry * value for total, entry in zip(products, row)]
        levels = zip(self.border, self.diagonal, apart)
        return self.by_slot(
            products, [dot(row[: len(own)], own) + square * v for row, square, v in levels]
        )

    def by_slot(self, own: Sequence[Number], apart: Sequence[Number]) -> list[Number]:
        """Values for `slots` and for `apart`, as one list."""
        if not self.apart:
            return list(own[: self.size])
        values = dict(zip(self.slots, own)) | dict(zip(self.apart, apart))
        return [values[slot] for slot in range(self.size)]

    def squares(self) -> list[Number]:
        return self.by_slot(self.matrix.diagonal(), self.diagonal)

    def products_with(self, position: int) -> list[Number]:
        """Of each slot's column with a column of `matrix`: 0 for the constant, −1 the response."""
        return self.by_slot(self.matrix.column(position), [row[position] for row in self.border])


def _add_products(
    crossing: Crossing,
    first: list[int | None],
    second: list[int | None],
    rows: dict[int, list[Number]],
    at: dict[int, int],
) -> None:
    """`first` and `second` are the slots of the two effects' cells. A baseline has none."""
    for i, j, value in crossing.entries():
        if (a := first[i]) and (b := second[j]):
            if b in at:
                rows[a][at[b]] += value
            if a in at:
                rows[b][at[a]] += value


def _largest_category(columns: Columns) -> list[int]:
    design = columns.design
    counts = design.column_counts(list(map(len, columns.levels)))
    pure = [effect for effect in design.categorical if not design.effects[effect].powers]
    largest = max(pure, key=counts.__getitem__, default=None)
    if largest is None or counts[largest] < _FEWEST_APART:
        return []
    return [slot for slot, column in enumerate(columns.by_slot) if column.effect == largest]
