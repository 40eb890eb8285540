"""Sandwiches for a model with a large category, without a matrix of levels by levels.

The bread is B = R Rᵀ + D, where R is narrow and D is diagonal, and not 0 only for those levels. So

    B M B = R (RᵀM R) Rᵀ + (D M R) Rᵀ + R (D M R)ᵀ + D M D,

and the last part is diagonal too, unless some cluster has rows of two levels.
"""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import as_table, sums_by_code
from purereg.algebra.precision import AnyMatrix, Precision
from purereg.design.columns import Columns
from purereg.design.gram import Gram, largest_category
from purereg.inference.cluster_sums import ClusterSums, Entries
from purereg.inference.covariance import Covariance
from purereg.inference.meat import factor_error
from purereg.solvers.inverse import Inverse


class Assembled(NamedTuple):
    """A covariance that was put together in floats."""

    covariance: Covariance
    terms: list[float]  # for each variance, the size of the parts that add up to it
    error: float  # relative to those


class LevelSquares(NamedTuple):
    """M as a sum over rows, each of which has one level."""

    gram: Gram
    precision: Precision
    cancellation: float  # by which its errors exceed the precision's

    @property
    def sizes(self) -> list[float]:
        return list(map(float, self.gram.squares()))

    def error(self, precision: Precision) -> float:
        return max(precision.error, self.precision.error * self.cancellation)

    def between(self, bread: Inverse) -> Assembled:
        """The products are taken in the bread's precision."""
        precision, root = bread.precision, bread.root
        gram = self.gram if precision.extended else self.gram.rounded(root.backend)
        product = gram.product(root)
        inner, shared = (precision.rounded(part) for part in (root.T @ product, product))
        return _assembled(bread, inner, shared, Matrix(self.sizes))


class LevelClusters(NamedTuple):
    """M = U Uᵀ, where U has a column for each cluster, and is sparse in the levels' rows."""

    sums: ClusterSums
    columns: Columns
    levels: Entries  # those of the large category

    @classmethod
    def of(cls, sums: ClusterSums, columns: Columns) -> LevelClusters:
        by_effect: dict[int | None, Entries] = dict(zip(columns.design.categorical, sums.sparse))
        return cls(sums, columns, by_effect[largest_category(columns)])

    @property
    def is_nested(self) -> bool:
        """Whether no cluster has rows of two levels, the baseline aside."""
        clusters = self.levels.cells
        return len(clusters.backend.unique(clusters)[0]) == len(clusters)

    @property
    def sizes(self) -> list[float]:
        dense = self.sums.dense.rounded()
        found: list[float] = list(reduce(add, map(self._squares, self.sums.sparse)).column())
        for slot, squares in zip(self.columns.dense_slots, (dense * dense).T.row_sums().column()):
            found[slot] = squares
        return found

    def error(self, precision: Precision) -> float:
        return factor_error(precision)

    def between(self, bread: Inverse) -> Assembled:
        whitened = self._whitened(bread)
        cells, slots, values = self.levels.cells, self.levels.slots, self.levels.values.rounded()
        backend, size, inner = whitened.backend, self.columns.size, whitened.T @ whitened
        products = Double(backend.take(whitened, cells) * values, None, False)
        shared = sums_by_code([products], slots, size).high
        assembled = _assembled(bread, inner, shared, self._squares(self.levels))
        if self.is_nested:
            return assembled
        # The levels' block is not diagonal, so the root is R RᵀU + D U, with a column per cluster.
        entries = sums_by_code(
            [Double(values, None, False)], cells * size + slots, len(whitened) * size
        )
        half = _root(bread) @ whitened.T + as_table(entries.high, size) * _diagonal(bread)
        covariance = Covariance(1.0, Double(half, None, False))
        return Assembled(covariance, assembled.terms, factor_error(Precision.FAST))

    def _whitened(self, bread: Inverse) -> Matrix:
        """UᵀR. The baseline's sums are the constant's less all the levels', so this cancels."""
        dense, precise = self.sums.dense, bread.precision.extended
        backend = dense.high.backend
        root = bread.precision.double(bread.root).on(backend)
        parts = [
            dense.column(j)._replace(precise=precise).times(root.rows([slot]))
            for j, slot in enumerate(self.columns.dense_slots)
        ]
        for cells, slots, values in self.sums.sparse:
            products = root.taken(backend, slots).times(values)
            parts.append(sums_by_code([products], cells, len(dense.high)))
        return reduce(Double.plus, parts).rounded()

    def _squares(self, entries: Entries) -> Matrix:
        values = entries.values.rounded()
        squares = Double(values * values, None, False)
        return sums_by_code([squares], entries.slots, self.columns.size).high


LevelMeat = LevelSquares | LevelClusters


def _assembled(bread: Inverse, inner: Matrix, shared: Matrix, squares: Matrix) -> Assembled:
    """From RᵀM R, and the levels' rows of M R and of M's diagonal."""
    root, diagonal, backend = _root(bread), _diagonal(bread), shared.backend
    one, zero = Matrix.identity(len(inner)), Matrix.zeros(len(inner), len(inner))
    middle = Matrix.vstack([backend.stack([inner, one]), backend.stack([one, zero])])
    own = squares * diagonal * diagonal
    terms = (root * root) @ Matrix(inner.diagonal()) + own
    both = Double(backend.stack([root, shared * diagonal]), None, False)
    return Assembled(Covariance(1.0, both, middle, own), terms.column(), Precision.FAST.error)


def _root(bread: Inverse) -> AnyMatrix:
    return bread.precision.rounded(bread.root)


def _diagonal(bread: Inverse) -> Matrix:
    return Matrix(list(map(float, bread.diagonal or ())))
