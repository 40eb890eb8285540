"""The basis in which sums are taken: variables scaled and centred without adding any rounding.

A term's powers are taken of centred variables where the model holds all its lower-order terms, so
that it spans the same columns. `Basis.expansion` leads back to the formula's own columns.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from purereg.design.batch import Batch
from purereg.design.columns import Column, Columns
from purereg.design.design import Design, Effect, Powers

# A term within 2^±150 leaves room for its square, and for the low parts of that.
_SAFE_EXPONENT = 150
# A centre is rounded to this many bits below the spread, which keeps sums of whole numbers exact.
_CENTRE_BITS = 10
# Scaling by more would leave the range of floats.
MOST_EXPONENT = 1000


class Extent(NamedTuple):
    """The range and mean of each variable and, last, of the response."""

    least: list[float]
    most: list[float]
    means: list[float]
    weight: float

    @classmethod
    def of(cls, with_response: bool, batch: Batch) -> Extent:
        """Without the response, its place holds zeros, so that it is not scaled or shifted."""
        backend, weights = batch.backend, batch.weights
        response = [batch.response] if with_response else []
        values = backend.stack([*batch.numbers, *response])
        least, most, means = backend.column_stats(values).tolist()
        weight = batch.size if weights is None else weights.sum()
        if weights is not None:
            means = ((weights / weight).T @ values)[0]
        absent = [] if with_response else [0.0]
        return cls(least + absent, most + absent, means + absent, weight)

    def is_finite(self) -> bool:
        return math.isfinite(sum(self.means) + self.weight)

    def __add__(self, other: Any) -> Extent:
        share = other.weight / (self.weight + other.weight)
        return Extent(
            list(map(min, self.least, other.least)),
            list(map(max, self.most, other.most)),
            [a + (b - a) * share for a, b in zip(self.means, other.means)],
            self.weight + other.weight,
        )


class Basis(NamedTuple):
    exponents: list[int]  # each variable, and last the response, is divided by 2^exponent
    centres: list[float]  # of the same, after that division
    spreads: list[float]  # likewise: a quarter of the range
    centred: list[bool]  # for each effect, whether its powers are of centred variables
    shift: list[float]  # subtracted from each dense column, and last from the response

    @classmethod
    def choose(
        cls, design: Design, extent: Extent | None, raw: Collection[int] = (), rounded: bool = True
    ) -> Basis:
        """`raw` effects stay uncentred. Without an extent, nothing is scaled or shifted."""
        centred = [closed and i not in raw for i, closed in enumerate(_closed(design))]
        count = len(design.variables) + 1
        exponents, centres, spreads = [0] * count, [0.0] * count, [1.0] * count
        for j, (least, most, mean) in enumerate(zip(*extent[:3]) if extent else ()):
            size, spread = max(-least, most), most / 4 - least / 4
            exponents[j] = _exponent(design, centred, j, size, spread or size)
            centre = mean if least <= mean <= most else least
            if spread and rounded:
                last_place = max(math.frexp(spread)[1] - _CENTRE_BITS, -1074)
                centre -= math.remainder(centre, math.ldexp(1.0, last_place))
            centres[j] = math.ldexp(centre, -exponents[j])
            spreads[j] = math.ldexp(spread or size, -exponents[j]) or 1.0
        shift = [0.0] * (len(design.dense) + 1)
        if design.intercept:
            powers = [None if centred[i] else design.effects[i].powers for i in design.dense]
            shift = centres if design.plain else [_at(p, centres) for p in powers] + centres[-1:]
        return cls(exponents, centres, spreads, centred, shift)

    def exponent_of(self, columns: Columns, slot: int) -> int:
        """The power of two by which a column is divided."""
        powers = columns.design.effects[columns.by_slot[slot].effect].powers if slot else ()
        return sum([self.exponents[variable] * power for variable, power in powers])

    def shifts(self, columns: Columns) -> list[float]:
        """What is subtracted from each slot's column."""
        shifts = [0.0] * columns.size
        for slot, shift in zip(columns.dense_slots[1:], self.shift):
            shifts[slot] = shift
        return shifts

    def expansion(
        self, columns: Columns, number: Callable[[Any], Any]
    ) -> Iterator[tuple[int, int, Any]]:
        """(s, t, c) for each other formula column t that column s of this basis holds c times."""
        for slot, shift in zip(columns.dense_slots[1:], self.shift):
            if shift:
                yield slot, 0, -number(shift)
        if not any(self.centred):
            return
        effects = columns.design.effects
        positions = {
            _key(effect, effect.powers): i for i, effect in reversed(list(enumerate(effects)))
        }
        for slot, (position, cell) in enumerate(columns.by_slot):
            if slot and self.centred[position]:
                effect = effects[position]
                for lowered, factor in _binomial_terms(effect.powers, self.centres, number):
                    lower = positions.get(_key(effect, lowered))
                    yield slot, 0 if lower is None else columns.slots[Column(lower, cell)], factor


def _exponent(
    design: Design, centred: list[bool], variable: int, size: float, spread: float
) -> int:
    """The power of two to divide a variable by: none, unless its powers could leave the floats."""
    of_size, of_spread = math.frexp(size)[1], math.frexp(spread)[1]
    if max(design.degree, 1) * max(of_size, -of_spread) <= _SAFE_EXPONENT:
        return 0
    has_raw_power = any(
        variable in dict(effect.powers) and effect.degree > 1 and not is_centred
        for effect, is_centred in zip(design.effects, centred)
    )
    return max(min(of_size if has_raw_power else of_spread, MOST_EXPONENT), -MOST_EXPONENT)


def _at(powers: Powers | None, centres: list[float]) -> float:
    return 0.0 if powers is None else math.prod(centres[v] for v, p in powers for _ in range(p))


def _key(effect: Effect, powers: Powers) -> tuple[Any, ...]:
    return powers, effect.factors, effect.contrasts


@lru_cache(maxsize=8)
def _closed(design: Design) -> list[bool]:
    """Which effects are products whose lower-order terms are all in the model."""
    closed = {((), (), ()): design.intercept}
    for effect in sorted(design.effects, key=lambda effect: effect.degree):
        closed[_key(effect, effect.powers)] = all(
            closed.get(_key(effect, _lowered(effect.powers, variable)), False)
            for variable, _ in effect.powers
        )
    return [
        closed[_key(effect, effect.powers)] and effect.degree > (not effect.factors)
        for effect in design.effects
    ]


def _lowered(powers: Powers, variable: int) -> Powers:
    return tuple((v, p - (v == variable)) for v, p in powers if p > (v == variable))


def _binomial_terms(
    powers: Powers, centres: list[float], number: Callable[[Any], Any]
) -> Iterator[tuple[Powers, Any]]:
    """The lower-order terms of Π (x − centre)^p."""
    for kept in product(*(range(power + 1) for _, power in powers)):
        factor = number(1)
        for (variable, power), k in zip(powers, kept):
            factor *= math.comb(power, k) * math.prod([-number(centres[variable])] * (power - k))
        lowered = tuple((variable, k) for (variable, _), k in zip(powers, kept) if k)
        if factor and lowered != powers:
            yield lowered, factor
