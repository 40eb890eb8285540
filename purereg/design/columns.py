"""The numbered columns of a design, once the levels of its factors are known.

A column's number is its slot. Slot 0 is always the constant, whether or not the model has an
intercept. The formula's columns follow in R's order.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from purereg.design.cells import Labels
from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.formula.nodes import Node, as_typed

if TYPE_CHECKING:
    from purereg.design.absorbed import Absorbed

Cell = tuple[int, ...]  # a level of each of some factors


class Column(NamedTuple):
    effect: int
    cell: Cell


class SeparatedLevel(NamedTuple):
    """A level whose rows all have the same extreme outcome, so that it has no coefficient."""

    factor: int
    label: str
    limit: int  # that outcome, by its position in `Family.limits`


class Columns:
    absorbed: Absorbed | None = None  # the effects that stand in for the constant, once fitted

    def __init__(
        self,
        design: Design,
        levels: list[Levels],
        combinations: Mapping[tuple[int, ...], Collection[Any]] | None = None,
        separated: Sequence[SeparatedLevel] = (),
    ) -> None:
        self.design = design
        self.levels = levels = list(map(_with_baseline, design.factors, levels))
        # For each set of factors that interact, the cells that had rows.
        self.combinations = combinations or {}
        self.separated = separated
        self.by_slot = [Column(-1, ())]
        for position, effect in enumerate(design.effects):
            ranges = [
                range(1 if without_baseline else 0, len(levels[factor]))
                for factor, without_baseline in zip(effect.factors, effect.contrasts)
            ]
            # The first factor changes fastest.
            self.by_slot += [Column(position, cell[::-1]) for cell in product(*ranges[::-1])]
        if design.terms.learned:
            self.by_slot[1:] = sorted(self.by_slot[1:], key=self._place_in_r)
        self.size = len(self.by_slot)
        self.slots = {column: slot for slot, column in enumerate(self.by_slot)}
        self._spelled_slots: dict[int, dict[Labels, int | None]] = {}
        self.dense_slots = [0, *(self.slots[Column(effect, ())] for effect in design.dense)]
        self.active = range(0 if design.intercept else 1, self.size)

    def absorbing(self, absorbed: Absorbed) -> Columns:
        columns = copy(self)
        columns.absorbed, columns.active = absorbed, range(1, self.size)
        return columns

    def unused(self, dropped: Iterable[int]) -> set[int]:
        """These slots, and the constant's if there is no intercept."""
        return {*dropped} if 0 in self.active else {0, *dropped}

    def slots_of_term(self, term: int) -> list[int]:
        """Those of one of the formula's terms, such as all columns of a spline."""
        return self._slots_by_term.get(term, [])

    def cell_of(self, factors: Sequence[int], labels: Labels) -> tuple[int | None, ...]:
        return tuple(self.levels[factor].position(label) for factor, label in zip(factors, labels))

    def slot_of(self, effect: int, labels: Labels) -> int | None:
        """None for a baseline, which has no column."""
        cell = self.cell_of(self.design.effects[effect].factors, labels)
        slot: int | None = self.slots.get((effect, cell))  # type: ignore[call-overload]
        return slot

    def slots_of(self, effect: int, cells: Sequence[Labels]) -> list[int | None]:
        """Every pass asks for them again."""
        known = self._spelled_slots.setdefault(effect, {})
        if not all(map(known.__contains__, cells)):
            known.update({labels: self.slot_of(effect, labels) for labels in cells})
        return list(map(known.__getitem__, cells))

    def slots_of_effect(self, effect: int) -> list[int]:
        return [slot for slot, column in enumerate(self.by_slot) if column.effect == effect]

    def knows(self, factor: int, label: str) -> bool:
        if self.levels[factor].position(label) is not None:
            return True
        return self.separated_position(factor, label) is not None

    def separated_position(self, factor: int, label: str) -> int | None:
        """Where this level stands in `separated`, if it does."""
        if factor not in self._separated_by_factor:
            return None
        levels, positions = self._separated_by_factor[factor]
        found = levels.position(label)
        return None if found is None else positions.get(found)

    @cached_property
    def names(self) -> list[str]:
        names = self._names(Node.printed)
        is_clear = len(set(names)) == len(names)
        return names if is_clear else self._names(lambda part: part.spelled(as_typed))

    @property
    def separated_names(self) -> list[str]:
        factors = self.design.factors
        return [f"{factors[level.factor].printed()}[{level.label}]" for level in self.separated]

    @property
    def certain_names(self) -> list[str]:
        """All whose rows are predicted with certainty: those levels, and pairs of absorbed ones."""
        names, links = (self.absorbed.names, self.absorbed.links) if self.absorbed else ([], ())
        pairs = (f"{names[link.first]}:{names[link.second]}" for link in links)
        return [*self.separated_names, *dict.fromkeys(pairs)]

    @cached_property
    def _separated_by_factor(self) -> dict[int, tuple[Levels, dict[int, int]]]:
        """Labels match among all of a factor's levels, so the fitted ones are listed too."""
        found = {}
        for factor in {level.factor for level in self.separated}:
            own = {n.label: i for i, n in enumerate(self.separated) if n.factor == factor}
            found[factor] = (
                Levels([*own, *self.levels[factor].labels]),
                dict(enumerate(own.values())),
            )
        return found

    @cached_property
    def _slots_by_term(self) -> dict[int, list[int]]:
        slots: dict[int, list[int]] = {}
        for slot, column in enumerate(self.by_slot[1:], 1):
            slots.setdefault(self.design.effects[column.effect].term, []).append(slot)
        return slots

    def _place_in_r(self, column: Column) -> list[int]:
        """Within a term the first part changes fastest, be it a factor or a spline."""
        effect, levels = self.design.effects[column.effect], iter(column.cell)
        place = []
        for pick in effect.picks:
            if pick.kind == "basis":
                place.append(int(pick.text))
            elif self.design.is_factor(pick):
                place.append(next(levels))
        return [effect.term, *reversed(place)]

    def _names(self, spell: Callable[[Node], str]) -> list[str]:
        design, names = self.design, ["(Intercept)"]
        spelled = [list(map(spell, effect.picks)) for effect in design.effects]
        for position, cell in self.by_slot[1:]:
            effect = design.effects[position]
            labels = (self.levels[f].labels[level] for f, level in zip(effect.factors, cell))
            parts = [
                f"{text}[{next(labels)}]" if design.is_factor(part) else text
                for part, text in zip(effect.parts, spelled[position])
            ]
            names.append(":".join(parts))
        return names


def _with_baseline(factor: Node, levels: Levels) -> Levels:
    """The level that `ref` names comes first, unless these rows lack it, as a fold may."""
    first = None if factor.baseline is None else levels.position(factor.baseline)
    if not first:
        return levels
    return Levels([levels.labels[first], *levels.labels[:first], *levels.labels[first + 1 :]])
