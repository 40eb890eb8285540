"""Elementwise operations on lists, with IEEE results where Python would raise."""

import math
import operator
from collections.abc import Callable
from typing import Any

from purereg.errors import UsageError


def _is_odd(number: float) -> bool:
    return number % 2 == 1


def _failed_power(base: float, exponent: float) -> float:
    if base < 0 and not float(exponent).is_integer():
        return math.nan
    return math.copysign(math.inf, base) if _is_odd(exponent) else math.inf


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": math.pow,
    "equal": lambda a, b: 1.0 if a == b else 0.0,
    "less": lambda a, b: 1.0 if a < b else 0.0,
    "negative": operator.neg,
    "abs": abs,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "log10": math.log10,
    "log1p": math.log1p,
    "sin": math.sin,
    "cos": math.cos,
}

# What IEEE 754 gives for the arguments that Python refuses. Any other is NaN.
_REFUSED: dict[str, Callable[..., float]] = {
    "divide": lambda a, b: a * math.copysign(math.inf, b),
    "power": _failed_power,
    "exp": lambda a: math.inf,
    "log": lambda a: -math.inf if a == 0 else math.nan,
    "log10": lambda a: -math.inf if a == 0 else math.nan,
    "log1p": lambda a: -math.inf if a == -1 else math.nan,
}


def check(operation: str) -> None:
    if operation not in _OPERATIONS:
        raise UsageError(f"No elementwise operation '{operation}'. Use {', '.join(_OPERATIONS)}.")


def apply(operation: str, *columns: list[Any]) -> list[Any]:
    check(operation)
    function = _OPERATIONS[operation]
    try:
        return list(map(function, *columns))
    except (ValueError, ArithmeticError):
        refused: Callable[..., float] = _REFUSED.get(operation, lambda *_: math.nan)

    def guarded(*arguments: float) -> Any:
        try:
            return function(*arguments)
        except (ValueError, ArithmeticError):
            return refused(*arguments)

    return list(map(guarded, *columns))
