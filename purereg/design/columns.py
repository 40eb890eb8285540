"""The numbered columns of a design, once the levels of its factors are known.

A column's number is its slot. Slot 0 is always the constant, whether or not the model has an
intercept. The formula's columns follow in R's order.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from purereg.design.cells import Labels
from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.formula.nodes import as_typed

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
    def __init__(
        self,
        design: Design,
        levels: list[Levels],
        combinations: Mapping[tuple[int, ...], Collection[Any]] | None = None,
        separated: Sequence[SeparatedLevel] = (),
    ) -> None:
        self.design = design
        self.levels = levels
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
        self.size = len(self.by_slot)
        self.slots = {column: slot for slot, column in enumerate(self.by_slot)}
        self.dense_slots = [0, *(self.slots[Column(effect, ())] for effect in design.dense)]
        self.active = range(0 if design.intercept else 1, self.size)

    def unused(self, dropped: Iterable[int]) -> set[int]:
        """These slots, and the constant's if there is no intercept."""
        return {*dropped} if self.design.intercept else {0, *dropped}

    def cell_of(self, factors: Sequence[int], labels: Labels) -> tuple[int | None, ...]:
        return tuple(self.levels[factor].position(label) for factor, label in zip(factors, labels))

    def slot_of(self, effect: int, labels: Labels) -> int | None:
        """None for a baseline, which has no column."""
        cell = self.cell_of(self.design.effects[effect].factors, labels)
        return self.slots.get((effect, cell))  # type: ignore[call-overload, no-any-return]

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
        names = self._names(str)
        return names if len(set(names)) == len(names) else self._names(as_typed)

    @property
    def separated_names(self) -> list[str]:
        factors = self.design.factors
        return [f"{factors[level.factor].spelled()}[{level.label}]" for level in self.separated]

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

    def _names(self, quote: Callable[[str], str]) -> list[str]:
        design, names = self.design, ["(Intercept)"]
        spelled = [[part.spelled(quote) for part in effect.parts] for effect in design.effects]
        for position, cell in self.by_slot[1:]:
            effect = design.effects[position]
            labels = (self.levels[f].labels[level] for f, level in zip(effect.factors, cell))
            parts = [
                f"{text}[{next(labels)}]" if design.is_factor(part) else text
                for part, text in zip(effect.parts, spelled[position])
            ]
            names.append(":".join(parts))
        return names
