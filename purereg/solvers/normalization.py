"""Normalizing columns, (x − centre) / spread, by rescaling their summary instead of the rows."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.design.basis import Basis, Extent
from purereg.design.batch import Batch
from purereg.design.gram import Gram
from purereg.design.layout import Layout
from purereg.design.rows import Rows
from purereg.design.summary import Summary
from purereg.errors import PureregError
from purereg.solvers.fit import in_floats
from purereg.solvers.passes import Passes

# A variance this small beside the column's mean square is rounding: the column is constant.
_CONSTANT = 1e-13
_LARGEST_RESPONSE_EXPONENT = 505


class Moments(NamedTuple):
    """Weighted means and covariances of the slots' columns and, last, of the response."""

    gram: Matrix
    weight: float
    means: list[float]
    covariance: Matrix

    @classmethod
    def of(cls, gram: Matrix) -> Moments:
        weight = gram[0, 0]
        means = gram[:, 0] / weight
        return cls(gram, weight, means.column(), gram / weight - means * means.T)

    def deviations(self) -> list[float]:
        """Population standard deviations: 0 for a constant column."""
        return [
            math.sqrt(variance) if variance > _CONSTANT * mean * mean else 0.0
            for variance, mean in zip(self.covariance.diagonal(), self.means)
        ]

    def squared_errors(self, coefficients: Matrix) -> list[float]:
        """The residual sum of squares for each column of coefficients in the basis."""
        backend, count = self.gram.backend, coefficients.shape[1]
        extended = backend.stack([coefficients.T, Matrix.full(count, 1, -1.0)])
        sums = ((extended @ self.gram) * extended) @ Matrix.full(len(self.gram), 1, 1.0)
        return [max(total, 0.0) for total in sums.column()]


def full_gram(summary: Summary, layout: Layout, backend: Backend) -> Matrix:
    return in_floats(Gram.of(summary, layout, absorb=False).matrix).on(backend)


class Quadratic(NamedTuple):
    """The cost ½ βᵀG β − cᵀβ, up to a constant. Its gradient is G β − c."""

    gram: Matrix
    target: Matrix


class Normalization(NamedTuple):
    """Each slot's column in the basis becomes (column − centre) · scale. Scale 0 leaves it out."""

    centres: list[float]
    scales: list[float]
    response_shift: float
    response_unit: float

    @classmethod
    def of(
        cls, method: str, moments: Moments, layout: Layout, basis: Basis,
        dropped: Collection[int] = (), ranges: list[float] | None = None,
    ) -> Normalization:  # fmt: skip
        """`centred` is for a penalty on unscaled columns. The others are the user's choices."""
        if abs(basis.exponents[-1]) > _LARGEST_RESPONSE_EXPONENT:
            raise PureregError(
                "No float can hold the square of this response, which the cost is. Rescale it, or "
                "use --solver direct without a penalty."
            )
        intercept, deviations = layout.design.intercept, moments.deviations()
        spreads = ranges if method == "mean" else deviations if method == "zscore" else None
        centres = moments.means[:-1] if intercept else [0.0] * layout.size
        if method == "none":
            centres = [-shift for shift in basis.shifts(layout)]
        scales = [float(intercept)]
        for slot in range(1, layout.size):
            useless = not deviations[slot] and (intercept or not moments.means[slot])
            if slot in dropped or useless:
                scales.append(0.0)
            elif spreads and spreads[slot]:
                scales.append(1 / spreads[slot])
            else:
                scales.append(2.0 ** max(min(basis.exponent_of(layout, slot), 1000), -1000))
        return cls([0.0, *centres[1:]], scales, basis.shift[-1], 2.0 ** basis.exponents[-1])

    def quadratic(self, moments: Moments) -> Quadratic:
        """Mean squared error over two on the normalized columns, in the response's own units."""
        centres, scales = [*self.centres, -self.response_shift], [*self.scales, self.response_unit]
        offsets = Matrix.from_columns([[mean - c for mean, c in zip(moments.means, centres)]])
        column = Matrix.from_columns([scales]).on(moments.gram.backend)
        offsets = offsets.on(column.backend)
        gram = (moments.covariance + offsets * offsets.T) * column * column.T
        unused = [float(not scale) for scale in self.scales]
        return Quadratic(plus_diagonal(gram[:-1, :-1], unused), gram[:-1, -1])

    def to_basis(self, beta: Matrix) -> Matrix:
        """Each column of normalized coefficients, for the columns of the basis."""
        scaled = beta * Matrix.from_columns([self.scales]) / self.response_unit
        offset = Matrix.from_columns([self.centres]).T @ scaled + self.response_shift
        return scaled - Matrix.from_columns([[1.0] + [0.0] * (len(beta) - 1)]) * offset

    def from_basis(self, coefficients: Matrix) -> Matrix:
        values = list(in_floats(coefficients).column())
        values[0] += self.response_shift + sum(v * c for v, c in zip(values, self.centres))
        unit = self.response_unit
        return Matrix([v * unit / scale if scale else 0.0 for v, scale in zip(values, self.scales)])

    def gradient(self, in_basis: Matrix) -> Matrix:
        """A gradient by the basis's coefficients, as one by the normalized ones."""
        return (in_basis - Matrix(self.centres) * in_basis[:1]) * Matrix(self.scales)


def plus_diagonal(square: Matrix, values: list[float]) -> Matrix:
    if not any(values):
        return square
    return square + Matrix.from_diagonal(values)


def column_ranges(passes: Passes) -> list[float]:
    """max − min of each slot's column. The summary does not hold these, so it takes a pass."""
    extent: Extent = passes.data.reduce(partial(_column_extent, passes.layout, passes.basis))
    return [0.0, *(high - low for low, high in zip(extent.least, extent.most))]


def _column_extent(layout: Layout, basis: Basis, batch: Batch) -> Extent:
    rows, stats = Rows.of(batch, layout.design, basis), batch.backend.column_stats
    dense = [column for panel in rows.panels if panel.shape[1] for column in stats(panel).columns()]
    by_slot = dict(zip(layout.dense_slots[1:], dense))
    columns = [
        by_slot.get(slot) or stats(rows.block_column(layout, slot).high).column()
        for slot in range(1, layout.size)
    ]
    return Extent([c[0] for c in columns], [c[1] for c in columns], [], batch.size)
