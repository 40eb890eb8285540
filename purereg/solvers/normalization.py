"""Normalizing the columns of a fit. Their moments are rescaled, so that no row need be."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.normalize import Scaling
from purereg.algebra.precision import Number
from purereg.design.basis import MOST_EXPONENT, Basis, Extent
from purereg.design.batch import Batch
from purereg.design.columns import Columns
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.errors import PureregError, option

# A variance this small beside the column's mean square is rounding: the column is constant.
CONSTANT = 1e-13
# The square of a response that is scaled by a larger power of two is past the range of floats.
_LARGEST_RESPONSE_EXPONENT = 505


class ColumnStatistics(NamedTuple):
    """Weighted means and covariances of the slots' columns and, last, of the response."""

    gram: Matrix
    weight: float
    means: list[float]
    covariance: Matrix

    @classmethod
    def of(cls, gram: Matrix) -> ColumnStatistics:
        weight = gram[0, 0]
        means = gram[:, 0] / weight
        return cls(gram, weight, means.column(), gram / weight - means * means.T)

    def deviations(self) -> list[float]:
        """Population standard deviations: 0 for a constant column."""
        return [
            math.sqrt(variance) if variance > CONSTANT * mean * mean else 0.0
            for variance, mean in zip(self.covariance.diagonal(), self.means)
        ]


def full_gram(moments: Moments, columns: Columns, backend: Backend) -> Matrix:
    """XᵀWX with a row and a column for every slot, in floats."""
    return moments.precision.rounded(Gram.of(moments, columns, compact=False).matrix).on(backend)


class Quadratic(NamedTuple):
    """The cost ½ βᵀG β − cᵀβ, up to a constant. Its gradient is G β − c."""

    gram: Matrix
    target: Matrix


class Normalization(NamedTuple):
    """The way between coefficients of the basis's columns and those of the normalized ones."""

    matrix: ModelMatrix
    scaling: Scaling  # by slot
    used: list[bool]  # the other slots' coefficients stay 0

    @classmethod
    def of(
        cls,
        method: str,
        statistics: ColumnStatistics,
        matrix: ModelMatrix,
        dropped: Collection[int] = (),
        ranges: list[float] | None = None,
    ) -> Normalization:
        """`method` is the user's mean, zscore or none, or `centred` for a raw penalty."""
        columns, basis, intercept = matrix.columns, matrix.basis, matrix.design.intercept
        check_response(basis)
        deviations = statistics.deviations()
        chosen = {"mean": ranges, "zscore": deviations}.get(method) or [0.0] * columns.size
        centres = statistics.means[:-1] if intercept else [0.0] * columns.size
        if method == "none":
            centres = [-shift for shift in basis.shifts(columns)]
        spreads, used = [1.0], [intercept]
        for slot in range(1, columns.size):
            varies = deviations[slot] or (statistics.means[slot] and not intercept)
            used.append(bool(varies) and slot not in dropped)
            spreads.append(chosen[slot] or own_unit(matrix, slot))
        return cls(matrix, Scaling([0.0, *centres[1:]], spreads), used)

    @property
    def response_unit(self) -> float:
        return 2.0 ** self.matrix.basis.exponents[-1]

    @property
    def scales(self) -> list[float]:
        """By position: one over the spread, or 0 for a column that is not used."""
        by_slot = [1 / s if used else 0.0 for s, used in zip(self.scaling.spreads, self.used)]
        return by_slot * self.matrix.outputs

    def quadratic(self, statistics: ColumnStatistics) -> Quadratic:
        """Mean squared error over two on the normalized columns, in the response's own units."""
        centres = [*self.scaling.centres, -self.matrix.basis.shift[-1]]
        spreads = [*self.scaling.spreads, 1 / self.response_unit]
        means = Matrix.from_columns([statistics.means]).on(statistics.gram.backend).T
        gram = Scaling(centres, spreads).apply_to_products(means, statistics.covariance)
        if not all(self.used):
            mask = Matrix([*self.used, True])
            gram = gram * mask * mask.T
        return Quadratic(self.completed(gram[:-1, :-1]), gram[:-1, -1])

    def completed(self, gram: Matrix) -> Matrix:
        """With 1 on the diagonal for each column that is not used, so that it has an inverse."""
        return plus_diagonal(gram, [float(not used) for used in self.used] * self.matrix.outputs)

    def to_basis(self, beta: Matrix) -> Matrix:
        """Each column of normalized coefficients, for the columns of the basis."""
        slopes = beta * Matrix.from_columns([self.scales]) / self.response_unit
        offsets = self._by_output(self.scaling.centres).T @ slopes + self.matrix.basis.shift[-1]
        intercepts = self._by_output([1.0] + [0.0] * (self.matrix.columns.size - 1))
        return slopes - intercepts @ offsets

    def from_basis(self, coefficients: Sequence[Number]) -> Matrix:
        values = []
        for intercept, *slopes in self.matrix.by_output(list(map(float, coefficients))):
            offset = sum(b * centre for b, centre in zip(slopes, self.scaling.centres[1:]))
            values += [intercept + (self.matrix.basis.shift[-1] + offset), *slopes]
        unit = self.response_unit
        return Matrix([b * unit / scale if scale else 0.0 for b, scale in zip(values, self.scales)])

    def gradient(self, in_basis: Matrix) -> Matrix:
        """Turns columns of derivatives by the basis's coefficients into ones by the normalized."""
        by_intercepts = in_basis[self.matrix.positions([0]), :]
        centred = in_basis - self._by_output(self.scaling.centres) @ by_intercepts
        return centred * Matrix.from_columns([self.scales])

    def _by_output(self, by_slot: list[float]) -> Matrix:
        return Matrix.from_columns(self.matrix.spread_out([by_slot] * self.matrix.outputs))


def check_response(basis: Basis) -> None:
    if abs(basis.exponents[-1]) > _LARGEST_RESPONSE_EXPONENT:
        raise PureregError(
            "No float can hold the square of this response, which the cost is. Rescale it, or "
            f"use {option('solver', 'direct')} without a penalty."
        )


def own_unit(matrix: ModelMatrix, slot: int) -> float:
    """The spread that leads a column back to the data's own units."""
    exponent = matrix.basis.exponent_of(matrix.columns, slot)
    return 2.0 ** -max(min(exponent, MOST_EXPONENT), -MOST_EXPONENT)


def plus_diagonal(square: Matrix, values: list[float]) -> Matrix:
    if not any(values):
        return square
    return square + Matrix.from_diagonal(values)


def column_ranges(stream: Stream, matrix: ModelMatrix) -> list[float]:
    """max − min of each slot's column. The moments do not hold these, so it takes a pass."""
    extent: Extent = stream.reduce(partial(_column_extent, matrix))
    return [0.0, *(high - low for low, high in zip(extent.least, extent.most))]


def _column_extent(matrix: ModelMatrix, batch: Batch) -> Extent:
    rows, columns, stats = matrix.rows(batch), matrix.columns, batch.backend.column_stats
    dense = [column for panel in rows.panels if panel.shape[1] for column in stats(panel).columns()]
    by_slot = dict(zip(columns.dense_slots[1:], dense))
    found = [
        by_slot.get(slot) or stats(rows.indicator_column(columns, slot).high).column()
        for slot in range(1, columns.size)
    ]
    return Extent([c[0] for c in found], [c[1] for c in found], [], batch.size)
