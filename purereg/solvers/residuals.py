"""Evaluating fitted coefficients on rows: predictions, their variances, and residuals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.double import Double
from purereg.design.basis import Basis
from purereg.design.batch import Batch, outcomes
from purereg.design.layout import Layout
from purereg.design.rows import Rows, scaled
from purereg.solvers.fit import Fit, in_doubles
from purereg.solvers.least_squares import row_sums

# Rows times columns of a product with the covariance's root that are held at once.
_SLAB, _FEWEST_ROWS = 1 << 18, 1 << 10


class Evaluator(NamedTuple):
    """All values are in the basis: the response is scaled, and shifted where it says so."""

    layout: Layout
    basis: Basis
    classes: Sequence[str]
    coefficients: Double
    root: Double | None
    diagonal: Matrix | None

    @classmethod
    def of(cls, fit: Fit) -> Evaluator:
        root = None if fit.root is None else in_doubles(fit.root, fit.cancels)
        diagonal = None if root is None or not fit.diagonal else Matrix(fit.diagonal)
        coefficients = in_doubles(fit.coefficients, fit.cancels)
        return cls(fit.layout, fit.basis, fit.classes, coefficients, root, diagonal)

    def on(self, backend: Backend) -> Evaluator:
        def moved(double: Double) -> Double:
            low = None if double.low is None else double.low.on(backend)
            return Double(double.high.on(backend), low, double.precise)

        return self._replace(
            coefficients=moved(self.coefficients), root=self.root and moved(self.root)
        )

    def rows(self, batch: Batch) -> Rows:
        return Rows.of(batch, self.layout.design, self.basis, self.coefficients.precise)

    def fitted(self, rows: Rows) -> Double:
        """Less the response's shift. For two classes, the logit."""
        return rows.times(self.layout, self.coefficients)

    def residuals(self, batch: Batch, fitted: Double) -> tuple[Matrix, Matrix | None]:
        """y − ŷ, and for two classes also p (1 − p)."""
        if self.classes:
            actual = outcomes(batch.response, self.classes)
            return batch.backend.logistic(fitted.rounded(), actual, None)[1:]
        response = scaled(batch.response, self.basis.exponents[-1]) - self.basis.shift[-1]
        return (
            response - fitted.high if fitted.low is None else response - fitted.high - fitted.low
        ), None

    def variances(self, batch: Batch, middle: Matrix | None = None) -> Matrix:
        """xᵀ (XᵀWX)⁻¹ x for each row, or with `middle` xᵀ root middle rootᵀ x."""
        assert self.root is not None
        step = max(_SLAB // max(self.root.high.shape[1], 1), _FEWEST_ROWS)
        if batch.size > step:
            slabs = (batch.sliced(start, start + step) for start in range(0, batch.size, step))
            return batch.backend.stack([self.variances(slab, middle).T for slab in slabs]).T
        rows = self.rows(batch)
        whitened = rows.times(self.layout, self.root).rounded()
        variances = row_sums(whitened * (whitened if middle is None else whitened @ middle))
        if self.diagonal is not None:  # of indicators, which equal their squares
            variances += rows.times(self.layout, Double(self.diagonal, None, rows.precise)).high
        return variances

    def leverages(self, batch: Batch, curvatures: Matrix | None) -> Matrix:
        leverages = self.variances(batch)
        for factor in (batch.weights, curvatures):
            leverages = leverages if factor is None else leverages * factor
        return leverages
