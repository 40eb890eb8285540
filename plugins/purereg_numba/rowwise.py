"""Kernels whose work is one short step for each entry."""

import math
from typing import Any

import numpy as np

from purereg.backend_kit import LEAST_CURVATURE
from purereg_numba.compiler import bits_of, exact, float_with_bits, fma, two_sum, vectorized
from purereg_numba.table import load

_TILE = 128


@vectorized
def linear(table: Any, start: int, end: int, coefficients: Any, result: Any) -> None:
    tile = np.empty((len(coefficients), _TILE + 8))
    for first in range(start, end, _TILE):
        count = min(_TILE, end - first)
        load(table, first, count, tile)
        for i in range(count):
            tile[0, i] = 0.0
        for j in range(1, len(coefficients)):
            slope = coefficients[j]
            for i in range(count):
                tile[0, i] += slope * tile[j, i]
        for i in range(count):
            result[np.uint64(first + i)] = tile[0, i] + coefficients[0]


@exact
def column_stats(table: Any, height: int) -> Any:
    width = len(table[1])
    tile, stats, lost = np.empty((width + 1, _TILE + 8)), np.zeros((3, width)), np.zeros(width)
    for first in range(0, height, _TILE):
        count = min(_TILE, height - first)
        load(table, first, count, tile)
        for j in range(width):
            least = stats[0, j] if first else math.inf
            most = stats[1, j] if first else -math.inf
            total = 0.0
            for i in range(count):
                value = tile[j + 1, i]
                least, most, total = min(least, value), max(most, value), total + value
            stats[0, j], stats[1, j] = least, most
            stats[2, j], error = two_sum(stats[2, j], total)
            lost[j] += error
    for j in range(width):
        stats[2, j] = (stats[2, j] + lost[j]) / height
    return stats


@exact
def group_sums(table: Any, groups: Any, count: int) -> Any:
    size = len(table[1]) + 1
    tile, high, low = np.empty((size, _TILE + 8)), np.zeros((count, size)), np.zeros((count, size))
    for first in range(0, len(groups), _TILE):
        rows = min(_TILE, len(groups) - first)
        load(table, first, rows, tile)
        for i in range(rows):
            group = groups[first + i]
            if not 0 <= group < count:
                raise IndexError("a group's code is out of range")
            high[group, 0] += 1.0
            for j in range(1, size):
                total, error = two_sum(high[group, j], tile[j, i])
                high[group, j], low[group, j] = two_sum(total, low[group, j] + error)
    return high, low


@exact
def logistic(logits: Any, outcomes: Any) -> Any:
    size = len(logits)
    losses, errors, curvatures = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        sign = 2.0 * outcomes[i] - 1.0
        margin = sign * logits[i]
        # Working from the smaller probability keeps every digit at large logits.
        odds = _exp_of_negative(-abs(margin))
        larger = 1.0 / (1.0 + odds)
        smaller = odds * larger
        losses[i] = _log1p_below_one(odds) - (0.0 if margin > 0 else margin)
        errors[i] = sign * (smaller if margin > 0 else larger)
        curvatures[i] = max(smaller * larger, LEAST_CURVATURE)
    return losses, errors, curvatures


# Calls into the C library would keep the loop above from being vectorized: five times the cost.
_ROUNDER = 1.5 * 2.0**52
_LOG_2, _LOG_2_TAIL = math.log(2), 2.3190468138462996e-17
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / (2 * n + 1) for n in range(16, -1, -1))


@exact
def _exp_of_negative(x: float) -> float:
    """2ⁿ · exp(r) with |r| ≤ log(2) / 2, and 0 where floats stop being normal."""
    rounded = x * (1 / _LOG_2) + _ROUNDER
    n = rounded - _ROUNDER
    r = fma(-n, _LOG_2_TAIL, fma(-n, _LOG_2, x))
    series = 0.0
    for i in range(len(_EXP_SERIES)):
        series = fma(series, r, _EXP_SERIES[i])
    power: float = float_with_bits((bits_of(rounded) + 1023) << 52)
    return 0.0 if x < -708.0 else series * power


@exact
def _log1p_below_one(x: float) -> float:
    """log(1 + x) = 2 atanh(x / (2 + x)), where the argument is at most 1/3."""
    s = x / (2.0 + x)
    series = 0.0
    for i in range(len(_ATANH_SERIES)):
        series = fma(series, s * s, _ATANH_SERIES[i])
    return 2.0 * s * series
