"""The numbered columns of a design, once the levels of its factors are known.

Slot 0 is always the constant, whether or not the model has an intercept. The formula's columns
follow in R's order.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import product
from typing import NamedTuple

from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.formula.nodes import as_typed

Cell = tuple[int, ...]


class Column(NamedTuple):
    effect: int
    cell: Cell  # a level of each of the effect's factors


class Layout:
    def __init__(self, design: Design, levels: list[Levels]) -> None:
        self.design, self.levels = design, levels
        self.columns = [Column(-1, ())]
        for position, effect in enumerate(design.effects):
            ranges = [range(c, len(levels[f])) for f, c in zip(effect.factors, effect.contrasts)]
            # The first factor changes fastest.
            self.columns += [Column(position, cell[::-1]) for cell in product(*ranges[::-1])]
        self.size = len(self.columns)
        self.slots = {column: slot for slot, column in enumerate(self.columns)}
        self.dense_slots = [0, *(self.slots[Column(effect, ())] for effect in design.dense)]
        self.active = range(0 if design.intercept else 1, self.size)

    def unused(self, dropped: Iterable[int]) -> set[int]:
        """These slots, and the constant's if there is no intercept."""
        return {*dropped} if self.design.intercept else {0, *dropped}

    def slot_of(self, effect: int, labels: tuple[str, ...]) -> int | None:
        """None for a baseline, which has no column."""
        factors = self.design.effects[effect].factors
        cell = tuple(self.levels[f].position(label) for f, label in zip(factors, labels))
        return self.slots.get((effect, cell))  # type: ignore[call-overload, no-any-return]

    @cached_property
    def names(self) -> list[str]:
        names = self._names(str)
        return names if len(set(names)) == len(names) else self._names(as_typed)

    def _names(self, quote: Callable[[str], str]) -> list[str]:
        design, names = self.design, ["(Intercept)"]
        spelled = [[part.spelled(quote) for part in effect.parts] for effect in design.effects]
        for effect, cell in self.columns[1:]:
            parts, factors = design.effects[effect].parts, design.effects[effect].factors
            labels = (self.levels[factor].labels[level] for factor, level in zip(factors, cell))
            names.append(
                ":".join(
                    f"{text}[{next(labels)}]" if design.is_factor(part) else text
                    for part, text in zip(parts, spelled[effect])
                )
            )
        return names
