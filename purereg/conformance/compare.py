"""Comparing one output with what a vector expects of it (SPEC.md, section 6.3)."""

import math
from fractions import Fraction
from itertools import chain, cycle, repeat
from operator import mul
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.pure.sums import total
from purereg.conformance.vectors import NONFINITE

_CHECKSUM_FACTORS = (1.0, 2.0, 4.0, 8.0, 16.0)


class Mismatch(Exception):
    """`section` names the broken rule where that is not the case's own."""

    def __init__(self, what: str, expected: str, actual: str, section: str | None = None) -> None:
        super().__init__(what)
        self.what, self.expected, self.actual, self.section = what, expected, actual, section


class Parts(NamedTuple):
    """Matrices that stand for their exact sum."""

    matrices: list[Matrix]


def compare(name: str, actual: Any, expected: dict[str, Any]) -> None:
    if "equals" in expected:
        if actual != expected["equals"]:
            raise Mismatch(name, repr(expected["equals"]), " ".join(repr(actual).split()))
        return
    height, width = expected["shape"]
    pieces = actual.matrices if isinstance(actual, Parts) else [actual]
    parts = [_entries(name, piece, height, width) for piece in pieces]
    positions = expected.get("at", range(height * width))
    shares = []
    for position, value, within in zip(
        positions, expected["values"], expected.get("within", repeat(0.0))
    ):
        if value is not None:
            place = f"{name}[{position % height}, {position // height}]"
            error = _checked_error(place, [part[position] for part in parts], value, within)
            shares += [error / within] if within else []
    if "checksum" in expected:
        terms = [x for part in parts for x in map(mul, part, cycle(_CHECKSUM_FACTORS))]
        _checked_error(f"the checksum of {name}", [total(terms)], **expected["checksum"])
    if "typical" in expected and shares:
        typical = math.hypot(*shares) / math.sqrt(len(shares))
        if typical > expected["typical"]:
            limit = f"at most {expected['typical']} of the bounds"
            raise Mismatch(f"the root mean square error of {name}", limit, f"{typical:.3g}")


def _entries(name: str, actual: Any, height: int, width: int) -> list[Any]:
    """Column after column. A list counts as a column, and a number as 1×1."""
    if isinstance(actual, Matrix):
        shape, columns = tuple(actual.shape), actual.columns()
    elif isinstance(actual, list | float | int):
        columns = [actual if isinstance(actual, list) else [actual]]
        shape = (len(columns[0]), 1)
    else:
        found = "None" if actual is None else f"a {type(actual).__name__}"
        raise Mismatch(name, f"{height}×{width} numbers", found)
    if shape != (height, width):
        raise Mismatch(f"the shape of {name}", f"{height}×{width}", "×".join(map(str, shape)))
    if list(map(len, columns)) != [height] * width:
        found = f"{sum(map(len, columns))} entries in {len(columns)} columns"
        raise Mismatch(f"the data of {name}", f"{height}×{width}, as its shape says", found, "2.3")
    return list(chain.from_iterable(columns))


def _checked_error(place: str, parts: list[Any], value: float | str, within: float) -> float:
    if not all(isinstance(part, float | int) for part in parts):
        raise Mismatch(place, str(value), " + ".join(map(repr, parts)))
    rounded = float(total(parts))
    if value == "nonfinite":
        if math.isfinite(rounded):
            raise Mismatch(place, "NaN or an infinity", repr(rounded))
        return 0.0
    if value in NONFINITE:
        if repr(rounded) != repr(float(value)):
            raise Mismatch(place, repr(float(value)), repr(rounded))
        return 0.0
    wanted = f"{value} ± {within:g}" if within else f"exactly {value}"
    if not math.isfinite(rounded):
        raise Mismatch(place, wanted, repr(rounded))
    if isinstance(value, str):  # more digits than a float holds
        error = float(abs(sum(map(Fraction, parts)) - Fraction(value)))
    else:
        error = abs(total([*parts, -value]))
    if error > within:
        shown = " + ".join(repr(float(part)) for part in parts if part) or "0.0"
        raise Mismatch(place, wanted, f"{shown} (off by {error:.3g})")
    return error
