"""The inverse of a Gram matrix, which the closed form and Newton's step both multiply by."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from operator import mul
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.algebra.pure.systems import dot
from purereg.design.gram import Gram

_REFINEMENTS = 3  # each adds the digits that the first solution had
_FEW_ENTRIES = 200  # which cost less to read out than a backend costs to call


class Inverse(NamedTuple):
    """G⁻¹ = root rootᵀ + diag(diagonal), with a row for each position, of zeros if dropped."""

    root: AnyMatrix
    diagonal: list[Number] | None  # not 0 for the levels of a category that is solved apart
    precision: Precision
    variances: list[Number]  # the diagonal of G⁻¹
    inflation: float  # the largest variance inflation factor, Gⱼⱼ (G⁻¹)ⱼⱼ

    def times(self, matrix: AnyMatrix) -> AnyMatrix:
        product = self.root @ (self.root.T @ matrix)
        if self.diagonal is None:
            return product
        return product + matrix * self.precision.matrix([self.diagonal])

    def solve(self, right: list[Number]) -> list[Number]:
        """G⁻¹ right."""
        return list(self.times(self.precision.matrix([right])).column())

    def solve_with_squares(self, right: list[Number]) -> tuple[list[Number], list[Number]]:
        """G⁻¹ right, and squares that add up to rightᵀ G⁻¹ right, the dense columns' first."""
        projections = self.root.T @ self.precision.matrix([right])
        solution = (self.root @ projections).column()
        squares = [projection * projection for projection in projections.column()]
        if self.diagonal is not None:
            solution = [x + d * value for x, d, value in zip(solution, self.diagonal, right)]
            squares += [d * value * value for d, value in zip(self.diagonal, right) if d]
        return list(solution), squares

    def variance_of(self, combination: Mapping[int, Number]) -> Number:
        """aᵀ G⁻¹ a, for the multiples a of some coefficients."""
        zero = self.precision.number(0)
        multiples = [combination.get(p, zero) for p in range(len(self.variances))]
        return sum(self.solve_with_squares(multiples)[1])


def invert(gram: Gram, dropped: Collection[int]) -> Inverse | None:
    """None if the columns are dependent, as far as the Gram matrix's precision can tell."""
    if any(square <= 0 and slot not in dropped for slot, square in zip(gram.apart, gram.diagonal)):
        return None
    system = ReducedSystem(gram, dropped)
    root = gram.precision.factor(system.matrix)
    return None if root is None else system.inverse(root)


class ReducedSystem:
    """A Gram matrix without some slots, and with the category that is solved apart eliminated."""

    def __init__(self, gram: Gram, dropped: Collection[int]) -> None:
        self._gram = gram
        kept = [i for i, slot in enumerate(gram.slots) if slot not in dropped]
        self.slots = [gram.slots[i] for i in kept]
        picked = kept if len(kept) < len(gram.slots) else slice(len(kept))
        self.matrix = gram.matrix[picked, picked]
        levels = [i for i, slot in enumerate(gram.apart) if slot not in dropped]
        self.apart = [gram.apart[i] for i in levels]
        self._weights = [gram.diagonal[i] for i in levels]
        if levels:
            # Fitting the levels first leaves each other column less its mean within each level.
            border = gram.border[levels if len(levels) < len(gram.apart) else slice(None), picked].T
            self.means = border.T / gram.precision.matrix([self._weights])
            self.matrix = self.matrix - border @ self.means

    def inverse(self, root: AnyMatrix) -> Inverse:
        """From W with W Wᵀ = matrix⁻¹."""
        gram, diagonal = self._gram, None
        if self.apart:
            root = self._by_slot(root, -(self.means @ root))
            inverses = {slot: 1 / weight for slot, weight in zip(self.apart, self._weights)}
            diagonal = [inverses.get(slot, gram.precision.number(0)) for slot in range(gram.size)]
        elif len(self.slots) < gram.size:
            root = self._by_slot(root)
        variances = row_squares(root)
        if diagonal:
            variances = [a + b for a, b in zip(variances, diagonal)]
        inflation = float(max(map(mul, variances, gram.squares())))
        return Inverse(root, diagonal, gram.precision, variances, inflation)

    def _by_slot(self, *parts: AnyMatrix) -> AnyMatrix:
        """The parts' rows in the order of their slots, with zeros for dropped ones."""
        precision = self._gram.precision
        zeros = precision.matrix([[precision.number(0)] * parts[0].shape[1]])
        stacked = precision.beside([*(part.T for part in parts), zeros])
        rows = {slot: row for row, slot in enumerate([*self.slots, *self.apart])}
        return stacked[:, [rows.get(slot, len(rows)) for slot in range(self._gram.size)]].T


def refined(
    times: Callable[[list[Number]], list[Number]],
    right: list[Number],
    solve: Callable[[list[Number]], list[Number]],
) -> list[Number]:
    """x with times(x) = right, by a `solve` that is right only to some digits."""
    solution = solve(right)
    for _ in range(_REFINEMENTS):
        residual = [wanted - found for wanted, found in zip(right, times(solution))]
        solution = [x + step for x, step in zip(solution, solve(residual))]
    return solution


def row_squares(matrix: AnyMatrix) -> list[Number]:
    if isinstance(matrix, Matrix) and matrix.shape[0] * matrix.shape[1] > _FEW_ENTRIES:
        return (matrix * matrix).row_sums().column()
    return [dot(row, row) for row in matrix.tolist()]
