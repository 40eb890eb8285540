"""What a solver hands on, and the way from its basis to the formula's own columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.design.summary import Summary, many_digits
from purereg.solvers.least_squares import Solution, row_squares, row_sums
from purereg.solvers.passes import Passes

# Past these, evaluating the model in floats would cancel more than three or four digits.
_CANCELLING_TERMS, _CANCELLING_VARIANCE = 1e6, 1e8


class Path(NamedTuple):
    """The penalties tried, and the error of each on rows that it had not seen."""

    alphas: list[float]
    errors: list[float]
    spreads: list[float] | None  # standard errors over the folds


class Fit:
    """Coefficients are by slot in the basis, as floats or decimals, and so is all that follows.

    Their covariance is σ² (root rootᵀ + diag(diagonal)), or root middle rootᵀ if robust.
    """

    root: Matrix | None = None
    diagonal: list[Any] | None = None
    middle: Matrix | None = None
    inflation = 1.0
    cancels = False  # predictions need more than float arithmetic
    blur = 0.0  # times √((XᵀX)⁻¹ⱼⱼ), the size at which a coefficient is only rounding
    rss = explained = 0.0  # for two classes, the deviance and its fall from the null model
    classes: Sequence[str] = ()  # negative, then positive
    converged = True
    iterations: int | None = None
    history: Sequence[float] = ()
    alpha: float | None = None
    path: Path | None = None
    clusters: int | None = None

    def __init__(self, passes: Passes, summary: Summary, coefficients: Matrix) -> None:
        self.layout, self.basis, self.summary = passes.layout, passes.basis, summary
        self.coefficients, self.rows = coefficients, passes.data.tallies[0].used
        self.aliased: dict[int, dict[int, Any]] = {}  # each dropped slot, with its relation
        self.notes: list[str] = []

    def take_covariance(self, solution: Solution) -> None:
        self.root, self.diagonal, self.inflation = (
            solution.root,
            solution.diagonal,
            solution.inflation,
        )
        self.cancels = solution.inflation > _CANCELLING_VARIANCE

    def take_solution(self, solution: Solution) -> None:
        self.take_covariance(solution)
        about_shift = float(self.summary.dense.diagonal()[-1])
        self.cancels |= float(solution.magnitude) > _CANCELLING_TERMS * about_shift

    @cached_property
    def total_squares(self) -> float:
        """The response's sum of squares that R² refers to."""
        last = self.summary.dense.column(-1)
        with many_digits():
            about_mean = last[-1] - last[0] * last[0] / self.summary.dense[0, 0]
        return max(float(about_mean if self.layout.design.intercept else last[-1]), 0.0)

    @property
    def dense_moments(self) -> dict[int, tuple[float, float]]:
        """The weighted mean and mean square of each dense column of the basis, by slot."""
        dense, slots = self.summary.dense, self.layout.dense_slots
        sums, squares = list(map(float, dense.column(0))), list(map(float, dense.diagonal()))
        # An exact summary has every slot among its dense columns.
        positions = range(len(slots)) if self.summary.cells else slots
        return {
            slot: (sums[i] / sums[0], squares[i] / sums[0]) for slot, i in zip(slots, positions)
        }

    @property
    def slots(self) -> list[int]:
        """Those that have a coefficient."""
        return [slot for slot in self.layout.active if slot not in self.aliased]

    def formula_coefficients(self, coefficients: Matrix | None = None) -> list[Any]:
        """For the formula's own columns, still scaled by powers of two."""
        values = (self.coefficients if coefficients is None else coefficients).column()
        number, converted = _number_type(values), list(values)
        with many_digits():
            for source, target, multiple in self.basis.expansion(self.layout, number):
                converted[target] += multiple * values[source]
            converted[0] += number(self.basis.shift[-1])
        return converted

    def formula_variances(self) -> list[Any]:
        """Likewise their variances, without the factor σ²."""
        assert self.root is not None
        size, number = (
            self.layout.size,
            _number_type(self.root.diagonal() or self.diagonal or [0.0]),
        )
        mixtures: dict[int, list[Any]] = {}
        with many_digits():
            for source, target, multiple in self.basis.expansion(self.layout, number):
                if target not in mixtures:
                    mixtures[target] = [number(slot == target) for slot in range(size)]
                mixtures[target][source] += multiple
            variances = self._variances(self.root)
            for slot, extra in enumerate(self.diagonal or ()):
                variances[slot] += extra
            if mixtures:
                mixed = Matrix.from_columns(list(mixtures.values())).T @ self.root
                for (target, mixture), variance in zip(mixtures.items(), self._variances(mixed)):
                    extras = (m * m * extra for m, extra in zip(mixture, self.diagonal or ()))
                    variances[target] = variance + sum(extras)
        return variances

    def _variances(self, root: Matrix) -> list[Any]:
        if self.middle is None:
            return list(row_squares(root))
        root = in_floats(root).on(self.middle.backend)
        return [max(value, 0.0) for value in row_sums((root @ self.middle) * root).column()]

    def in_data_units(self, slot: int, value: Any) -> float | None:
        """A coefficient or its standard error. None if no float can hold it."""
        exponent = self.basis.exponents[-1] - self.basis.exponent_of(self.layout, slot)
        return rescaled(value, exponent)


def rescaled(value: Any, exponent: int) -> float | None:
    """value · 2^exponent, or None past the range in which floats keep their digits."""
    if exponent or type(value) is not float:
        with many_digits():
            result = float(Decimal(value) * Decimal(2) ** exponent)
    else:
        result = value
    return result + 0.0 if not value or 1e-310 < abs(result) < math.inf else None


def in_floats(matrix: Matrix) -> Matrix:
    if not _holds_decimals(matrix):
        return matrix
    return Matrix.wrap([list(map(float, c)) for c in matrix.data], matrix.shape, matrix.backend)


def in_doubles(matrix: Matrix, precise: bool) -> Double:
    """With what rounding to floats loses, if `precise`."""
    high = in_floats(matrix)
    if not precise or high is matrix:
        return Double(high, None, precise)
    with many_digits():
        lost = [
            [float(x - Decimal(h)) for x, h in zip(*pair)] for pair in zip(matrix.data, high.data)
        ]
    return Double(high, Matrix.wrap(lost, matrix.shape, matrix.backend), True)


def _holds_decimals(matrix: Matrix) -> bool:
    return type(matrix.data) is list and all(matrix.shape) and any(
        isinstance(value, Decimal) for value in matrix.data[0]
    )  # fmt: skip


def _number_type(values: list[Any]) -> Callable[[Any], Any]:
    return Decimal if any(isinstance(value, Decimal) for value in values) else float
