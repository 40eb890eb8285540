"""Building the matrices that the vectors describe (SPEC.md, section 6.2)."""

import sys
from array import array
from collections.abc import Sequence
from functools import lru_cache
from math import floor
from random import Random
from typing import Any

Columns = Sequence[Sequence[float]]

# Large cases share their inputs, and drawing is the slowest part of most.
_DRAWS_KEPT = 96
_RECIPE_KEYS = ("seed", "low", "span", "step")


def built(description: dict[str, Any]) -> Columns:
    """Fresh columns, each an array of doubles."""
    height, width = description["shape"]
    if "columns" in description:
        return [array("d", map(float, column)) for column in description["columns"]]
    if "kronecker" in description:
        columns = _kronecker(*map(built, description["kronecker"]))
    else:
        recipe = {key: description[key] for key in _RECIPE_KEYS if key in description}
        entries = drawn(height * width, **recipe)
        columns = [entries[j * height : (j + 1) * height] for j in range(width)]
    if "diagonal" in description:
        _make_symmetric(columns, description["diagonal"])
    if description.get("sorted"):
        columns = [array("d", sorted(column)) for column in columns]
    for i, j, value in description.get("patches", ()):
        columns[j][i] = float(value)
    return columns


def drawn(count: int, seed: int, low: float, span: float, step: float = 0) -> "array[float]":
    """Numbers from [low, low + span), rounded down to multiples of any step. Do not change them."""
    if not span:
        return array("d", [low]) * count
    return _drawn(count, seed, low, span, step)


@lru_cache(maxsize=_DRAWS_KEPT)
def _drawn(count: int, seed: int, low: float, span: float, step: float) -> "array[float]":
    if numpy := sys.modules.get("numpy"):  # the same numbers, ten times as fast
        entries = low + span * numpy.random.RandomState([seed]).random_sample(count)
        return array("d", (numpy.floor(entries / step) * step + 0.0 if step else entries).tobytes())
    fraction = Random(seed).random  # whose sequence is the same in every version of Python
    if step:
        return array("d", [floor((low + span * fraction()) / step) * step for _ in range(count)])
    return array("d", [low + span * fraction() for _ in range(count)])


def _kronecker(outer: Columns, inner: Columns) -> "list[array[float]]":
    return [array("d", [a * b for a in left for b in right]) for left in outer for right in inner]


def _make_symmetric(columns: "list[array[float]]", added_to_diagonal: float) -> None:
    for j, column in enumerate(columns):
        column[:j] = array("d", [earlier[j] for earlier in columns[:j]])
        column[j] += added_to_diagonal
