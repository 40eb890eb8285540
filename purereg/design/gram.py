"""A summary laid out as the cross-product matrix of the model's own columns."""

from __future__ import annotations

from typing import Any, NamedTuple

from purereg import limits
from purereg.algebra import Matrix
from purereg.design.layout import Layout
from purereg.design.summary import Summary
from purereg.design.tally import too_many_coefficients

# From this many levels on, solving a category apart beats solving it with the rest.
_FEWEST_ABSORBED = 40


class Gram(NamedTuple):
    """The indicators of one large category never overlap, so their block is only a diagonal."""

    matrix: Matrix  # for `slots`, and last the response
    slots: list[int]
    absorbed: list[int]
    diagonal: list[Any]  # for `absorbed`
    border: list[list[Any]]  # for each of `absorbed`, its products with the columns of `matrix`
    empty: list[int]  # slots of cells without rows

    @classmethod
    def of(cls, summary: Summary, layout: Layout, absorb: bool = True) -> Gram:
        if not summary.cells:
            return cls(summary.dense, list(range(layout.size)), [], [], [], [])
        located = {cell: layout.slot_of(*cell) for cell in summary.cells}
        found = set(located.values()).union(layout.dense_slots)
        absorbed = [slot for slot in _largest_category(layout) if slot in found] if absorb else []
        slots = sorted(set(range(layout.size)).difference(absorbed))
        if len(slots) - 1 > limits.DENSE_COEFFICIENTS:
            raise too_many_coefficients(len(slots), limits.DENSE_COEFFICIENTS)
        at = {slot: position for position, slot in enumerate([*slots, layout.size])}
        zero = summary.dense[0, 0] * 0
        rows = {slot: [zero] * len(at) for slot in (*at, *absorbed)}
        diagonal = dict.fromkeys(absorbed, zero)

        def add(a: int, b: int, value: Any) -> None:
            if b in at:
                rows[a][at[b]] += value
            if a in at and a != b:
                rows[b][at[a]] += value
            if a == b and a not in at:
                diagonal[a] += value

        dense = [*layout.dense_slots, layout.size]
        for a, products in zip(dense, summary.dense.columns()):
            for b, value in zip(dense, products):
                rows[a][at[b]] = value
        for cell, sums in summary.cells.items():
            if slot := located[cell]:
                for other, value in zip([*dense, slot], sums):
                    add(slot, other, value)
        for (first, second), (value,) in summary.pairs.items():
            if (one := located[first]) and (two := located[second]):
                add(one, two, value)
        backend = summary.dense.backend
        matrix = Matrix.from_columns([rows[slot] for slot in at]).on(backend)
        border, empty = [rows[slot] for slot in absorbed], [s for s in slots if s not in found]
        return cls(matrix, slots, absorbed, list(diagonal.values()), border, empty)


def _largest_category(layout: Layout) -> list[int]:
    design = layout.design
    counts = design.column_counts(list(map(len, layout.levels)))
    pure = [effect for effect in design.blocked if not design.effects[effect].powers]
    largest = max(pure, key=counts.__getitem__, default=None)
    if largest is None or counts[largest] < _FEWEST_ABSORBED:
        return []
    return [slot for slot, column in enumerate(layout.columns) if column.effect == largest]
