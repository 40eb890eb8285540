"""Which columns depend on earlier ones, up to the rounding of their inputs. Works in decimals."""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal

from purereg.algebra import Backend
from purereg.algebra.pure.systems import Factorization
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.solvers.inverse import Inverse, ReducedSystem
from purereg.solvers.mixed_precision import Split

Relation = dict[int, Decimal]

_ROUNDING = 2.0**-52
# What the precise pass cannot tell from nothing, relative to a column's centred length.
_RESOLUTION = 3e-15
# Below this share of a relation, a column is there by rounding alone.
_NEGLIGIBLE = Decimal("1e-9")


def invert_with_rank(
    gram: Gram,
    matrix: ModelMatrix,
    dropped: Collection[int],
    backend: Backend | None,
    noise_by_slot: Sequence[float] = (),
) -> tuple[Inverse, dict[int, Relation]]:
    """The inverse without dependent columns, and for each of those what it depends on.

    With a backend, a wide problem takes a shortcut, and its inverse has only a float's digits.
    Unless it is given, the columns' noise follows from their lengths.
    """
    system = ReducedSystem(gram, dropped)
    lengths = dict(enumerate(square.sqrt() for square in gram.squares()))
    noise_by_slot = noise_by_slot or column_noise(matrix, list(map(float, lengths.values())))
    noise = [Decimal(noise_by_slot[slot]) for slot in system.slots]
    split = Split.of(system.matrix, backend)
    factorization, kept, relations = Factorization(), list[int](), []
    for j, products in enumerate(split.remainder):
        candidate = factorization.project([products[i] for i in (*kept, j)])
        left = {i: -b for i, b in zip(kept, candidate.coefficients)} | {j: Decimal(1)}
        multiples = split.combination(left)
        rounding = sum(abs(multiple) * noise[i] for i, multiple in multiples.items())
        if candidate.pivot > rounding * rounding:
            factorization.accept(candidate)
            kept.append(j)
            continue
        relation = {system.slots[i]: multiple for i, multiple in multiples.items()}
        for slot, means in zip(system.apart, system.means.tolist() if system.apart else ()):
            relation[slot] = -sum((means[i] * m for i, m in multiples.items()), Decimal(0))
        own = {system.slots[split.doubtful[j]]: Decimal(1)}
        relations.append(_cleaned(relation, lengths, 10 * abs(candidate.pivot).sqrt()) | own)
    dependencies = _by_last_slot(relations, lengths)
    dropped = {*dropped, *dependencies}
    reduced = ReducedSystem(gram, dropped) if dependencies else system
    factored = sorted([*split.sound, *(split.doubtful[i] for i in kept)])
    if reduced.slots != [system.slots[i] for i in factored]:  # others have been dropped instead
        inverse, more = invert_with_rank(gram, matrix, dropped, backend, noise_by_slot)
        return inverse, dependencies | more
    return reduced.inverse(split.whole_root(kept, factorization.inverse_root())), dependencies


def column_noise(matrix: ModelMatrix, lengths: Sequence[float]) -> list[float]:
    """By slot, for columns of these lengths."""
    sizes = enumerate(zip(lengths, matrix.basis.shifts(matrix.columns)))
    return [_noise(matrix, j, length, abs(shift) * lengths[0]) for j, (length, shift) in sizes]


def _noise(matrix: ModelMatrix, slot: int, length: float, shift_length: float) -> float:
    """How far rounding its inputs could move a column. Indicators are exact."""
    roundings, basis = 0.0, matrix.basis
    if slot:
        position = matrix.columns.by_slot[slot].effect
        for variable, power in matrix.design.effects[position].powers:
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
    dependencies: dict[int, Relation] = {}
    for relation in relations:
        while (last := max(relation)) in dependencies:
            other = dependencies[last]
            ratio = relation[last] / other[last]
            slots = relation.keys() | other.keys()
            relation = {s: relation.get(s, 0) - ratio * other.get(s, 0) for s in slots - {last}}
            relation = _cleaned(relation, lengths, Decimal(0))
        dependencies[last] = relation
    return dependencies
