"""Reading the vectors, and decoding their arguments (SPEC.md, section 6.1)."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from itertools import cycle
from typing import Any

from purereg.conformance.recipes import Columns, built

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
    if "shape" in value:
        return matrix(built(value), value["shape"][0])
    if "list" in value:
        return list(built(value["list"])[0])
    if "split" in value:
        height = value["split"]["shape"][0]
        return [matrix(panel, height) for panel in _split(built(value["split"]), value["widths"])]
    return {key: decoded(item, matrix) for key, item in value.items()}


def _split(columns: Columns, widths: list[int]) -> Iterator[Columns]:
    first = 0
    for width in cycle(widths):
        if first >= len(columns):
            return
        yield columns[first : first + width]
        first += width


@cache
def _read(name: str) -> Any:
    return json.loads(files("purereg_spec").joinpath(name).read_bytes())
