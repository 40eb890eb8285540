"""The levels of a factor, their order, and matching labels to them."""

from collections.abc import Iterable, Sequence
from typing import Any

from purereg.data.cells import exact_value, number_label

_BOOLEANS = ("true", "false")


class Levels:
    """Labels in order, the first being the baseline. If all are numbers they match by value."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.by_value = all(exact_value(label) is not None for label in labels)
        self._boolean = len(labels) <= 2 and {n.lower() for n in labels} == set(_BOOLEANS)
        self._positions = {label: position for position, label in enumerate(labels)}
        self._by_key = {self._key(label): position for position, label in enumerate(labels)}

    @classmethod
    def of(cls, found: Iterable[str], declared: Sequence[str] = ()) -> "Levels":
        values = {label: exact_value(label) for label in found}
        if None in values.values():
            ordered = sorted(values)
        else:
            spellings: dict[Any, str] = {values[n]: n for n in sorted(values, reverse=True)}
            ordered = [_plainest(spellings[value]) for value in sorted(spellings)]
        levels = cls(ordered)
        first = [levels.position(label) for label in declared]
        order = dict.fromkeys(p for p in (*first, *range(len(ordered))) if p is not None)
        return cls([ordered[position] for position in order]) if declared else levels

    def position(self, label: str) -> int | None:
        found = self._positions.get(label)
        return self._by_key.get(self._key(label)) if found is None else found

    def _key(self, label: str) -> Any:
        # Spreadsheets write TRUE where Python writes True.
        return exact_value(label) if self.by_value else label.lower() if self._boolean else label

    def __len__(self) -> int:
        return len(self.labels)


def _plainest(label: str) -> str:
    """1.0 and 01 are both spelled 1, unless a float would change the value."""
    plain = number_label(float(label.replace("−", "-")))
    return plain if exact_value(plain) == exact_value(label) and "e+" not in plain else label
