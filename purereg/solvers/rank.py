"""Which columns depend on earlier ones, up to the rounding of their inputs. Works in decimals."""

import math
from collections.abc import Collection
from decimal import Decimal

from purereg.algebra import Backend
from purereg.algebra.pure.systems import Factorization
from purereg.design.basis import Basis
from purereg.design.gram import Gram
from purereg.design.layout import Layout
from purereg.solvers.least_squares import Solution, System
from purereg.solvers.wide import Split

Relation = dict[int, Decimal]  # multiples of columns, by slot, that add up to zero

_ROUNDING = 2.0**-52
# What the precise pass cannot tell from nothing, relative to a column's centred length.
_RESOLUTION = 3e-15
# Below this share of a relation, a column is there by rounding alone.
_NEGLIGIBLE = Decimal("1e-9")


def solve_with_rank(
    gram: Gram, layout: Layout, basis: Basis, dropped: Collection[int], backend: Backend | None
) -> tuple[Solution, dict[int, Relation]]:
    """The solution without dependent columns, and for each of those what it depends on.

    With a backend, wide problems take a shortcut that keeps about 40 digits.
    """
    system = System(gram, dropped)
    squares = dict(zip([*system.slots, *system.absorbed], [*system.squares[:-1], *system.weights]))
    lengths = {slot: square.sqrt() for slot, square in squares.items()}
    constant = float(gram.matrix[0, 0].sqrt())
    shifts = basis.shifts(layout)
    noise = [
        Decimal(_noise(layout, basis, slot, float(lengths[slot]), abs(shifts[slot]) * constant))
        for slot in system.slots
    ]
    split = Split.of(system.matrix[:-1, :-1], backend)
    factorization, kept, relations = Factorization(), list[int](), []
    for j, products in enumerate(split.remainder):
        candidate = factorization.project([products[i] for i in (*kept, j)])
        left = {i: -b for i, b in zip(kept, candidate.coefficients)} | {j: Decimal(1)}
        multiples = split.combination(left)
        blur = sum(abs(multiple) * noise[i] for i, multiple in multiples.items())
        if candidate.pivot > blur * blur:
            factorization.accept(candidate)
            kept.append(j)
            continue
        relation = {system.slots[i]: multiple for i, multiple in multiples.items()}
        for slot, means in zip(system.absorbed, system.means if system.absorbed else ()):
            relation[slot] = -sum((means[i] * m for i, m in multiples.items()), Decimal(0))
        own = {system.slots[split.doubtful[j]]: Decimal(1)}
        relations.append(_cleaned(relation, lengths, 10 * abs(candidate.pivot).sqrt()) | own)
    aliased = _by_last_slot(relations, lengths)
    reduced = System(gram, {*dropped, *aliased}) if aliased else system
    solved = sorted([*split.sound, *(split.doubtful[i] for i in kept)])
    if reduced.slots != [
        system.slots[i] for i in solved
    ]:  # it was not solved in the formula's order
        solution, more = solve_with_rank(gram, layout, basis, {*dropped, *aliased}, backend)
        return solution, aliased | more
    root = split.whole_root(kept, factorization.inverse_root())
    return reduced.solution(root, refine=bool(split.sound)), aliased


def _noise(layout: Layout, basis: Basis, slot: int, length: float, shift_length: float) -> float:
    """How far rounding its inputs could move a column. Indicators are exact."""
    roundings = 0.0
    if slot:
        position = layout.columns[slot].effect
        for variable, power in layout.design.effects[position].powers:
            offset = abs(basis.centres[variable]) / basis.spreads[variable]
            roundings += power * (1 + offset if basis.centred[position] else 1)
    return _ROUNDING * roundings * math.hypot(length, shift_length) + _RESOLUTION * length


def _cleaned(relation: Relation, lengths: dict[int, Decimal], floor: Decimal) -> Relation:
    shares = {slot: abs(multiple) * lengths[slot] for slot, multiple in relation.items()}
    largest = max(shares.values())
    least = min(max(_NEGLIGIBLE * largest, floor), largest / 100)
    return {slot: multiple for slot, multiple in relation.items() if shares[slot] > least}


def _by_last_slot(relations: list[Relation], lengths: dict[int, Decimal]) -> dict[int, Relation]:
    """Combine the relations until each ends in a slot of its own: that is the one to drop."""
    aliased: dict[int, Relation] = {}
    for relation in relations:
        while (last := max(relation)) in aliased:
            other = aliased[last]
            ratio = relation[last] / other[last]
            slots = relation.keys() | other.keys()
            relation = {s: relation.get(s, 0) - ratio * other.get(s, 0) for s in slots - {last}}
            relation = _cleaned(relation, lengths, Decimal(0))
        aliased[last] = relation
    return aliased
