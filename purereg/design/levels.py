"""The levels of a factor, their order, and matching labels to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

from purereg.data.cells import exact_value, number_label
from purereg.errors import counted, quoted

L = TypeVar("L", bound="Levels")
_BOOLEANS = {"true", "false"}


class Levels:
    """Labels in order, the first being the baseline.

    Codes such as 1.1 and 1.10 are different levels. So a label matches by its spelling, or else,
    if all levels are numbers, by its value where only one level has that value.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._boolean = len(labels) == 2 and {label.lower() for label in labels} == _BOOLEANS
        self._positions = dict(zip(labels, range(len(labels))))
        self._by_value = _grouped_by_value(labels) or {}
        self.by_value = len(self._by_value) == len(labels)  # they are numbers, and all differ

    @classmethod
    def of(cls: type[L], found: Iterable[str], declared: Sequence[str] = ()) -> L:
        """The levels of the labels found, in the declared order and else in their own."""
        labels = {_spelling(label): label for label in sorted(set(found), reverse=True)}
        by_value = _grouped_by_value(sorted(labels))
        if by_value is None:
            ordered = sorted(labels.values())
        else:
            ordered = [name for value in sorted(by_value) for name in _names(by_value[value])]
        levels = cls(ordered)
        if not declared:
            return levels
        first = [levels.position(label) for label in declared]
        order = dict.fromkeys([*first, *range(len(ordered))])
        return cls([ordered[position] for position in order if position is not None])

    def position(self, label: str) -> int | None:
        found = self._positions.get(label)
        if found is None:
            found = self._by_spelling.get(self._key(label))
        if found is None and (value := exact_value(label)) is not None:
            alike = self._by_value.get(value, [])
            return self._positions[alike[0]] if len(alike) == 1 else None
        return found

    def positions(self, labels: Sequence[str]) -> list[int | None]:
        exact = list(map(self._positions.get, labels))
        return list(map(self.position, labels)) if None in exact else exact

    def notes(self, column: str) -> Iterator[str]:
        """A sentence, if some levels are spellings of one number."""
        twins = [labels for labels in self._by_value.values() if len(labels) > 1]
        if twins:
            first, second = map(quoted, twins[0][:2])
            others = f", as do those of {counted(len(twins) - 1, 'other number')}"
            yield (
                f"In column {quoted(column)}, the spellings {first} and {second} of one number "
                f"count as different levels{others if len(twins) > 1 else ''}."
            )

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        return {self._key(label): position for position, label in enumerate(self.labels)}

    def _key(self, label: str) -> str:
        # Spreadsheets write TRUE where Python writes True.
        return label.lower() if self._boolean else _spelling(label)

    def __len__(self) -> int:
        return len(self.labels)


def values_of(labels: Sequence[str]) -> list[Any]:
    """The levels as Python would write them: numbers, booleans or text."""
    if set(labels) <= {"False", "True"}:
        return [label == "True" for label in labels]
    if Levels(labels).by_value:
        numbers = [label.replace("−", "-") for label in labels]
        return [int(n) if n.removeprefix("-").isdecimal() else float(n) for n in numbers]
    return list(labels)


def _spelling(label: str) -> str:
    """1.0 is how programs write 1 in a column of floats, and -0.0 how they may write 0."""
    match = re.fullmatch(r"(-?\d+)(?:\.0*)?", label) if "." in label or "-" in label else None
    if match is None:
        return label
    return "0" if match[1] == "-0" else match[1]


def _grouped_by_value(labels: Sequence[str]) -> dict[Decimal, list[str]] | None:
    """None unless all are numbers."""
    groups: dict[Decimal, list[str]] = {}
    for label in labels:
        value = exact_value(label)
        if value is None:
            return None
        groups.setdefault(value, []).append(label)
    return groups


def _names(spellings: list[str]) -> list[str]:
    """A number with one spelling gets its plainest, so that files and frames name it alike."""
    if len(spellings) > 1:
        return spellings
    plain = number_label(float(spellings[0].replace("−", "-")))
    is_exact = exact_value(plain) == exact_value(spellings[0]) and "e+" not in plain
    return [plain] if is_exact else spellings
