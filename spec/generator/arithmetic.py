"""Linear algebra on decimals. A matrix is a list of columns."""

from collections.abc import Iterable
from decimal import Context, Decimal
from operator import mul

Vector = list[Decimal]
Columns = list[Vector]

# Without traps, decimals give the NaN and infinities that IEEE 754 does.
CONTEXT = Context(prec=120, traps=[])
ZERO, ONE = Decimal(0), Decimal(1)
U = Decimal(2.0**-53)  # the relative error of one rounding to float64


def total(values: Iterable[Decimal]) -> Decimal:
    return sum(values, ZERO)


def dot(a: Iterable[Decimal], b: Iterable[Decimal]) -> Decimal:
    return total(map(mul, a, b))


def length(vector: Vector) -> Decimal:
    return dot(vector, vector).sqrt()


def sizes(vector: Vector) -> Vector:
    return [abs(x) for x in vector]


def transposed(matrix: Columns) -> Columns:
    return [list(row) for row in zip(*matrix)]


def times(matrix: Columns, vector: Vector) -> Vector:
    return [dot(row, vector) for row in zip(*matrix)]


def cross_products(columns: Columns, weights: Vector) -> Columns:
    products = [[ZERO] * len(columns) for _ in columns]
    for i, column in enumerate(columns):
        weighted = list(map(mul, column, weights))
        for j in range(i + 1):
            products[i][j] = products[j][i] = dot(weighted, columns[j])
    return products


def row_norm(matrix: Columns) -> Decimal:
    """The largest sum of a row's magnitudes."""
    return max((total(map(abs, row)) for row in zip(*matrix)), default=ZERO)


def inverse(matrix: Columns) -> Columns:
    """Gauss-Jordan elimination, on columns."""
    size = len(matrix)
    work = [column + [Decimal(i == j) for i in range(size)] for j, column in enumerate(matrix)]
    for j in range(size):
        best = max((abs(work[i][j]), i) for i in range(j, size))[1]
        work[j], work[best] = work[best], work[j]
        pivot = work[j] = [x / work[j][j] for x in work[j]]
        for i, column in enumerate(work):
            if i != j and column[j]:
                work[i] = [x - column[j] * p for x, p in zip(column, pivot)]
    return [column[size:] for column in work]


def shrunk(value: Decimal, amount: Decimal) -> Decimal:
    return max(abs(value) - amount, ZERO).copy_sign(value)
