"""The middle M of a sandwich B M B, in its two forms, and how each is put between the bread."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.decimals import DecimalMatrix
from purereg.algebra.double import Double
from purereg.algebra.precision import TOLERANCE, AnyMatrix, Precision
from purereg.algebra.pure.systems import dot
from purereg.inference.covariance import Covariance
from purereg.solvers.inverse import Inverse, row_squares


class SquareMeat(NamedTuple):
    """M itself."""

    matrix: AnyMatrix
    precision: Precision
    sizes: list[float]  # the diagonal of the sum of squares that its errors are relative to
    cancellation: float = 1.0  # by which those errors exceed the precision's
    is_difference: bool = False  # of sums of squares, so that it may not be semi-definite

    @classmethod
    def of(cls, matrix: AnyMatrix, precision: Precision, cancellation: float = 1.0) -> SquareMeat:
        return cls(matrix, precision, list(map(float, matrix.diagonal())), cancellation)

    def error(self, precision: Precision) -> float:
        """Of a variance, relative to the terms that it is the sum of."""
        return max(precision.error, self.precision.error * self.cancellation)

    def in_floats(self, bread: Inverse) -> Covariance:
        matrix = self.precision.rounded(self.matrix).on(bread.root.backend)
        return Covariance(1.0, None, bread.times(bread.times(matrix).T))

    def whole(self, bread: Inverse) -> AnyMatrix:
        return bread.times(bread.times(self.matrix).T)


class FactorMeat(NamedTuple):
    """U with M = U Uᵀ, for few clusters. Nothing is squared before it has had to cancel."""

    columns: Double

    @property
    def sizes(self) -> list[float]:
        return row_squares(self.columns.high)

    def error(self, precision: Precision) -> float:
        return factor_error(precision)

    def in_floats(self, bread: Inverse) -> Covariance:
        return Covariance(1.0, Double(bread.times(self.columns.rounded()), None, False))

    def squared(self) -> SquareMeat:
        """In floats."""
        columns = self.columns.rounded()
        return SquareMeat.of(columns @ columns.T, Precision.FAST)

    def half(self, bread: Inverse) -> DecimalMatrix:
        half: DecimalMatrix = bread.times(DecimalMatrix.sum_of(self.columns.parts))
        return half


def factor_error(precision: Precision) -> float:
    """Unsquared sums pass their error to a standard error, so a variance gets off lightly."""
    return max(precision.error, Precision.PRECISE.error) ** 2 / TOLERANCE


def rounded_bread(bread: Inverse, backend: Backend) -> Inverse:
    root = bread.precision.rounded(bread.root).on(backend)
    diagonal = bread.diagonal and list(map(float, bread.diagonal))
    variances = list(map(float, bread.variances))
    return Inverse(root, diagonal, Precision.FAST, variances, bread.inflation)


def term_sizes(bread: Inverse, diagonal: list[float]) -> list[float]:
    """For each variance, the size of the terms that add up to it, from the meat's diagonal."""
    squares, sizes = bread.root * bread.root, Matrix(diagonal)
    terms = squares @ (squares.T @ sizes)
    if bread.diagonal is not None:
        terms += sizes * Matrix(bread.diagonal) * Matrix(bread.diagonal)
    return list(terms.column())


def root_of(square: DecimalMatrix, sizes: list[Decimal], error: float) -> DecimalMatrix:
    """F with F Fᵀ = square, which may be singular: Cholesky's method, with pivoting."""
    rows: list[list[Decimal]] = [[] for _ in sizes]
    left = {j: variance for j, variance in enumerate(square.diagonal()) if sizes[j]}
    floor = Decimal(error) * max(Decimal(0), *(left[j] / sizes[j] for j in left))
    while left:
        pivot = max(left, key=lambda j: left[j] / sizes[j])
        if left[pivot] <= floor * sizes[pivot]:
            break
        length, known = left[pivot].sqrt(), list(rows[pivot])
        for j, (row, product) in enumerate(zip(rows, square.column(pivot))):
            row.append((product - dot(row, known)) / length if j in left else Decimal(0))
            if j in left:
                left[j] -= row[-1] * row[-1]
        del left[pivot]
    return DecimalMatrix([row or [Decimal(0)] for row in rows]).T
