"""Variance inflation factors, generalized to terms of several columns as Fox and Monette did.

A term's factor is det(V) · det(S), for its block V of (ZᵀWZ)⁻¹ and the centred cross-products S of
its own columns. The inverse of S is what V would be if the other terms were uncorrelated with it.
"""

import math
from collections.abc import Collection, Iterable
from decimal import Decimal

from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.design.gram import Gram
from purereg.formula.written import written_terms
from purereg.limits import LARGEST_EXPONENT
from purereg.solvers.inverse import ReducedSystem
from purereg.solvers.settle import Settled

ByPosition = list[float | None]


def inflation_factors(settled: Settled) -> dict[str, ByPosition]:
    """Each of a term's columns carries its factor, their number, and the root that compares."""
    matrix = settled.matrix
    names = ("vif", "vif_df", "vif_adjusted")
    found: dict[str, ByPosition] = {name: [None] * matrix.size for name in names}
    with many_digits():
        squares = _centred_squares(settled)
        for slots in _slots_by_term(settled):
            if len(slots) == 1:
                factor = float(squares[slots[0]] * settled.inverse.variances[slots[0]])
                values = (factor, 1, math.sqrt(factor))
            else:
                log = _log_variance(settled, slots) + _log_spread(settled, slots)
                values = (_exp(log), len(slots), _exp(log / (2 * len(slots))))
            for position in matrix.positions(slots):
                for name, value in zip(names, values):
                    found[name][position] = value if math.isfinite(value) else None
    return found


def _slots_by_term(settled: Settled) -> Iterable[list[int]]:
    columns = settled.matrix.columns
    for written in written_terms(columns.design.terms):
        slots = (slot for term in written.positions for slot in columns.slots_of_term(term))
        if kept := sorted(slot for slot in slots if slot not in settled.dependencies):
            yield kept


def _centred_squares(settled: Settled) -> list[Number]:
    """Without an intercept, a column is compared with zero."""
    squares, sums = settled.gram.squares(), settled.gram.products_with(0)
    if not settled.matrix.design.intercept:
        return squares
    return [square - total * total / squares[0] for square, total in zip(squares, sums)]


def _log_variance(settled: Settled, slots: list[int]) -> float:
    """log det V. A large category's is found from the other terms, which are fewer."""
    gram, inverse, columns = settled.gram, settled.inverse, settled.matrix.columns
    if set(slots).isdisjoint(gram.apart):
        root = inverse.root[slots, :]
        return _log_determinant(root @ root.T, inverse.precision)
    kept = set(columns.active).difference(settled.dependencies)
    return _log_minor(gram, kept.difference(slots)) - _log_minor(gram, kept)


def _log_spread(settled: Settled, slots: list[int]) -> float:
    """log det S."""
    constant = [0] if settled.matrix.design.intercept else []
    return _log_minor(settled.gram, {*constant, *slots}) - _log_minor(settled.gram, constant)


def _log_minor(gram: Gram, slots: Collection[int]) -> float:
    """Of the determinant of these slots' cross-products."""
    squares = gram.squares()
    if set(slots).issubset(gram.apart):
        return math.fsum(_log(squares[slot]) for slot in slots)
    system = ReducedSystem(gram, set(range(gram.size)).difference(slots))
    levels = math.fsum(_log(squares[slot]) for slot in system.apart)
    return levels + _log_determinant(system.matrix, gram.precision)


def _log_determinant(square: AnyMatrix, precision: Precision) -> float:
    root = precision.factor(square)
    return math.nan if root is None else -2 * math.fsum(map(_log, root.diagonal()))


def _log(value: Number) -> float:
    return float(value.ln()) if isinstance(value, Decimal) else math.log(value)


def _exp(value: float) -> float:
    return math.inf if value > LARGEST_EXPONENT else math.exp(value)
