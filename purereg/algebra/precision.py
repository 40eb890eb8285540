"""The three precisions in which sums are taken and solved, and when each one is enough.

A fit starts with the fast one, estimates its own error, and moves on only if it must.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias

from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.double import Double
from purereg.algebra.matrix import Matrix
from purereg.algebra.protocol import Backend
from purereg.algebra.pure import PYTHON, PythonBackend

# What a precision computes with: float and Matrix, or else Decimal and DecimalMatrix.
Number: TypeAlias = Any
AnyMatrix: TypeAlias = Any

# The estimated relative error that is accepted. Results are promised to 1e-10, and an estimate is
# typical and not a bound, so there is a margin of four.
TOLERANCE = 2.5e-11
# On little data more precision is nearly free, so more is asked: this much for each row, but not
# less than the tightest tolerance that floats can meet.
TOLERANCE_PER_ROW, TIGHTEST_TOLERANCE = 1e-15, 1e-13
# Up to this many columns a solve in decimals takes milliseconds.
NARROW = 40
# From this many columns on, a precise solve factors the well-conditioned ones in floats, and
# refines the result to this error.
WIDE, WIDE_ERROR = 60, 1e-40
# Past this many columns a whole solve in decimals takes minutes.
WIDEST_IN_DECIMALS = 300
# Exact sums of up to this many products take about a second.
FEW_PRODUCTS = 10_000_000
# Few clusters are large ones, whose sums differ most in scale, and cost little to keep unsquared.
FEW_CLUSTERS = 64
# Past these ratios of the terms' squares to their sum's, evaluating a model in floats would cancel
# three or four digits: of a prediction, and of its variance.
CANCELLING_TERMS, CANCELLING_VARIANCE = 1e6, 1e8


class Precision(Enum):
    """Each value is the error of a sum of products, relative to the lengths of its two columns."""

    FAST = 2.3e-16  # sums in floats, solved in floats
    PRECISE = 2e-30  # sums in pairs of floats, solved in decimals
    EXACT = 1e-60  # sums in Python's integers, solved in decimals

    def __init__(self, error: float) -> None:
        self.error = error
        self.extended = error < sys.float_info.epsilon / 2  # it goes beyond floats

    @property
    def finer(self) -> Precision | None:
        return {Precision.FAST: Precision.PRECISE, Precision.PRECISE: Precision.EXACT}.get(self)

    @classmethod
    def of_precise_moments(cls, backend: Backend) -> Precision:
        """The kernel in pure Python gives more digits than the specification asks."""
        kernel = getattr(backend.precise_moments, "__func__", None)
        return cls.EXACT if kernel is PythonBackend.precise_moments else cls.PRECISE

    def withstands(self, inflation: float) -> bool:
        """Whether the inverse of a cross-product matrix keeps its 10 digits.

        `inflation` is the largest variance inflation factor, by which errors in the sums grow.
        """
        return self.error * inflation <= TOLERANCE

    def number(self, value: Number) -> Number:
        return Decimal(value) if self.extended else float(value)

    def matrix(self, columns: list[list[Number]], backend: Backend = PYTHON) -> AnyMatrix:
        """From columns of this precision's own numbers."""
        return DecimalMatrix(columns) if self.extended else Matrix.from_columns(columns).on(backend)

    def beside(self, parts: Sequence[AnyMatrix]) -> AnyMatrix:
        """The matrices side by side."""
        if not self.extended:
            return parts[0].backend.stack(parts)
        return DecimalMatrix([column for part in parts for column in part.columns()], len(parts[0]))

    def factor(self, gram: AnyMatrix) -> AnyMatrix | None:
        """W with W Wᵀ = gram⁻¹, or None unless it is positive definite."""
        return gram.factor() if self.extended else gram.backend.factor(gram)

    def rounded(self, matrix: AnyMatrix) -> Matrix:
        return self.double(matrix, False).high

    def of_double(self, values: Double) -> AnyMatrix:
        return DecimalMatrix.sum_of(values.parts) if self.extended else values.high

    def double(self, matrix: AnyMatrix, precise: bool = True) -> Double:
        if not self.extended:
            return Double(matrix, None, False)
        if not matrix.shape[1]:
            return Double(Matrix.zeros(len(matrix), 0), None, precise)
        return double_of(matrix.columns(), precise)


def double_of(columns: list[list[Number]], precise: bool) -> Double:
    """Columns of floats or decimals as floats, and if `precise`, what that rounding loses."""
    high = [list(map(float, column)) for column in columns]
    if not precise:
        return Double(Matrix.from_columns(high), None, False)
    with many_digits():
        low = [
            [float(Decimal(value) - Decimal(rounded)) for value, rounded in zip(*pair)]
            for pair in zip(columns, high)
        ]
    return Double(Matrix.from_columns(high), Matrix.from_columns(low), True)


def rescaled(value: Number, exponent: int) -> float | None:
    """value · 2^exponent, or None past the range in which floats keep their digits."""
    if exponent:
        with many_digits():
            result = float(Decimal(value) * Decimal(2) ** exponent)
    else:
        result = float(value)
    return result + 0.0 if not value or 1e-310 < abs(result) < math.inf else None
