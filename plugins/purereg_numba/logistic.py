"""The logistic function and the log loss, with exp and log1p written out so that they vectorize."""

import math
from typing import Any

import numpy as np

from purereg.backend_kit import LEAST_CURVATURE
from purereg_numba.compiler import bits_of, exact, float_with_bits, fma, inlined

_ROUNDER = 1.5 * 2.0**52
_LOG_2, _LOG_2_TAIL = math.log(2), 2.3190468138462996e-17
_EXP_SERIES = np.array([1 / math.factorial(n) for n in range(13, -1, -1)])
_ATANH_SERIES = np.array([1 / (2 * n + 1) for n in range(17, -1, -1)])


@exact
def logistic(logits: Any, outcomes: Any) -> Any:
    """In three loops, as the processor overlaps the iterations of short ones."""
    size = len(logits)
    losses, errors, curvatures = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        # Working from the smaller probability keeps every digit at large logits.
        curvatures[i] = _exp_of_negative(-abs(logits[i]))
    for i in range(size):
        losses[i] = _log1p_below_one(curvatures[i])
    for i in range(size):
        odds, sign = curvatures[i], 2.0 * outcomes[i] - 1.0
        margin, larger = sign * logits[i], 1.0 / (1.0 + odds)
        losses[i] -= 0.0 if margin > 0 else margin
        errors[i] = sign * (odds * larger if margin > 0 else larger)
        curvatures[i] = max(odds * larger * larger, LEAST_CURVATURE)
    return losses, errors, curvatures


@inlined
def _exp_of_negative(x: float) -> float:
    """2ⁿ · exp(r) with |r| ≤ log(2) / 2, and 0 where floats stop being normal."""
    rounded = x * (1 / _LOG_2) + _ROUNDER
    n = rounded - _ROUNDER
    r = fma(-n, _LOG_2_TAIL, fma(-n, _LOG_2, x))
    power: float = float_with_bits((bits_of(rounded) + 1023) << 52)
    return 0.0 if x < -708.0 else _polynomial(_EXP_SERIES, r) * power


@inlined
def _log1p_below_one(x: float) -> float:
    """log(1 + x) = 2 atanh(x / (2 + x)), where the argument is at most 1/3."""
    s = x / (2.0 + x)
    return 2.0 * s * _polynomial(_ATANH_SERIES, s * s)


@inlined
def _polynomial(coefficients: Any, x: float) -> float:
    """Horner's rule on the odd and the even powers side by side, from the highest down."""
    odd = even = 0.0
    for i in range(0, len(coefficients), 2):
        odd, even = fma(odd, x * x, coefficients[i]), fma(even, x * x, coefficients[i + 1])
    result: float = fma(odd, x, even)
    return result
