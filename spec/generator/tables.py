"""Input matrices, written out or given by a recipe (SPEC.md, section 6.2)."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from itertools import cycle
from random import Random
from typing import Any

from .arithmetic import Columns, Vector

NAN, INF = math.nan, math.inf

Floats = Sequence[Sequence[float]]
Patches = Sequence[tuple[int, int, float]]


@dataclass(frozen=True)
class Table:
    height: int
    columns: Floats
    description: dict[str, Any]

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def exact(self) -> Columns:
        return [list(map(Decimal, column)) for column in self.columns]

    @property
    def vector(self) -> Vector:
        return list(self.exact[0])


class Listed(list[float]):
    """A list of numbers that is written as the recipe of a column."""

    def __init__(self, table: Table) -> None:
        super().__init__(table.columns[0])
        self.table = table


class Split(list[Table]):
    """Panels that are written as the matrix they are cut from. `widths` are used in turn."""

    def __init__(self, table: Table, widths: Sequence[int]) -> None:
        self.table, self.widths = table, widths
        first, width = 0, cycle(widths)
        while first < table.width:
            self.append(from_columns(table.columns[first : first + next(width)], table.height))
            first += self[-1].width


def from_columns(columns: Floats, height: int | None = None) -> Table:
    floats = [list(map(float, column)) for column in columns]
    height = len(floats[0]) if height is None else height
    return Table(height, floats, {"shape": [height, len(floats)], "columns": floats})


def from_rows(*rows: Sequence[float]) -> Table:
    return from_columns(list(zip(*rows)))


def column(*values: float) -> Table:
    return from_columns([values])


def empty(height: int, width: int) -> Table:
    return from_columns([[]] * width, height)


def drawn(
    height: int, width: int, seed: int, low: float = -1.0, span: float = 2.0, *,
    step: float = 0, patches: Patches = (),
) -> Table:  # fmt: skip
    """Entries spread evenly over [low, low + span), and rounded down to multiples of any step."""
    count = height * width
    entries = _draws(count, seed, low, span, step) if span else array("d", [low]) * count
    recipe = {"shape": [height, width], "seed": seed, "low": low, "span": span}
    columns = [entries[j * height : (j + 1) * height] for j in range(width)]
    return patched(Table(height, columns, recipe | ({"step": step} if step else {})), patches)


@cache
def _draws(count: int, seed: int, low: float, span: float, step: float) -> "array[float]":
    generator = Random(seed)
    entries = [low + span * generator.random() for _ in range(count)]
    return array("d", [math.floor(x / step) * step for x in entries] if step else entries)


def whole(height: int, width: int, seed: int, low: float, span: float) -> Table:
    return drawn(height, width, seed, low, span, step=1)


def integers(height: int, width: int, seed: int) -> Table:
    """Whole numbers that float32 holds, and whose sums and products it does not."""
    return whole(height, width, seed, 2.0**22, 2.0**23)


def patched(table: Table, patches: Patches) -> Table:
    if not patches:
        return table
    columns = [array("d", xs) for xs in table.columns]
    for i, j, value in patches:
        columns[j][i] = value
    earlier = table.description.get("patches", [])
    return Table(table.height, columns, table.description | {"patches": [*earlier, *patches]})


def rising(table: Table) -> Table:
    return Table(
        table.height, list(map(sorted, table.columns)), table.description | {"sorted": True}
    )


def symmetric(table: Table, diagonal: float) -> Table:
    """The lower triangle on both sides, with a number added to the diagonal."""
    columns = [
        [*(earlier[j] for earlier in table.columns[:j]), xs[j] + diagonal, *xs[j + 1 :]]
        for j, xs in enumerate(table.columns)
    ]
    return Table(table.height, columns, table.description | {"diagonal": diagonal})


def kronecker(outer: Table, inner: Table) -> Table:
    """A large matrix whose inverse and factor follow from those of two small ones."""
    entries = [x for table in (outer, inner) for xs in table.columns for x in xs]
    assert all(x.is_integer() and abs(x) < 2**26 for x in entries), "the products must be exact"
    columns = [[a * b for a in xs for b in ys] for xs in outer.columns for ys in inner.columns]
    shape = [outer.height * inner.height, len(columns)]
    return Table(shape[0], columns, {"shape": shape, "kronecker": [outer, inner]})


def encoded(value: Any) -> Any:
    """As strict JSON holds it."""
    if isinstance(value, Table):
        return encoded(value.description)
    if isinstance(value, Listed):
        return {"list": encoded(value.table)}
    if isinstance(value, Split):
        return {"split": encoded(value.table), "widths": value.widths}
    if isinstance(value, dict):
        return {key: encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple | array):
        return list(map(encoded, value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(Decimal(value))
    return value
