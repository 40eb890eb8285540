"""What a backend provides. Backends do arithmetic; every decision stays in the core.

`panels` are matrices with the same rows, read as if they stood side by side, and Z is
[1, panels − shift]. spec/SPEC.md gives the shapes, tolerances and edge cases.
"""

from collections.abc import Sequence
from typing import Protocol

from purereg.algebra.matrix import Matrix

Panels = Sequence[Matrix]
Shift = Sequence[float]


class Storage(Protocol):
    """Holding values, and picking rows."""

    def stack(self, panels: Panels) -> Matrix:
        """The panels side by side, in this backend's own storage."""

    def take(self, matrix: Matrix, rows: Matrix) -> Matrix:
        """The rows at the given positions."""

    def nonzero(self, column: Matrix) -> Matrix:
        """The positions of the entries that are not zero."""

    def unique(self, column: Matrix) -> tuple[Matrix, Matrix]:
        """The distinct values in rising order, and each entry's position among them."""


class RowKernels(Protocol):
    """The work that grows with the rows."""

    def elementwise(self, operation: str, a: Matrix, b: Matrix | float | None = None) -> Matrix:
        """One operation on each entry or pair of entries, with IEEE results for bad arguments."""

    def column_stats(self, matrix: Matrix) -> Matrix:
        """Three rows: each column's minimum, maximum and mean."""

    def normalize(self, matrix: Matrix, centres: Shift, spreads: Shift) -> Matrix:
        """(x − centre) / spread, column by column."""

    def linear(self, panels: Panels, shift: Shift, coefficients: Matrix) -> Matrix:
        """Z B."""

    def moments(self, panels: Panels, shift: Shift, weights: Matrix | None) -> Matrix:
        """Zᵀ diag(weights) Z."""

    def precise_moments(
        self, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
    ) -> list[Matrix]:
        """Matrices that add up to Zᵀ diag(roots²) Z to 28 digits, with `low` added to panels."""

    def group_sums(self, panels: Panels, codes: Matrix, count: int, precise: bool) -> list[Matrix]:
        """Matrices that add up to the sums of [1, panels] over the rows of each code."""

    def logistic(
        self, logits: Matrix, outcomes: Matrix, weights: Matrix | None
    ) -> tuple[float, Matrix, Matrix]:
        """The summed log loss, each row's y − p, and each row's p (1 − p)."""


class DenseAlgebra(Protocol):
    """The work that grows with the columns alone."""

    def matmul(self, a: Matrix, b: Matrix) -> Matrix:
        """A B."""

    def solve(self, a: Matrix, b: Matrix) -> Matrix | None:
        """X with A X = B, or None if elimination meets a zero pivot."""

    def factor(self, gram: Matrix) -> Matrix | None:
        """Upper triangular W with Wᵀ G W = I, or None unless G is positive definite."""

    def descend(
        self, gram: Matrix, target: Matrix, l1: Matrix, anchor: Matrix,
        rate: float, steps: int, tolerance: float,
    ) -> tuple[Matrix, list[float]]:  # fmt: skip
        """Repeat β ← β − rate (G β − c) from zero. Gives β and the cost after each step."""

    def sweep(
        self, gram: Matrix, target: Matrix, l1: Matrix, start: Matrix, sweeps: int, tolerance: float
    ) -> tuple[Matrix, bool]:
        """Coordinate descent on ½ βᵀG β − cᵀβ + Σ l1 |β|. Gives β and whether it settled."""


class Backend(Storage, RowKernels, DenseAlgebra, Protocol):
    """Any object with these members is a backend, whatever it inherits from."""

    name: str
    vectorized: bool  # kernels run outside the interpreter, so threads and large chunks pay


KERNELS = tuple(
    name
    for part in (Storage, RowKernels, DenseAlgebra)
    for name in vars(part)
    if not name.startswith("_")
)
