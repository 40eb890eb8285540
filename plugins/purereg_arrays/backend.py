"""A backend over any library with NumPy's functions. A subclass supplies `xp` and `_convert`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from purereg.backend_kit import (
    LEAST_CURVATURE,
    Matrix,
    Panels,
    PythonBackend,
    Shift,
    check_operation,
)
from purereg_arrays import descent, sums
from purereg_arrays.blocks import shifted_blocks

_COMPARISONS = {"equal": "__eq__", "less": "__lt__"}
# A column of whole numbers within this range is tabulated instead of sorted.
_TABULATED_RANGE = 1 << 16
_SMALL_TRIANGLE = 64


class ArrayBackend(PythonBackend):
    vectorized = True
    xp: Any
    device = "cpu"
    summed_rows = 256  # the most rows that one product may add up, for wide data
    block_entries = 1 << 16  # a block of shifted rows stays in the second-level cache

    def _convert(self, data: Any) -> Any:
        """A list or another library's array as one of `xp`, copied only if it must be."""
        raise NotImplementedError

    def quiet(self) -> AbstractContextManager[Any]:
        """Silence warnings about overflow and NaN, which the core reads from the results."""
        return nullcontext()

    def source(self, matrix: Matrix) -> Any:
        """The matrix as an array of any number type."""
        if type(matrix.data) is list:
            return self.vector(matrix.data).reshape(matrix.shape[::-1]).T
        return self._convert(matrix.data)

    def array(self, matrix: Matrix) -> Any:
        return self.vector(self.source(matrix))

    def vector(self, values: Any) -> Any:
        return self.xp.asarray(values, dtype=self.xp.float64, device=self.device)

    def positions(self, column: Matrix) -> Any:
        return self.xp.asarray(self.source(column)[:, 0], dtype=self.xp.int64)

    def zeros(self, *shape: int) -> Any:
        return self.xp.zeros(shape, dtype=self.xp.float64, device=self.device)

    def wrap(self, array: Any) -> Matrix:
        if array.ndim == 1:
            array = array[:, None]
        return Matrix.wrap(array, (array.shape[0], array.shape[1]), self)

    def stack(self, panels: Panels) -> Matrix:
        if len(panels) == 1:
            return self.wrap(self.array(panels[0]))
        return self.wrap(self.xp.concatenate([self.array(panel).T for panel in panels]).T)

    def take(self, matrix: Matrix, rows: Matrix) -> Matrix:
        return self.wrap(self.vector(self.source(matrix)[self.positions(rows)]))

    def nonzero(self, column: Matrix) -> Matrix:
        return self.wrap(self.xp.where(self.source(column)[:, 0] != 0)[0])

    def unique(self, column: Matrix) -> tuple[Matrix, Matrix]:
        xp, entries = self.xp, self.array(column)[:, 0]
        if len(entries):
            least, most = float(entries.min()), float(entries.max())
            if -_TABULATED_RANGE < least <= most < _TABULATED_RANGE:
                whole = xp.asarray(entries, dtype=xp.int64)
                if bool((whole == entries).all()):
                    whole -= int(least)
                    present = xp.bincount(whole) > 0
                    values = self.vector(xp.where(present)[0]) + least
                    return self.wrap(values), self.wrap((xp.cumsum(present, 0) - 1)[whole])
        values, codes = xp.unique(entries, return_inverse=True)
        return self.wrap(values), self.wrap(codes)

    def elementwise(self, operation: str, a: Matrix, b: Matrix | float | None = None) -> Matrix:
        check_operation(operation)
        left = self.array(a)
        with self.quiet():
            if b is None:
                return self.wrap(getattr(self.xp, operation)(left))
            right = self.array(b) if isinstance(b, Matrix) else float(b)
            if operation in _COMPARISONS:
                return self.wrap(self.vector(getattr(left, _COMPARISONS[operation])(right)))
            function = getattr(self.xp, "pow" if operation == "power" else operation)
            return self.wrap(function(left, right))

    def matmul(self, a: Matrix, b: Matrix) -> Matrix:
        with self.quiet():
            return self.wrap(self.array(a) @ self.array(b))

    def solve(self, a: Matrix, b: Matrix) -> Matrix | None:
        try:
            return self.wrap(self.xp.linalg.solve(self.array(a), self.array(b)))
        except self.xp.linalg.LinAlgError:
            return None

    def factor(self, gram: Matrix) -> Matrix | None:
        try:
            upper = self.xp.linalg.cholesky(self.array(gram)).T
            if not bool(self.xp.isfinite(upper.diagonal().sum())):
                return None
            return self.wrap(self._triangular_inverse(upper))
        except self.xp.linalg.LinAlgError:
            return None

    def _triangular_inverse(self, upper: Any) -> Any:
        """By halves, as NumPy has only the general inverse, at eight times the work."""
        if len(upper) <= _SMALL_TRIANGLE:
            return self.xp.linalg.inv(upper)
        half, inverse = len(upper) // 2, self.zeros(*upper.shape)
        inverse[:half, :half] = self._triangular_inverse(upper[:half, :half])
        inverse[half:, half:] = self._triangular_inverse(upper[half:, half:])
        inverse[:half, half:] = -inverse[:half, :half] @ upper[:half, half:] @ inverse[half:, half:]
        return inverse

    def column_stats(self, matrix: Matrix) -> Matrix:
        xp, least, most, totals = self.xp, [], [], []
        with self.quiet():
            # Along a transposed block the reductions are contiguous, and the sums pairwise.
            for _, block in shifted_blocks(self, [matrix], [0.0] * matrix.shape[1]):
                least.append(xp.amin(block[1:], 1))
                most.append(xp.amax(block[1:], 1))
                totals.append(block[1:].sum(1))
            mean = xp.stack(totals, 1).sum(1) / len(matrix)
            return self.wrap(
                xp.stack([xp.amin(xp.stack(least), 0), xp.amax(xp.stack(most), 0), mean])
            )

    def normalize(self, matrix: Matrix, centres: Shift, spreads: Shift) -> Matrix:
        with self.quiet():
            normalized = self.array(matrix) - self.vector(centres)
            normalized /= self.vector(spreads)
        return self.wrap(normalized)

    def linear(self, panels: Panels, shift: Shift, coefficients: Matrix) -> Matrix:
        factors = self.array(coefficients).T
        result = self.zeros(len(factors), len(panels[0]))
        with self.quiet():
            for rows, block in shifted_blocks(self, panels, shift):
                result[:, rows] = factors @ block
        return self.wrap(result.T)

    def moments(self, panels: Panels, shift: Shift, weights: Matrix | None) -> Matrix:
        with self.quiet():
            return self.wrap(sums.moments(self, panels, shift, weights))

    def precise_moments(
        self, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
    ) -> list[Matrix]:
        with self.quiet():
            return list(map(self.wrap, sums.precise_moments(self, panels, shift, roots, low)))

    def group_sums(self, panels: Panels, codes: Matrix, count: int, precise: bool) -> list[Matrix]:
        with self.quiet():
            return list(map(self.wrap, sums.group_sums(self, panels, codes, count, precise)))

    def logistic(
        self, logits: Matrix, outcomes: Matrix, weights: Matrix | None
    ) -> tuple[float, Matrix, Matrix]:
        xp = self.xp
        with self.quiet():
            sign = 2.0 * self.array(outcomes) - 1.0
            margin = sign * self.array(logits)
            # Working from the smaller probability keeps every digit at large logits.
            odds = xp.exp(-xp.abs(margin))
            larger = 1.0 / (1.0 + odds)
            smaller = odds * larger
            losses = xp.log1p(odds) - xp.clip(margin, None, 0.0)
            if weights is not None:
                losses *= self.array(weights)
            errors = sign * xp.where(margin > 0, smaller, larger)
            curvatures = xp.clip(smaller * larger, LEAST_CURVATURE, None)
            return float(losses.sum()), self.wrap(errors), self.wrap(curvatures)

    def descend(
        self, gram: Matrix, target: Matrix, l1: Matrix, anchor: Matrix,
        rate: float, steps: int, tolerance: float,
    ) -> tuple[Matrix, list[float]]:  # fmt: skip
        c, shrinkage, origin = (self.array(vector)[:, 0] for vector in (target, l1, anchor))
        with self.quiet():
            beta, costs = descent.descend(
                self, self.array(gram), c, shrinkage, origin, rate, steps, tolerance
            )
        return self.wrap(beta), costs
