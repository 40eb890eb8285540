"""The closed form β = (XᵀX)⁻¹ Xᵀy, on floats or on decimals."""

from __future__ import annotations

from collections.abc import Callable, Collection
from operator import mul
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.pure.systems import dot
from purereg.design.gram import Gram

_REFINEMENTS = 3  # each adds the digits that the first solution had
_FEW_ENTRIES = 200  # which cost less to read out than a backend costs to call


class Solution(NamedTuple):
    """Rows are slots. (XᵀX)⁻¹ = root rootᵀ + diag(diagonal)."""

    coefficients: Matrix
    root: Matrix
    diagonal: list[Any] | None
    rss: Any
    explained: list[Any]  # the sum of squares that each column adds, with absorbed ones last
    inflation: float  # the most that dependence inflates a coefficient's variance
    magnitude: Any  # Σ |βⱼ xⱼ|² + |y|², which rounding errors in the sums are relative to


class System:
    """The normal equations without some slots, and with the absorbed ones eliminated."""

    def __init__(self, gram: Gram, dropped: Collection[int]) -> None:
        self._size = len(gram.slots) + len(gram.absorbed)
        self.slots, self.matrix = gram.slots, gram.matrix
        kept = [i for i, slot in enumerate(gram.slots) if slot not in dropped] + [len(gram.slots)]
        if dropped:
            self.slots, self.matrix = [gram.slots[i] for i in kept[:-1]], gram.matrix[kept, kept]
        self.squares = self.matrix.diagonal()
        levels = [i for i, slot in enumerate(gram.absorbed) if slot not in dropped]
        self.absorbed = [gram.absorbed[i] for i in levels]
        self.weights = [gram.diagonal[i] for i in levels]
        if levels:
            backend = self.matrix.backend
            border = Matrix.from_columns([gram.border[i] for i in levels])[kept, :].on(backend)
            self.means = border.T / Matrix.from_columns([self.weights])  # within each level
            self.matrix = self.matrix - border @ self.means

    def solve(self) -> Solution | None:
        """None if the columns are dependent as far as this precision can tell."""
        root = self.matrix.backend.factor(self.matrix[:-1, :-1])
        return None if root is None else self.solution(root)

    def solution(self, root: Matrix, refine: bool = False) -> Solution:
        """`root` is W with W Wᵀ = (XᵀX)⁻¹. With `refine`, it need not be as precise as the sums."""
        target = self.matrix[:-1, -1:]  # Xᵀy
        projections = root.T @ target
        coefficients = root @ projections
        explained = [t * t for t in projections.column()]
        rss = self.matrix.diagonal()[-1] - sum(explained)
        if refine:
            rows, columns = root.tolist(), root.columns()

            def solve(right: list[Any]) -> list[Any]:
                halfway = [dot(column, right) for column in columns]
                return [dot(row, halfway) for row in rows]

            beta = refined(self.matrix[:-1, :-1].columns(), target.column(), solve)
            coefficients = Matrix.from_columns([beta])
            rss = self.matrix.diagonal()[-1] - dot(beta, target.column())
        variances, betas, squares = row_squares(root), coefficients.column(), self.squares[:-1]
        diagonal = None
        if self.absorbed:
            level_betas = self.means[:, -1] - self.means[:, :-1] @ coefficients
            level_root = -(self.means[:, :-1] @ root)
            inverses = {slot: 1 / weight for slot, weight in zip(self.absorbed, self.weights)}
            explained += [w * m * m for w, m in zip(self.weights, self.means.column(-1))]
            variances += [a + b for a, b in zip(row_squares(level_root), inverses.values())]
            betas, squares = betas + level_betas.column(), squares + self.weights
            coefficients = self._by_slot(coefficients, level_betas)
            root = self._by_slot(root, level_root)
            diagonal = [inverses.get(slot, rss * 0) for slot in range(self._size)]
        elif len(self.slots) < self._size:
            coefficients, root = self._by_slot(coefficients), self._by_slot(root)
        inflation = float(max(map(mul, variances, squares), default=1))
        magnitude = sum([b * b * square for b, square in zip(betas, squares)], self.squares[-1])
        return Solution(coefficients, root, diagonal, rss, explained, inflation, magnitude)

    def _by_slot(self, *parts: Matrix) -> Matrix:
        """The parts' rows in the order of their slots, with zeros for dropped ones."""
        zeros = Matrix.full(parts[0].shape[1], 1, self.squares[-1] * 0)
        stacked = self.matrix.backend.stack([*(part.T for part in parts), zeros])
        rows = {slot: row for row, slot in enumerate([*self.slots, *self.absorbed])}
        return stacked[:, [rows.get(slot, len(rows)) for slot in range(self._size)]].T


def refined(
    gram: list[list[Any]], target: list[Any], solve: Callable[[list[Any]], list[Any]]
) -> list[Any]:
    """The solution of G x = target, by a `solve` that is right only to some digits."""
    solution = solve(target)
    for _ in range(_REFINEMENTS):
        residual = [value - dot(row, solution) for value, row in zip(target, gram)]
        solution = [x + step for x, step in zip(solution, solve(residual))]
    return solution


def row_squares(matrix: Matrix) -> list[Any]:
    if matrix.shape[0] * matrix.shape[1] <= _FEW_ENTRIES:
        return [dot(row, row) for row in matrix.tolist()]
    return row_sums(matrix * matrix).column()


def row_sums(matrix: Matrix) -> Matrix:
    return matrix @ Matrix.full(matrix.shape[1], 1, 1)
