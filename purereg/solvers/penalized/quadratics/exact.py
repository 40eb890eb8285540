"""The optimum from a `Gram`, in whichever precision that has, and without writing out its levels.

A level whose sign is known is eliminated, and one that is known to be zero is left out. The others
join the dense columns, for which the lasso is solved.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from purereg.algebra import Backend
from purereg.algebra.active_set import sign
from purereg.algebra.costs import GramCost, Sparse, not_zero
from purereg.algebra.precision import AnyMatrix, Number
from purereg.design.gram import Gram
from purereg.solvers.inverse import ReducedSystem
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.lasso import Lasso, Optimum
from purereg.solvers.penalized.vectors import positions_of

# Levels that were guessed wrongly change their signs so many times. As that may go round in
# circles, they then join the dense columns.
_MOST_FLIPS = 5


class Weights(NamedTuple):
    """Of Σ l1 |β| + ½ Σ l2 β², for each position that is used."""

    l1: dict[int, Number]
    l2: dict[int, Number]

    @classmethod
    def of(cls, penalty: Penalty, alpha: float) -> Weights:
        used = positions_of(penalty.used)
        l1, l2 = (penalty.l1 * alpha).column(), (penalty.l2 * alpha).column()
        return cls({j: l1[j] for j in used}, {j: l2[j] for j in used})


class Guess(NamedTuple):
    beta: Sparse  # whose zeros and signs count
    entangled: Sequence[int] = ()  # levels that other columns may stand in for


def minimize_exactly(
    gram: Gram,
    gradient: Sequence[Number],
    origin: Sequence[Number],
    weights: Weights,
    guess: Guess,
    helper: Backend,
) -> Optimum:
    """The β with the least ½ ΔᵀG Δ − gᵀΔ + penalty, where Δ = β − origin."""
    number, (l1, l2) = gram.precision.number, weights
    origin = list(map(number, origin))
    pulls = [number(g) - l2.get(j, 0) * b for j, (g, b) in enumerate(zip(gradient, origin))]
    gram = _with_ridge(gram, l2)
    beta, doubtful = {j: number(b) for j, b in guess.beta.items()}, list(guess.entangled)
    for flips in count():
        gram = _with_dense_levels(gram, doubtful)
        levels = [j for j in gram.apart if j in l1]
        signs = {j: sign(beta.get(j, 0)) for j in levels if j in beta or not l1[j]}
        beta, inflation = _with_signs(gram, pulls, origin, weights, signs, beta, helper)
        if not any(map(l1.get, levels)):  # then none has a sign to get wrong
            break
        left = _pulls_at(gram, pulls, origin, beta, l1)
        crossed = [j for j, side in signs.items() if l1[j] and beta[j] * side <= 0]
        missing = [j for j in levels if j not in signs and abs(left[j]) > l1[j]]
        if inflation == math.inf or not (crossed or missing):
            break
        for j in crossed:
            del beta[j]
        squares = gram.squares()
        beta |= {j: (left[j] - sign(left[j]) * l1[j]) / squares[j] for j in missing}
        doubtful = [*crossed, *missing] if flips >= _MOST_FLIPS else []
    return Optimum(beta, inflation)


def _with_signs(
    gram: Gram,
    pulls: list[Number],
    origin: list[Number],
    weights: Weights,
    signs: dict[int, int],
    guess: Sparse,
    helper: Backend,
) -> Optimum:
    """The optimum if just these levels were not zero, and had these signs."""
    l1, squares = weights.l1, gram.squares()
    start = {j: origin[j] for j in (*gram.slots, *signs) if j in l1}
    system = ReducedSystem(gram, set(range(gram.size)).difference(start))
    pulls, slots = _pulls_at(gram, pulls, origin, start, l1), system.slots
    excess = [pulls[j] - signs[j] * l1[j] for j in system.apart]
    beta = {j: start[j] + pull / squares[j] for j, pull in zip(system.apart, excess)}
    if not slots:
        return Optimum(beta, 1.0)

    def at_slots(values: Sparse) -> dict[int, Number]:
        return not_zero([values.get(j, 0) for j in slots])

    target = gram.like([[pulls[j] for j in slots]])
    if signs:
        target = target - (gram.like([excess]).T @ system.means).T
    cost, is_strict = GramCost(system.matrix, target, gram.precision), any(weights.l2.values())
    own_l1, own_squares = [l1[j] for j in slots], [squares[j] for j in slots]
    lasso = Lasso(cost, own_l1, at_slots(start), is_strict, helper, own_squares)
    found, inflation = lasso.optimum(at_slots(guess))
    if signs:
        move = gram.like([[found.get(i, 0) - start[j] for i, j in enumerate(slots)]])
        beta = {j: beta[j] - taken for j, taken in zip(beta, (system.means @ move).column())}
    return Optimum(beta | {slots[i]: value for i, value in found.items()}, inflation)


def _pulls_at(
    gram: Gram, pulls: list[Number], origin: list[Number], beta: Sparse, used: Collection[int]
) -> list[Number]:
    """From those at the origin. Only levels are asked for theirs after a solve."""
    if not gram.apart:
        return pulls
    move = [beta.get(j, 0) - b if j in used else b * 0 for j, b in enumerate(origin)]
    return [pull - taken for pull, taken in zip(pulls, gram.times(move))]


def _with_ridge(gram: Gram, l2: Sparse) -> Gram:
    """And without any response."""
    size = len(gram.slots)
    columns = [column[:size] for column in gram.matrix.columns()[:size]]
    for place, slot in enumerate(gram.slots):
        columns[place][place] += l2.get(slot, 0)
    diagonal = [square + l2.get(slot, 0) for slot, square in zip(gram.apart, gram.diagonal)]
    border = gram.border[:, :size] if gram.apart else None
    return gram._replace(matrix=gram.like(columns), diagonal=diagonal, border=border)


def _with_dense_levels(gram: Gram, levels: Sequence[int]) -> Gram:
    """The same products, with those of these levels written out."""
    if not levels:
        return gram
    zero, moving = gram.precision.number(0), set(levels)
    rows, squares = dict(zip(gram.apart, gram.border.tolist())), gram.squares()
    dense = {j: dict(zip(gram.slots, c)) for j, c in zip(gram.slots, gram.matrix.columns())}
    by_slot = dense | {j: dict(zip(gram.slots, row)) | {j: squares[j]} for j, row in rows.items()}
    slots, apart = sorted([*gram.slots, *moving]), [j for j in gram.apart if j not in moving]

    def product(i: int, j: int) -> Number:
        return by_slot[i].get(j, by_slot[j].get(i, zero))

    def block(others: list[int]) -> AnyMatrix:
        return gram.like([[product(i, j) for i in others] for j in slots])

    diagonal, border = [squares[j] for j in apart], block(apart) if apart else None
    return Gram(block(slots), slots, gram.precision, apart, diagonal, border)
