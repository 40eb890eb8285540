"""Reading the vectors, and building the inputs that they describe (SPEC.md, section 6)."""

import json
import math
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

Columns = list[list[float]]
Vector = dict[str, Any]

NONFINITE = ("NaN", "Infinity", "-Infinity")


def spec_version() -> str:
    return str(_read("index.json")["spec_version"])


def vectors() -> list[Vector]:
    return [vector for name in _read("index.json")["files"] for vector in _read(name)]


def decoded(value: Any, matrix: Callable[[Columns, int], Any]) -> Any:
    """A fresh copy of an argument, with each matrix made from its columns and height."""
    if isinstance(value, list):
        return [decoded(item, matrix) for item in value]
    if not isinstance(value, dict):
        return float(value) if value in NONFINITE else value
    if "shape" not in value:
        return {key: decoded(item, matrix) for key, item in value.items()}
    if "columns" in value:
        return matrix([list(map(float, column)) for column in value["columns"]], value["shape"][0])
    return matrix(_drawn(**value), value["shape"][0])


def _drawn(
    shape: list[int], seed: int, low: float, span: float,
    whole: bool = False, period: int | None = None, patches: Any = (),
) -> Columns:  # fmt: skip
    (height, width), state, columns = shape, seed, []
    period = period or height or 1
    for _ in range(width):
        column = []
        for _ in range(min(height, period)):
            state = (6364136223846793005 * state + 1442695040888963407) & (2**64 - 1)
            column.append(low + span * ((state >> 11) * 2.0**-53))
        columns.append([float(math.floor(x)) for x in column] if whole else column)
    for i, j, value in patches:
        columns[j][i] = float(value)
    return [column * (height // period) + column[: height % period] for column in columns]


@cache
def _read(name: str) -> Any:
    return json.loads(files("purereg_spec").joinpath(name).read_bytes())
