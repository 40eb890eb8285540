"""The 17 kernels over an Array API namespace. A subclass gives `name` and `namespace`."""

import math
import operator
from collections.abc import Callable
from typing import Any

from purereg.backend_kit import (
    LEAST_CURVATURE,
    Matrix,
    Panels,
    PureregError,
    PythonBackend,
    Shift,
    check_operation,
)
from purereg_arrays import dense, devices, sums
from purereg_arrays.erfcx import erfcx
from purereg_arrays.library import Library

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {"equal": operator.eq, "less": operator.lt}
# What libraries most often lack that only resemble the standard, or follow an early edition.
_TELLTALES = ("astype", "concat", "linalg", "permute_dims", "searchsorted", "unique_values")


class ArrayBackend(PythonBackend):
    """A backend for any library that follows the Array API standard and has float64.

    Unless a device is named, each kernel runs on the device where its arrays already are.
    """

    vectorized = True
    namespace: Any
    device: str | None = None

    def __init__(self, device: str | None = None) -> None:
        namespace = getattr(self, "namespace", None)
        if missing := [name for name in _TELLTALES if not hasattr(namespace, name)]:
            raise PureregError(
                f"The namespace of the {self.name} backend lacks {', '.join(missing)}. Set "
                "`namespace` to a module that follows the Array API standard of 2023.12 or later."
            )
        devices.named(namespace, self.name, device)
        self.device = device

    @property
    def subnormals(self) -> bool:
        """Whether arithmetic keeps numbers below 2.2e-308. JAX on a CPU takes them for zero."""
        with self.library() as library:
            return float((library.floats([math.ulp(0.0)]) * 2.0**100)[0]) != 0

    def library(self, *operands: Any) -> Library:
        """The operations for one kernel's call. Override this to use a subclass of `Library`."""
        xp = self.namespace
        usual = devices.named(xp, self.name, self.device)
        if self.device is None:
            arrays = [x.data for x in operands if isinstance(x, Matrix)]
            for device in (x.device for x in arrays if devices.is_native(xp, x)):
                if device != usual and devices.has_float64(xp, device):
                    return Library(xp, device)
        return Library(xp, usual)

    def wrap(self, array: Any) -> Matrix:
        """An array as this backend's result. A vector becomes a column."""
        if array.ndim == 1:
            array = array[:, None]
        return Matrix.wrap(array, (array.shape[0], array.shape[1]), self)

    def stack(self, panels: Panels) -> Matrix:
        with self.library(*panels) as library:
            arrays = [library.array(panel) for panel in panels]
            return self.wrap(arrays[0] if len(arrays) == 1 else library.joined(arrays))

    def take(self, matrix: Matrix, rows: Matrix) -> Matrix:
        with self.library(matrix, rows) as library:
            taken = library.rows_at(library.source(matrix), library.positions(rows))
            return self.wrap(library.floats(taken))

    def nonzero(self, column: Matrix) -> Matrix:
        with self.library(column) as library:
            return self.wrap(library.xp.nonzero(library.source(column)[:, 0] != 0)[0])

    def unique(self, column: Matrix) -> tuple[Matrix, Matrix]:
        with self.library(column) as library:
            values, codes = library.unique(library.array(column)[:, 0])
            return self.wrap(values), self.wrap(codes)

    def elementwise(self, operation: str, a: Matrix, b: Matrix | float | None = None) -> Matrix:
        check_operation(operation)
        with self.library(a, b) as library:
            xp, left = library.xp, library.array(a)
            if b is None:
                return self.wrap(getattr(xp, operation)(left))
            right = library.array(b) if isinstance(b, Matrix) else float(b)
            if operation in _COMPARISONS:
                return self.wrap(xp.astype(_COMPARISONS[operation](left, right), xp.float64))
            return self.wrap(_ARITHMETIC[operation](left, right))

    def column_stats(self, matrix: Matrix) -> Matrix:
        with self.library(matrix) as library:
            return self.wrap(sums.column_stats(library, matrix))

    def normalize(self, matrix: Matrix, centres: Shift, spreads: Shift) -> Matrix:
        with self.library(matrix) as library:
            normalized = library.array(matrix) - library.floats(centres)
            normalized /= library.floats(spreads)
            return self.wrap(normalized)

    def linear(self, panels: Panels, shift: Shift, coefficients: Matrix) -> Matrix:
        with self.library(*panels, coefficients) as library:
            factors = library.array(coefficients).T
            products = (factors @ block for _, block in library.shifted_blocks(panels, shift))
            return self.wrap(library.side_by_side(products, factors.shape[0], len(panels[0])).T)

    def transposed_linear(self, panels: Panels, shift: Shift, values: Matrix) -> Matrix:
        with self.library(*panels, values) as library:
            factors = library.array(values)
            total = library.zeros(len(shift) + 1, values.shape[1])
            for rows, block in library.shifted_blocks(panels, shift):
                total += block @ factors[rows, :]
            return self.wrap(total)

    def moments(self, panels: Panels, shift: Shift, weights: Matrix | None) -> Matrix:
        with self.library(*panels, weights) as library:
            return self.wrap(sums.moments(library, panels, shift, weights))

    def precise_moments(
        self, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
    ) -> list[Matrix]:
        with self.library(*panels, roots, low) as library:
            return list(map(self.wrap, sums.precise_moments(library, panels, shift, roots, low)))

    def group_sums(self, panels: Panels, codes: Matrix, count: int, precise: bool) -> list[Matrix]:
        with self.library(*panels, codes) as library:
            return list(map(self.wrap, sums.group_sums(library, panels, codes, count, precise)))

    def logistic(
        self, logits: Matrix, outcomes: Matrix, weights: Matrix | None
    ) -> tuple[float, Matrix, Matrix]:
        with self.library(logits, outcomes, weights) as library:
            xp = library.xp
            sign = 2.0 * library.array(outcomes) - 1.0
            margin = sign * library.array(logits)
            # Working from the smaller probability keeps every digit at large logits.
            odds = xp.exp(-xp.abs(margin))
            larger = 1.0 / (1.0 + odds)
            smaller = odds * larger
            losses = xp.log1p(odds) - xp.clip(margin, None, 0.0)
            if weights is not None:
                losses *= library.array(weights)
            errors = sign * xp.where(margin > 0, smaller, larger)
            curvatures = xp.clip(smaller * larger, LEAST_CURVATURE, None)
            loss = float(library.row_totals(losses.T)[0])
            return loss, self.wrap(errors), self.wrap(curvatures)

    def erfcx(self, column: Matrix) -> Matrix:
        with self.library(column) as library:
            return self.wrap(erfcx(library.array(column)))

    def matmul(self, a: Matrix, b: Matrix) -> Matrix:
        with self.library(a, b) as library:
            return self.wrap(library.array(a) @ library.array(b))

    def solve(self, a: Matrix, b: Matrix) -> Matrix | None:
        with self.library(a, b) as library:
            solution = library.solve(library.array(a), library.array(b))
            return None if solution is None else self.wrap(solution)

    def factor(self, gram: Matrix) -> Matrix | None:
        with self.library(gram) as library:
            root = dense.factor(library, library.array(gram))
            return None if root is None else self.wrap(root)

    def descend(
        self, gram: Matrix, target: Matrix, l1: Matrix, anchor: Matrix,
        rate: float, steps: int, tolerance: float,
    ) -> tuple[Matrix, list[float]]:  # fmt: skip
        with self.library(gram, target, l1, anchor) as library:
            c, shrinkage, origin = (library.array(vector)[:, 0] for vector in (target, l1, anchor))
            beta, costs = dense.descend(
                library, library.array(gram), c, shrinkage, origin, rate, steps, tolerance
            )
            return self.wrap(beta), costs

    def sweep(
        self, gram: Matrix, target: Matrix, l1: Matrix, start: Matrix, sweeps: int, tolerance: float
    ) -> tuple[Matrix, bool]:
        # Each update waits for the one before, so array calls would only add their overhead.
        beta, settled = super().sweep(gram, target, l1, start, sweeps, tolerance)
        with self.library(gram, target, l1, start) as library:
            return self.wrap(library.array(beta)), settled
