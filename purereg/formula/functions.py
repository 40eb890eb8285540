"""The functions that a formula may call, each with its derivative, over elementwise operations."""

import math
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import NamedTuple

from purereg.algebra import Matrix

# Floats of this size are whole numbers, so adding it rounds whatever is below 2^51.
_ROUNDER = 1.5 * 2.0**52
_FIRST_INFINITE_EXPONENT = 1024
_HOURS_A_DAY, _DAYS_A_WEEK = 24.0, 7.0
# Day 0 is 1970-01-01, a Thursday, and this is its number in Python's calendar.
_EPOCH_WEEKDAY, _EPOCH_ORDINAL = 4, 719_163


class Function(NamedTuple):
    value: Callable[[Matrix], Matrix]
    slope: Callable[[Matrix], Matrix] | None  # None for a part of a date, which moves in steps


def _floor(x: Matrix, steps: float = 1.0) -> Matrix:
    """The largest whole k with k / steps ≤ x."""
    nearest = (x * steps + _ROUNDER) - _ROUNDER
    return nearest - x.apply("less", nearest / steps)


def _remainder(whole: Matrix, divisor: float) -> Matrix:
    return whole - _floor(whole / divisor) * divisor


def _log2(x: Matrix) -> Matrix:
    """The nearest power of two is taken out first, so that its own logarithm is exact."""
    exponent = _floor(x.apply("log") / math.log(2) + 0.5)
    exponent -= exponent.apply("equal", _FIRST_INFINITE_EXPONENT)
    rest = x / Matrix.full(1, 1, 2.0) ** exponent
    return exponent + rest.apply("log") / math.log(2)


def _hour(days: Matrix) -> Matrix:
    """A full hour is found by the division that made it a fraction of a day, so it is exact."""
    return _remainder(_floor(days, _HOURS_A_DAY), _HOURS_A_DAY)


def _weekday(days: Matrix) -> Matrix:
    """Monday is 1."""
    return _remainder(_floor(days) + (_EPOCH_WEEKDAY - 1.0), _DAYS_A_WEEK) + 1.0


def _from_calendar(part: str, days: Matrix) -> Matrix:
    """Each day that occurs is looked up once."""
    from datetime import date

    def looked_up(day: float) -> float:
        if not 1 <= day + _EPOCH_ORDINAL <= date.max.toordinal():
            return math.nan
        return float(getattr(date.fromordinal(int(day) + _EPOCH_ORDINAL), part))

    whole = _floor(days)
    if math.isnan(whole.sum()):  # which `unique` does not take
        return Matrix.from_columns([list(map(looked_up, whole.column()))]).on(days.backend)
    distinct, codes = days.backend.unique(whole)
    return days.backend.take(Matrix.from_columns([list(map(looked_up, distinct.column()))]), codes)


def _elementwise(operation: str, slope: Callable[[Matrix], Matrix]) -> Function:
    return Function(methodcaller("apply", operation), slope)


FUNCTIONS = {
    "log": _elementwise("log", lambda x: 1.0 / x),
    "log2": Function(_log2, lambda x: 1 / math.log(2) / x),
    "log10": _elementwise("log10", lambda x: 1 / math.log(10) / x),
    "log1p": _elementwise("log1p", lambda x: 1.0 / (x + 1.0)),
    "sqrt": _elementwise("sqrt", lambda x: 0.5 / x.apply("sqrt")),
    "exp": _elementwise("exp", lambda x: x.apply("exp")),
    "abs": _elementwise("abs", lambda x: (-x).apply("less", 0.0) - x.apply("less", 0.0)),
    "sin": _elementwise("sin", lambda x: x.apply("cos")),
    "cos": _elementwise("cos", lambda x: -x.apply("sin")),
    "year": Function(partial(_from_calendar, "year"), None),
    "month": Function(partial(_from_calendar, "month"), None),
    "weekday": Function(_weekday, None),
    "hour": Function(_hour, None),
}
DATE_PARTS = [name for name, function in FUNCTIONS.items() if function.slope is None]
