"""What a case expects of an output (SPEC.md, section 6.3)."""

import hashlib
import math
import struct
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import mul
from typing import Any, NamedTuple

from .arithmetic import ZERO, Columns, U, Vector, total
from .tables import Floats, whole

Output = dict[str, Any]
Entries = Sequence[Sequence[Decimal | None]]  # None is an entry that may hold anything
Entry = tuple[Decimal | None, Decimal]  # its value, and the largest error allowed

_LISTED_IN_FULL, _SPREAD, _ENDS = 64, 12, 4
_BOUNDARIES = (128, 1024, 8192, 65536)
# A runner works the checksum out in floats: two products, two sums, and the value's own rounding.
_CHECKSUM_ROUNDING = 6 * U


class Projection(NamedTuple):
    """rᵀ X c for the output's values, for their bounds, and at least that for their sizes."""

    value: Decimal
    bound: Decimal
    size: Decimal


def equals(value: Any) -> Output:
    return {"equals": value}


def exactly(columns: Floats, height: int) -> Output:
    output = _listing(height, len(columns), lambda i, j: (Decimal(columns[j][i]), ZERO))
    return output | {"digest": _digest(columns)} if "at" in output else output


def relative(values: Vector, share: Decimal) -> Output:
    return numbers([values], [[share * abs(value) for value in values]], len(values))


def numbers(
    columns: Entries, within: Columns, height: int, *,
    long: bool = False, any_nonfinite: bool = False,
) -> Output:  # fmt: skip
    """`long` values keep 36 digits. With `any_nonfinite`, NaN and the infinities are all alike."""
    odd = [
        j * height + i
        for j, xs in enumerate(columns)
        for i, x in enumerate(xs)
        if x is None or not _is_finite(x)
    ]
    odd.sort(key=lambda p: columns[p // height][p % height] is None)  # the specified ones first
    output = _listing(
        height, len(columns), lambda i, j: (columns[j][i], within[j][i]),
        odd[:_LISTED_IN_FULL], long, any_nonfinite,
    )  # fmt: skip
    if "at" not in output or len(odd) > _LISTED_IN_FULL:
        return output
    values: Any = list(map(list, columns))
    bounds = list(map(list, within))
    for j, i in (divmod(p, height) for p in odd):
        values[j][i] = bounds[j][i] = ZERO
    r, c = factors(height, len(columns))

    def projected(matrix: Any) -> Decimal:
        return total(total(map(mul, xs, r)) * factor for xs, factor in zip(matrix, c))

    size = projected(map(abs, xs) for xs in values)
    return output | _checksum(Projection(projected(values), projected(bounds), size), long)


def sampled(
    height: int, width: int, entry: Callable[[int, int], Entry],
    project: Callable[[list[int], list[int]], Projection], *,
    long: bool = False, any_nonfinite: bool = False,
) -> Output:  # fmt: skip
    """As `numbers`, for an output whose projection costs far less than all its entries do."""
    if height * width > _LISTED_IN_FULL:
        projection = project(*factors(height, width))
        if _is_finite(projection.size):
            return _listing(height, width, entry, long=long) | _checksum(projection, long)
    entries = [[entry(i, j) for i in range(height)] for j in range(width)]
    values = [[value for value, _ in column] for column in entries]
    within = [[bound for _, bound in column] for column in entries]
    return numbers(values, within, height, long=long, any_nonfinite=any_nonfinite)


def factors(height: int, width: int) -> list[list[int]]:
    """The checksum's r and c."""
    tables = whole(height, 1, 1, 2.0**20, 2.0**20), whole(width, 1, 2, 2.0**20, 2.0**20)
    return [list(map(int, table.columns[0])) for table in tables]


def _listing(
    height: int, width: int, entry: Callable[[int, int], Entry], odd: Sequence[int] = (),
    long: bool = False, any_nonfinite: bool = False,
) -> Output:  # fmt: skip
    count = height * width
    output: Output = {"shape": [height, width]}
    if count > _LISTED_IN_FULL:
        output["at"] = sorted({*_probes(count), *odd})
    entries = [entry(p % height, p // height) for p in output.get("at", range(count))]
    output["values"] = [_value(value, long, any_nonfinite) for value, _ in entries]
    within = [_bound(bound) for _, bound in entries]
    return output | {"within": within} if any(within) else output


def _probes(count: int) -> set[int]:
    spread = (count * i // _SPREAD + i % 4 for i in range(_SPREAD))
    around = (boundary + step for boundary in _BOUNDARIES for step in (-1, 0))
    return {p for p in (*range(_ENDS), *spread, *around, *range(count - _ENDS, count)) if p < count}


def _checksum(projection: Projection, long: bool) -> Output:
    within = projection.bound + (0 if long else _CHECKSUM_ROUNDING * projection.size)
    return {"checksum": {"value": _value(projection.value, long, False), "within": _bound(within)}}


def _digest(columns: Floats) -> str:
    hashed = hashlib.sha256()
    for xs in columns:
        hashed.update(struct.pack(f"<{len(xs)}d", *(x + 0.0 if x == x else math.nan for x in xs)))
    return hashed.hexdigest()


def _is_finite(value: Decimal) -> bool:
    return value.is_finite() and value.adjusted() < 309


def _value(value: Decimal | None, long: bool, any_nonfinite: bool) -> float | str | None:
    if value is None:
        return None
    if any_nonfinite and not _is_finite(value):
        return "nonfinite"
    return f"{value:.35e}" if long and value else float(value)


def _bound(bound: Decimal) -> float:
    return float(f"{bound:.2e}") if bound.is_finite() and bound.adjusted() < 308 else 0.0
