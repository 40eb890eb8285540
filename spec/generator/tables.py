"""Input matrices, written out or given by a recipe (SPEC.md, section 6.2)."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from .arithmetic import ONE, Columns, Vector

NAN, INF = math.nan, math.inf
# Tall inputs repeat after this many rows. A prime never lines up with a tile or a thread's share.
_PERIOD, _TALL = 1021, 3000


class Table(NamedTuple):
    height: int
    columns: list[list[float]]  # of a tall table, one period
    description: dict[str, Any]

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def exact(self) -> Columns:
        return [list(map(Decimal, column)) for column in self.columns]

    @property
    def vector(self) -> Vector:
        return self.exact[0]

    @property
    def repeats(self) -> Vector:
        """How often each row of `columns` occurs."""
        period = len(self.columns[0]) if self.columns else self.height
        return [Decimal(len(range(i, self.height, period))) for i in range(period)]


def from_columns(columns: Sequence[Sequence[float]], height: int | None = None) -> Table:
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
    whole: bool = False, period: int | None = None, patches: Sequence[tuple[int, int, float]] = (),
) -> Table:  # fmt: skip
    """Entries spread evenly over [low, low + span)."""
    period = period or (_PERIOD if height > _TALL else None)
    state, columns = seed, []
    for _ in range(width):
        entries = []
        for _ in range(min(height, period or height)):
            state = (6364136223846793005 * state + 1442695040888963407) % 2**64
            entry = low + span * ((state >> 11) / 2**53)
            entries.append(float(math.floor(entry)) if whole else entry)
        columns.append(entries)
    for i, j, value in patches:
        columns[j][i] = value
    recipe = {"shape": [height, width], "seed": seed, "low": low, "span": span}
    optional = {"whole": whole, "period": period, "patches": patches}
    return Table(height, columns, recipe | {key: x for key, x in optional.items() if x})


def integers(height: int, width: int, seed: int) -> Table:
    """Whole numbers that float32 holds, and whose sums and products it does not."""
    return drawn(height, width, seed, 2.0**22, 2.0**23, whole=True)


def design(panels: Sequence[Table], shift: Sequence[float]) -> Columns:
    """Z = [1, panels − shift]."""
    columns = [column for panel in panels for column in panel.exact]
    shifted = [[x - centre for x in xs] for xs, centre in zip(columns, map(Decimal, shift))]
    return [[ONE] * len(panels[0].repeats), *shifted]


def encoded(value: Any) -> Any:
    """As strict JSON holds it."""
    if isinstance(value, Table):
        return encoded(value.description)
    if isinstance(value, dict):
        return {key: encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(encoded, value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(Decimal(value))
    return value
