"""Sandwiches for a model with a large category, without a matrix of levels by levels.

The bread is B = R Rᵀ + D, where R is narrow and D is diagonal, and not 0 only for those levels. So

    B M B = R (RᵀM R) Rᵀ + (D M R) Rᵀ + R (D M R)ᵀ + D M D,

and the last part is diagonal too, unless some cluster has rows of two levels.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.keyed_sums import sums_by_code
from purereg.algebra.precision import Precision
from purereg.design.gram import Gram, largest_category
from purereg.design.model_matrix import ModelMatrix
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

    def between(self, bread: Inverse, floats: Inverse) -> Assembled:
        """What may cancel is taken with the bread, and the rest with the same in `floats`."""
        precision, backend = bread.precision, floats.root.backend
        gram = self.gram if precision.extended else self.gram.rounded(backend)
        product = gram.product(bread.root)
        inner = precision.rounded(bread.root.T @ product)
        return _assembled(floats, inner, precision.rounded(product).on(backend), Matrix(self.sizes))


class LevelClusters(NamedTuple):
    """M = U Uᵀ, where U has a column for each cluster, and is sparse in the levels' rows."""

    sums: ClusterSums
    matrix: ModelMatrix

    @property
    def sizes(self) -> list[float]:
        dense, slots = self.sums.dense.rounded(), self.matrix.columns.dense_slots
        found: list[float] = list(reduce(add, map(self._squares, self.sums.sparse)).column())
        for slot, squares in zip(slots, (dense * dense).T.row_sums().column()):
            found[slot] = squares
        return found

    def error(self, precision: Precision) -> float:
        return factor_error(precision)

    def between(self, bread: Inverse, floats: Inverse) -> Assembled:
        whitened, levels = self._whitened(bread), self._levels
        backend, clusters = whitened.backend, levels.cells
        products = Double(backend.take(whitened, clusters) * levels.values.rounded(), None, False)
        shared = sums_by_code([products], levels.slots, self.matrix.size).high
        assembled = _assembled(floats, whitened.T @ whitened, shared, self._squares(levels))
        if len(backend.unique(clusters)[0]) == len(clusters):  # none has rows of two levels
            return assembled
        halves = self._halves(whitened, floats)
        if len(whitened) > self.matrix.size:
            whole = reduce(add, (half.T @ half for half in halves))
            return assembled._replace(covariance=Covariance(1.0, None, whole))
        root = Double(Matrix.vstack(list(halves)).T, None, False)
        return Assembled(Covariance(1.0, root), assembled.terms, factor_error(Precision.FAST))

    @property
    def _levels(self) -> Entries:
        """Those of the large category."""
        columns = self.matrix.columns
        effects: dict[int | None, Entries] = dict(zip(columns.design.categorical, self.sums.sparse))
        return effects[largest_category(columns)]

    def _whitened(self, bread: Inverse) -> Matrix:
        """UᵀR. The baseline's sums are the constant's less all the levels', so this cancels."""
        dense, precise = self.sums.dense, bread.precision.extended
        backend = dense.high.backend
        root = bread.precision.double(bread.root).on(backend)
        parts = [
            dense.column(j)._replace(precise=precise).times(root.rows([slot]))
            for j, slot in enumerate(self.matrix.columns.dense_slots)
        ]
        for cells, slots, values in self.sums.sparse:
            products = root.taken(backend, slots).times(values)
            parts.append(sums_by_code([products], cells, len(dense.high)))
        return reduce(Double.plus, parts).rounded()

    def _halves(self, whitened: Matrix, floats: Inverse) -> Iterator[Matrix]:
        """UᵀB = (UᵀR) Rᵀ + UᵀD, a slab of clusters at a time."""
        start, diagonal = 0, Matrix(floats.diagonal).T
        for slab in self.sums.rounded().written_out(self.matrix):
            end = start + len(slab.high)
            yield whitened[start:end] @ floats.root.T + slab.high * diagonal
            start = end

    def _squares(self, entries: Entries) -> Matrix:
        values = entries.values.rounded()
        squares = Double(values * values, None, False)
        return sums_by_code([squares], entries.slots, self.matrix.size).high


LevelMeat = LevelSquares | LevelClusters


def _assembled(bread: Inverse, inner: Matrix, shared: Matrix, squares: Matrix) -> Assembled:
    """From RᵀM R, and the levels' rows of M R and of M's diagonal."""
    root, diagonal, backend = bread.root, Matrix(bread.diagonal), shared.backend
    one, zero = Matrix.identity(len(inner)), Matrix.zeros(len(inner), len(inner))
    middle = Matrix.vstack([backend.stack([inner, one]), backend.stack([one, zero])])
    own = squares * diagonal * diagonal
    terms = (root * root) @ Matrix.from_columns([inner.diagonal()]) + own
    both = Double(backend.stack([root, shared * diagonal]), None, False)
    return Assembled(Covariance(1.0, both, middle, own), terms.column(), Precision.FAST.error)
