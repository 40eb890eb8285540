"""The form of a case and of what it expects (SPEC.md, sections 6.1, 6.3 and 6.4)."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from .arithmetic import ZERO, Columns, U, Vector, dot

Case = dict[str, Any]
Output = dict[str, Any]
Entries = Sequence[Sequence[Decimal | None]]  # None is an entry that may hold anything

USUAL = ("lists", "own", "row-major")
EVERY = (*USUAL, "view", "column-major", "strided", "reversed", "read-only", "float32", "int64")
LARGE = ("own", "row-major")
LISTS = ("lists",)

_LISTED_IN_FULL, _SPREAD, _ENDS = 64, 16, 5
_BOUNDARIES = (128, 512, 1024, 2048, 8192, 32768)

_SECTIONS = {
    "3": "stack take nonzero unique elementwise matmul solve factor column_stats normalize linear "
    "moments precise_moments group_sums logistic descend sweep",
    "4": "Matrix.new Matrix.index Matrix.transpose Matrix.arithmetic Matrix.matmul Matrix.solve "
    "Matrix.read Matrix.equal Matrix.normalize",
}
_SECTION_OF = {
    call: f"{chapter}.{number}"
    for chapter, calls in _SECTIONS.items()
    for number, call in enumerate(calls.split(), 1)
}


def case(
    call: str, name: str, arguments: dict[str, Any], expect: dict[str, Output] | str,
    layouts: Sequence[str] = USUAL, section: str | None = None,
) -> Case:  # fmt: skip
    """`expect` is the outputs by name, or the kind of error."""
    return {
        "call": call,
        "name": name,
        "section": section or _SECTION_OF[call],
        "layouts": layouts,
        "arguments": arguments,
        "error" if isinstance(expect, str) else "outputs": expect,
    }


def equals(value: Any) -> Output:
    return {"equals": value}


def exactly(columns: Sequence[Sequence[float]], height: int) -> Output:
    return numbers([list(map(Decimal, column)) for column in columns], None, height)


def relative(values: Vector, share: Decimal) -> Output:
    return numbers([values], [[share * abs(value) for value in values]], len(values))


def numbers(
    columns: Entries, within: Columns | None, height: int, *,
    long: bool = False, any_nonfinite: bool = False,
) -> Output:  # fmt: skip
    """Columns shorter than `height` repeat. `long` values keep 36 digits."""
    count, period = height * len(columns), len(columns[0]) if columns else 0
    output: Output = {"shape": [height, len(columns)]}
    positions = list(range(min(count, _LISTED_IN_FULL)))
    if count > _LISTED_IN_FULL:
        odd = [
            j * height + i
            for j, column in enumerate(columns)
            for i, value in enumerate(column)
            if value is not None and not value.is_finite()
        ]
        output["at"] = positions = sorted({*_probes(count), *odd[:_SPREAD]})
        if not odd and all(None not in column for column in columns):
            output["checksum"] = _checksum(columns, within, height)
    places = [(p // height, p % height % period) for p in positions]
    output["values"] = [_value(columns[j][i], long, any_nonfinite) for j, i in places]
    if within is not None:
        output["within"] = [_bound(within[j][i]) for j, i in places]
    return output


def _probes(count: int) -> set[int]:
    spread = (count * i // _SPREAD + i % 4 for i in range(_SPREAD))
    around = (boundary + step for boundary in _BOUNDARIES for step in (-1, 0))
    return {p for p in (*range(_ENDS), *spread, *around, *range(count - _ENDS, count)) if p < count}


def _checksum(columns: Entries, within: Columns | None, height: int) -> dict[str, float]:
    value = bound = ZERO
    for j, column in enumerate(columns):
        first, period = j * height, len(column)
        factors = [
            Decimal(sum(1 << p % 5 for p in range(first + i, first + height, period)))
            for i in range(period)
        ]
        value += dot(factors, [entry or ZERO for entry in column])
        bound += dot(factors, within[j]) if within else ZERO
    return {"value": float(value), "within": _bound(bound + 2 * U * abs(value))}


def _value(value: Decimal | None, long: bool, any_nonfinite: bool) -> float | str | None:
    if value is None:
        return None
    if any_nonfinite and not (value.is_finite() and value.adjusted() < 309):
        return "nonfinite"
    return f"{value:.35e}" if long and value else float(value)


def _bound(bound: Decimal) -> float:
    return float(f"{bound:.2e}") if bound.is_finite() and bound.adjusted() < 308 else 0.0
