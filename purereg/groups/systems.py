"""Many small least-squares systems, solved at once.

Each number of the usual algorithm is here a column with a row for each system. A system that is
singular gets NaN or infinities, which fail every test of accuracy.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add, mul
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra import precision as tiers
from purereg.algebra.precision import Precision
from purereg.solvers.least_squares import MOST_NARROW_INFLATION

Square = list[list[Matrix]]


class Systems(NamedTuple):
    """The solutions, with what `solvers.closed_form` finds of one."""

    root: Square  # W, with W Wᵀ = (XᵀX)⁻¹
    coefficients: list[Matrix]
    rss: Matrix
    magnitude: Matrix
    inflation: Matrix

    @classmethod
    def of(cls, products: Square) -> Systems:
        """From XᵀX, with a last row and column for y."""
        *xty, yty = products[-1]
        squares = [products[j][j] for j in range(len(xty))]
        root = _inverse_root(products, len(xty))
        projections = [dot(column, xty) for column in zip(*root)]
        beta = [dot(row, projections) for row in root]
        magnitude = dot(map(mul, beta, beta), squares) + yty
        inflation = reduce(larger, (dot(row, row) * square for row, square in zip(root, squares)))
        return cls(root, beta, yty - dot(projections, projections), magnitude, inflation)

    def variance_of(self, multiples: Sequence[Matrix]) -> Matrix:
        """aᵀ (XᵀX)⁻¹ a."""
        projections = [dot(column, multiples) for column in zip(*self.root)]
        return dot(projections, projections)

    def are_accurate(self, rows: Matrix, values: list[Matrix], variances: list[Matrix]) -> Matrix:
        """1 where a single fit would keep its result in floats, by the same estimate of the error.

        `values` are the formula's coefficients, and `variances` their diagonal of (XᵀX)⁻¹.
        """
        error, df = Precision.FAST.error, rows - len(values)
        tolerance = larger(rows * tiers.TOLERANCE_PER_ROW, tiers.TIGHTEST_TOLERANCE)
        noise = error * (self.magnitude * self.inflation).apply("sqrt") / tolerance
        within_errors = noise.apply("less", (self.rss / df).apply("sqrt"))
        within_values = [
            (noise * variance.apply("sqrt")).apply("less", abs(value))
            for value, variance in zip(values, variances)
        ]
        return all_of(
            (-df).apply("less", 0.0),
            tolerance.apply("less", tiers.TOLERANCE),
            self.inflation.apply("less", MOST_NARROW_INFLATION),
            (error * self.inflation).apply("less", tolerance),
            (error * self.magnitude).apply("less", tolerance * self.rss),
            larger(within_errors, all_of(*within_values)),
        )


def dot(a: Iterable[Matrix], b: Iterable[Matrix]) -> Matrix:
    return reduce(add, (x * y for x, y in zip(a, b)))


def larger(a: Matrix, b: Matrix | float) -> Matrix:
    return (a + b + abs(a - b)) / 2.0


def all_of(*masks: Matrix) -> Matrix:
    return reduce(mul, masks)


def _inverse_root(gram: Square, size: int) -> Square:
    """R⁻¹, for Cholesky's factor in G = RᵀR. Both are upper triangular, and grow by a column."""
    zero = gram[0][0] * 0.0
    r = [[zero] * size for _ in range(size)]
    w = [[zero] * size for _ in range(size)]
    for j in range(size):
        for i in range(j + 1):
            rest = gram[i][j] - sum((r[k][i] * r[k][j] for k in range(i)), zero)
            r[i][j] = rest.apply("sqrt") if i == j else rest / r[i][i]
        w[j][j] = 1.0 / r[j][j]
        for i in range(j):
            w[i][j] = -dot(w[i][i:j], (r[k][j] for k in range(i, j))) / r[j][j]
    return w
