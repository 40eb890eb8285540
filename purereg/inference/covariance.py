"""The covariance of the coefficients, which answers for any linear combinations of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.double import Double
from purereg.algebra.precision import Precision
from purereg.design.batch import Batch
from purereg.design.model_matrix import Combination, ModelMatrix
from purereg.design.rows import Rows
from purereg.solvers.inverse import Inverse, row_squares

# Rows times columns of a product with the root that are held at once, and the fewest rows.
_SLAB, _FEWEST_ROWS = 1 << 18, 1 << 10


class Covariance(NamedTuple):
    """scale · (root middle rootᵀ + diag(diagonal)), where an absent root or middle is the identity.

    A combination is applied to the root before anything is squared, so that its variance does not
    cancel. A middle is used only where the fit has checked that little cancels.
    """

    scale: float
    root: Double | None
    middle: Matrix | None = None
    diagonal: Matrix | None = None  # not 0 only for the levels of one category

    @classmethod
    def of_inverse(cls, inverse: Inverse, precise: bool) -> Covariance:
        """If `precise`, the variances of rows are worked out in pairs of floats too."""
        root = inverse.precision.double(inverse.root)._replace(precise=precise)
        return cls(1.0, root, None, Matrix(inverse.diagonal) if inverse.diagonal else None)

    def on(self, backend: Backend) -> Covariance:
        middle = None if self.middle is None else self.middle.on(backend)
        return self._replace(root=self.root and self.root.on(backend), middle=middle)

    def without(self, positions: Collection[int]) -> Covariance:
        """With no variance for these coefficients."""
        rows = self.middle if self.root is None else self.root.high
        if not positions or rows is None:
            return self
        kept = Matrix([float(position not in positions) for position in range(len(rows))])
        if self.root is None:
            return self._replace(middle=rows * kept * kept.T)
        diagonal = None if self.diagonal is None else self.diagonal * kept
        return self._replace(root=self.root.map(kept.__mul__), diagonal=diagonal)

    def of(self, combinations: Sequence[Combination]) -> Matrix:
        """A V Aᵀ / scale, for the matrix A whose rows are the combinations."""
        covariance = self._without_diagonal(combinations)
        if self.diagonal is None:
            return covariance
        multiples = _dense(combinations, len(self.diagonal)).on(covariance.backend)
        return covariance + (multiples * self.diagonal.T) @ multiples.T

    def variances(self, combinations: Sequence[Combination]) -> list[float]:
        """The diagonal of that."""
        variances = self._squares(self._whitened(combinations))
        if self.diagonal is not None:
            diagonal = self.diagonal.column()
            variances = [
                variance + sum(float(m) ** 2 * diagonal[p] for p, m in combination.items())
                for variance, combination in zip(variances, combinations)
            ]
        return [max(variance, 0.0) for variance in variances]

    def formula_variances(self, matrix: ModelMatrix) -> list[float]:
        """Those of the formula's own coefficients, over the scale, by position."""
        if self.root is not None:
            variances = self._squares(self.root.high)
        else:
            assert self.middle is not None
            variances = self.middle.diagonal()
        if self.diagonal is not None:
            variances = [a + b for a, b in zip(variances, self.diagonal.column())]
        mixtures = matrix.mixtures(Precision.PRECISE if self._has_low else Precision.FAST)
        if mixtures:
            for position, variance in zip(mixtures, self.variances(list(mixtures.values()))):
                variances[position] = variance
        return [max(variance, 0.0) for variance in variances]

    def of_rows(self, batch: Batch, matrix: ModelMatrix, multiples: Matrix | None = None) -> Matrix:
        """zᵀ V z for each row z of the model matrix: the variance of its linear predictor.

        With several of those, it is of their sum with `multiples`, which has a row for each row.
        """
        root = self.root or Double(Matrix.identity(matrix.size).on(batch.backend), None, False)
        step = max(_SLAB // max(root.width, 1), _FEWEST_ROWS)
        slabs = []
        for start in range(0, max(batch.size, 1), step):
            rows = matrix.rows(batch.sliced(start, start + step), root.precise)
            if multiples is None:
                whitened = rows.times(matrix.columns, root).rounded()
            else:
                whitened = _mixed(rows, matrix, root, multiples[start : start + step])
            variances = (whitened * self._through_middle(whitened)).row_sums()
            if self.diagonal is not None:  # of indicators, which equal their squares
                variances += rows.times(matrix.columns, Double(self.diagonal, None, False)).high
            slabs.append(variances)
        variances = Matrix.vstack(slabs)
        variances = variances if self.middle is None else abs(variances)
        return variances if self.scale == 1 else variances * self.scale

    @property
    def _has_low(self) -> bool:
        return self.root is not None and self.root.low is not None

    def _without_diagonal(self, combinations: Sequence[Combination]) -> Matrix:
        are_coefficients = all(list(combination.values()) == [1] for combination in combinations)
        if are_coefficients and self.root is None and self.middle is not None:
            positions = [position for combination in combinations for position in combination]
            return self.middle[positions, positions]
        whitened = self._whitened(combinations)
        return self._through_middle(whitened) @ whitened.T

    def _whitened(self, combinations: Sequence[Combination]) -> Matrix:
        """A root. This is where a combination may cancel, so every digit of the root is used."""
        if self.root is None:
            assert self.middle is not None
            return _dense(combinations, len(self.middle)).on(self.middle.backend)
        used = sorted({position for combination in combinations for position in combination})
        multiples = [[combination.get(p, 0) for combination in combinations] for p in used]
        if not self._has_low:
            floats = Matrix.from_columns([list(map(float, column)) for column in multiples])
            return floats @ self.root.high[used, :]
        with many_digits():
            decimals = DecimalMatrix([list(map(Decimal, column)) for column in multiples])
            return Precision.PRECISE.rounded(
                decimals @ DecimalMatrix.sum_of(self.root.rows(used).parts)
            )

    def _through_middle(self, whitened: Matrix) -> Matrix:
        return whitened if self.middle is None else whitened @ self.middle

    def _squares(self, whitened: Matrix) -> list[float]:
        if self.middle is None:
            return row_squares(whitened)
        return (self._through_middle(whitened) * whitened).row_sums().column()


def _mixed(rows: Rows, matrix: ModelMatrix, root: Double, multiples: Matrix) -> Matrix:
    parts = (root.rows(positions) for positions in matrix.by_output(range(matrix.size)))
    terms = [rows.times(matrix.columns, p).rounded() * multiples[:, a] for a, p in enumerate(parts)]
    return sum(terms[1:], terms[0])


def _dense(combinations: Sequence[Combination], size: int) -> Matrix:
    rows = [[float(combination.get(p, 0)) for p in range(size)] for combination in combinations]
    return Matrix.from_columns(rows).T
