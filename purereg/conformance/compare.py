"""Comparing one output with what a vector expects of it (SPEC.md, section 6.3)."""

import math
from fractions import Fraction
from itertools import repeat
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.pure.sums import total
from purereg.conformance.checksums import canonical, checksum, digest, exact_checksum
from purereg.conformance.recipes import Columns
from purereg.conformance.vectors import NONFINITE

Expectation = dict[str, Any]

_LONG = 200


class Mismatch(Exception):
    """`section` names the broken rule where that is not the case's own."""

    def __init__(self, what: str, expected: str, actual: str, section: str | None = None) -> None:
        super().__init__(what, expected, actual, section)
        self.what, self.expected, self.actual, self.section = what, expected, actual, section


class Parts(list[Matrix]):
    """Matrices that stand for their exact sum."""


def compare(name: str, actual: Any, expected: Expectation) -> None:
    if "equals" in expected:
        if actual != expected["equals"]:
            raise Mismatch(name, repr(expected["equals"]), " ".join(repr(actual).split()))
        return
    pieces = actual if isinstance(actual, Parts) else [actual]
    parts = [_columns(name, piece, *expected["shape"]) for piece in pieces]
    _compare_listed(name, parts, expected)
    if "digest" in expected:
        _compare_digest(f"the digest of all entries of {name}", parts[0], expected["digest"])
    if "checksum" in expected:
        _compare_checksum(f"the checksum of all entries of {name}", parts, expected)


def _compare_listed(name: str, parts: list[Columns], expected: Expectation) -> None:
    height, width = expected["shape"]
    positions = expected.get("at", range(height * width))
    shares = []
    for position, value, within in zip(
        positions, expected["values"], expected.get("within", repeat(0.0))
    ):
        if value is not None:
            j, i = divmod(position, height)
            entry = [columns[j][i] for columns in parts]
            error = _checked_error(f"{name}[{i}, {j}]", entry, value, within)
            shares += [error / within] if within else []
    if "typical" in expected and shares:
        typical = math.hypot(*shares) / math.sqrt(len(shares))
        if typical > expected["typical"]:
            limit = f"at most {expected['typical']} of the bounds"
            raise Mismatch(f"the root mean square error of {name}", limit, f"{typical:.3g}")


def _compare_digest(place: str, columns: Columns, expected: str) -> None:
    # Most outputs are canonical already, and making them so takes longer than the digest.
    if digest(columns) != expected and (found := digest(canonical(columns))) != expected:
        raise Mismatch(place, expected, found)


def _compare_checksum(place: str, parts: list[Columns], expected: Expectation) -> None:
    parts = [_finite_entries(columns, expected) for columns in parts]
    value, within = expected["checksum"]["value"], expected["checksum"]["within"]
    found = exact_checksum(parts) if isinstance(value, str) else list(map(checksum, parts))
    _checked_error(place, found, value, within)


def _finite_entries(columns: Columns, expected: Expectation) -> Columns:
    """With 0 for each entry that is listed as non-finite or unspecified."""
    cleared = list(columns)
    for position, value in zip(expected["at"], expected["values"]):
        if value in (None, "nonfinite", *NONFINITE):
            j, i = divmod(position, len(columns[0]))
            cleared[j] = [*cleared[j][:i], 0.0, *cleared[j][i + 1 :]]
    return cleared


def _columns(name: str, actual: Any, height: int, width: int) -> Columns:
    """A list counts as a column, and a number as 1×1."""
    if isinstance(actual, Matrix):
        shape, columns = tuple(actual.shape), _read(actual)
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
    return columns


def _read(matrix: Matrix) -> Columns:
    """A long NumPy array stays one: as lists, it takes longer to check than to compute."""
    data = matrix.data
    if type(data).__module__ == "numpy" and data.ndim == 2 and len(data) > _LONG:
        return list(data.T.astype(float, order="C"))
    return matrix.columns()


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
