"""Small matrices of 76-digit decimals, for the solves that floats would get wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from functools import cached_property
from operator import add, mul, sub, truediv
from typing import Any

from purereg.algebra.matrix import Matrix
from purereg.algebra.pure.systems import Factorization, dot

# Four machine words of digits, which leaves 16 to spare beyond the most precise sums.
_CONTEXT = Context(prec=76, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])

Selection = slice | Sequence[int]


def many_digits() -> AbstractContextManager[Any]:
    """Arithmetic on decimals, and so on a `DecimalMatrix`, belongs inside this context."""
    return localcontext(_CONTEXT)


class DecimalMatrix:
    """It has those operators of `Matrix` that a solve needs, so one algorithm serves both."""

    def __init__(self, columns: list[list[Decimal]], height: int | None = None) -> None:
        self._columns = columns
        self.shape = (len(columns[0]) if columns else height or 0, len(columns))

    @classmethod
    def sum_of(cls, parts: Sequence[Matrix]) -> DecimalMatrix:
        """The sum of matrices of floats, without rounding."""
        with many_digits():
            columns = [
                [sum(map(Decimal, entry), Decimal(0)) for entry in zip(*column)]
                for column in zip(*(part.columns() for part in parts))
            ]
        return cls(columns, len(parts[0]))

    def columns(self) -> list[list[Decimal]]:
        return self._columns

    def column(self, position: int = 0) -> list[Decimal]:
        return self._columns[position]

    def diagonal(self) -> list[Decimal]:
        return [self._columns[j][j] for j in range(min(self.shape))]

    def tolist(self) -> list[list[Decimal]]:
        return self.T.columns()

    @cached_property
    def T(self) -> DecimalMatrix:
        height, width = self.shape
        rows = list(map(list, zip(*self._columns))) if width else [[] for _ in range(height)]
        transposed = DecimalMatrix(rows, width)
        transposed.T = self
        return transposed

    def times(self, vector: list[Decimal]) -> list[Decimal]:
        return [Decimal(dot(row, vector)) for row in self.tolist()]

    def factor(self) -> DecimalMatrix | None:
        """As `Backend.factor`: W with W Wᵀ = self⁻¹, or None unless it is positive definite."""
        factorization = Factorization()
        for j, column in enumerate(self._columns):
            candidate = factorization.project(column[: j + 1])
            if not candidate.pivot > 0:
                return None
            factorization.accept(candidate)
        return DecimalMatrix(factorization.inverse_root())

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: tuple[Selection, Selection]) -> DecimalMatrix:
        rows, columns = (
            range(size)[picked] if isinstance(picked, slice) else picked
            for picked, size in zip(key, self.shape)
        )
        picked = [list(map(self._columns[j].__getitem__, rows)) for j in columns]
        return DecimalMatrix(picked, len(rows))

    def __matmul__(self, other: DecimalMatrix) -> DecimalMatrix:
        return DecimalMatrix(list(map(self.times, other.columns())), len(self))

    def __add__(self, other: DecimalMatrix) -> DecimalMatrix:
        return self._entrywise(add, other)

    def __sub__(self, other: DecimalMatrix) -> DecimalMatrix:
        return self._entrywise(sub, other)

    def __mul__(self, other: DecimalMatrix) -> DecimalMatrix:
        return self._entrywise(mul, other)

    def __truediv__(self, other: DecimalMatrix) -> DecimalMatrix:
        return self._entrywise(truediv, other)

    def __neg__(self) -> DecimalMatrix:
        return DecimalMatrix([[-x for x in column] for column in self._columns], len(self))

    def _entrywise(self, operation: Callable[..., Decimal], other: DecimalMatrix) -> DecimalMatrix:
        """`other` has the same shape, or is one column, which serves for each."""
        operands = other.columns() * self.shape[1] if other.shape[1] == 1 else other.columns()
        results = [list(map(operation, a, b)) for a, b in zip(self._columns, operands)]
        return DecimalMatrix(results, len(self))
