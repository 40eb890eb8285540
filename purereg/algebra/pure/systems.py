"""Small dense linear systems on lists. `Factorization` takes floats and decimals alike."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from operator import mul
from typing import Any, NamedTuple


def _dot(a: Iterable[Any], b: Iterable[Any]) -> Any:
    """Stops at the end of the shorter argument."""
    return sum(map(mul, a, b))


dot: Callable[[Any, Any], Any] = getattr(math, "sumprod", _dot)


def square_root(number: Any) -> Any:
    return number.sqrt() if isinstance(number, Decimal) else math.sqrt(number)


class Candidate(NamedTuple):
    """A column, split into its fit on the accepted columns and what is left."""

    row: list[Any]  # its row of the Cholesky factor, less the diagonal
    coefficients: list[Any]  # its least-squares coefficients on the accepted columns
    pivot: Any  # its residual sum of squares


class Factorization:
    """G = L Lᵀ and W = L⁻ᵀ, grown a column at a time so that the caller can refuse one."""

    def __init__(self) -> None:
        self._lower: list[list[Any]] = []  # rows of L, up to the diagonal
        self._inverse: list[list[Any]] = []  # rows of W, from the diagonal on

    def __len__(self) -> int:
        return len(self._lower)

    def project(self, products: list[Any]) -> Candidate:
        """`products` are a column's products with each accepted column, and then with itself."""
        row: list[Any] = []
        for product, lower in zip(products, self._lower):
            row.append((product - _dot(row, lower)) / lower[-1])
        coefficients = [dot(inverse, row[i:]) for i, inverse in enumerate(self._inverse)]
        return Candidate(row, coefficients, products[-1] - dot(row, row))

    def accept(self, candidate: Candidate) -> None:
        norm = square_root(candidate.pivot)
        self._lower.append([*candidate.row, norm])
        for inverse, coefficient in zip(self._inverse, candidate.coefficients):
            inverse.append(-coefficient / norm)
        self._inverse.append([1 / norm])

    def inverse_root(self) -> list[list[Any]]:
        """The columns of W."""
        rows = [[row[0] * 0] * i + row for i, row in enumerate(self._inverse)]
        return list(map(list, zip(*rows)))


def eliminate(a: list[list[float]], b: list[list[float]]) -> list[list[float]] | None:
    """Solve A X = B, all given as rows, by Gaussian elimination with partial pivoting."""
    size = len(a)
    rows = [left + right for left, right in zip(a, b)]
    for j in range(size):
        best = max(range(j, size), key=lambda i: abs(rows[i][j]))
        rows[j], rows[best] = rows[best], rows[j]
        if rows[j][j] == 0:
            return None
        for row in rows[j + 1 :]:
            ratio = row[j] / rows[j][j]
            row[j:] = [x - ratio * p for x, p in zip(row[j:], rows[j][j:])]
    solution: list[list[float]] = []
    for j in reversed(range(size)):
        rest = rows[j][size:]
        for entry, known in zip(rows[j][j + 1 : size], solution):
            rest = [x - entry * k for x, k in zip(rest, known)]
        solution.insert(0, [x / rows[j][j] for x in rest])
    return solution
