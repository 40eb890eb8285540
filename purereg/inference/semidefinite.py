"""The remedy for a covariance with negative variances: its negative eigenvalues become zero."""

from __future__ import annotations

from decimal import Decimal
from functools import cache
from itertools import combinations

from purereg.algebra.decimals import DecimalMatrix
from purereg.algebra.precision import NARROW, AnyMatrix, Number, Precision, double_of
from purereg.algebra.pure.systems import square_root
from purereg.errors import PureregError, option
from purereg.inference.covariance import Covariance
from purereg.inference.meat import SquareMeat
from purereg.solvers.estimate import Estimate
from purereg.solvers.inverse import Inverse

# Eigenvalues of this many coefficients take about a minute.
MOST_COEFFICIENTS = 300
# Jacobi's method converges quadratically, and needs about ten sweeps.
_MOST_SWEEPS = 60
# An eigenvalue is negative beyond doubt at this many rounding errors for each coefficient.
_MARGIN = 10


def is_indefinite(meat: SquareMeat, bread: Inverse, kept: list[int]) -> bool:
    """Beyond rounding. B M B has as many negative eigenvalues as M has."""
    precision = meat.precision
    slack = _MARGIN * len(kept) * max(precision.error, Precision.PRECISE.error)
    columns = [list(column) for column in meat.matrix[kept, kept].columns()]
    for j, position in enumerate(kept):
        size = meat.sizes[position] + 1 / float(bread.variances[position])
        columns[j][j] += precision.number(slack * size)
    shifted = precision.matrix(columns)
    return (
        precision.factor(shifted if precision.extended else shifted.on(bread.root.backend)) is None
    )


def without_negative_part(whole: AnyMatrix, estimate: Estimate) -> Covariance:
    """Eigenvalues depend on the basis. As in R, these are for the coefficients that are printed."""
    matrix, kept = estimate.matrix, estimate.positions
    if len(kept) > MOST_COEFFICIENTS:
        raise PureregError(
            "Clustered by two columns, the covariance is not positive semi-definite, and its "
            f"{len(kept):,} coefficients are past the limit of {MOST_COEFFICIENTS} for mending "
            f"that. Give {option('cluster')} one column, or use fewer terms."
        )
    mixtures = matrix.mixtures(Precision.PRECISE)
    units = {position: Decimal(2) ** matrix.exponent_of(position) for position in kept}

    def to_printed(values: list[Decimal]) -> list[Decimal]:
        sums = (sum(values[q] * m for q, m in mixtures.get(p, {p: 1}).items()) for p in kept)
        return [total * units[p] for p, total in zip(kept, sums)]

    def to_basis(printed: list[Decimal]) -> list[Decimal]:
        values = {p: value / units[p] for p, value in zip(kept, printed)}

        @cache
        def at(p: int) -> Decimal:
            others = sum(at(q) * m for q, m in mixtures.get(p, {}).items() if q != p)
            return values[p] - others if p in values else Decimal(0)

        return list(map(at, range(matrix.size)))

    half = [to_printed(list(map(Decimal, column))) for column in whole.columns()]
    printed = list(map(to_printed, DecimalMatrix(half).tolist()))
    is_precise = len(kept) <= NARROW or any(matrix.basis.exponents)
    precision = Precision.PRECISE if is_precise else Precision.FAST
    pairs = _eigenpairs([list(map(precision.number, row)) for row in printed], precision)
    root = [
        to_basis([Decimal(x) * Decimal(value).sqrt() for x in vector])
        for value, vector in pairs
        if value > 0
    ]
    return Covariance(1.0, double_of(root or [[0.0] * matrix.size], is_precise))


def _eigenpairs(
    rows: list[list[Number]], precision: Precision
) -> list[tuple[Number, list[Number]]]:
    """By Jacobi's rotations, which keep the digits of small entries where units differ."""
    size, negligible = len(rows), precision.number(precision.error)
    vectors = [[precision.number(i == j) for j in range(size)] for i in range(size)]
    for _ in range(_MOST_SWEEPS):
        is_diagonal = True
        for p, q in combinations(range(size), 2):
            if abs(rows[p][q]) > negligible * square_root(abs(rows[p][p] * rows[q][q])):
                _annihilate(rows, vectors, p, q)
                is_diagonal = False
        if is_diagonal:
            break
    return [(rows[j][j], vectors[j]) for j in range(size)]


def _annihilate(rows: list[list[Number]], vectors: list[list[Number]], p: int, q: int) -> None:
    """Rotate in the plane of p and q, so that their entry becomes zero."""
    first, second, shared = rows[p][p], rows[q][q], rows[p][q]
    cotangent = (second - first) / (2 * shared)  # of twice the angle
    tangent = 1 / (abs(cotangent) + square_root(1 + cotangent * cotangent))
    if cotangent < 0:
        tangent = -tangent
    cosine = 1 / square_root(1 + tangent * tangent)
    sine = tangent * cosine
    for matrix in (rows, vectors):
        pairs = list(zip(matrix[p], matrix[q]))
        matrix[p] = [cosine * a - sine * b for a, b in pairs]
        matrix[q] = [sine * a + cosine * b for a, b in pairs]
    rows[p][p], rows[q][q] = first - tangent * shared, second + tangent * shared
    rows[p][q] = rows[q][p] = shared * 0
    for row, with_p, with_q in zip(rows, rows[p], rows[q]):
        row[p], row[q] = with_p, with_q
