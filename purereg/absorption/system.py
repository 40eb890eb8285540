"""Solving DᵀWD A = B for the effects' indicator columns D.

The block of the effect with the most levels is a diagonal, so that effect is eliminated. Conjugate
gradients solve for the others. The system is singular, and any of its solutions will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

from purereg.absorption.cells import Cells
from purereg.absorption.elimination import Elimination
from purereg.absorption.failures import WeaklyConnected
from purereg.algebra import Matrix
from purereg.algebra.sparse import Sparse, column_sums, reciprocals, zeros

# A residual this small beside the column that is projected is some tens of roundings.
_TIGHTEST = 1e-14
# The products have rounding errors too, which no iteration takes out of a singular system. So one
# solve lowers the squared residual no further than this, and the next goes on from the true one.
_MOST_FALL = 1e-22
# The next of Newton's steps is about the square of this one, so a rough solve need be right only to
# that. It lowers the squared residual at least this far, and ends well below a negligible step.
_ROUGH_FALL, _TIGHTEST_ROUGH = 1e-2, 1e-12
# Levels are poorly connected if the squared residual falls by less than this factor in so many
# iterations.
_TRIAL_ITERATIONS, _TRIAL_FALL = 5, 1e-3
# With fewer levels, conjugate gradients are done in about as many iterations anyway.
_FEWEST_ELIMINATED = 50
# Without rounding there would be at most one iteration for each level.
_ITERATIONS_PER_LEVEL, _FEWEST_ITERATIONS = 4, 1000


class Solution(NamedTuple):
    changes: list[Matrix]  # A, by effect
    products: Matrix  # Bᵀ A: for B = DᵀW Z, what the effects take from ZᵀWZ


class System:
    def __init__(self, cells: Cells, poorly_connected: bool = False) -> None:
        """The cells' sums are their weights."""
        self.cells = cells
        self._largest, *self._others = by_size(cells.counts)
        self._weights = cells.by_level
        self._inverses = list(map(reciprocals, self._weights))
        self._eliminations: dict[int, Elimination] = {}
        self.poorly_connected = False
        if poorly_connected:
            self._eliminate()

    def solve(
        self, right: Sequence[Matrix], squares: Sequence[float], rough: bool = False
    ) -> Solution:
        """For B = DᵀW Z, by effect. `squares` are those of the weighted columns of Z."""
        largest = self._largest
        means = {largest: right[largest] * self._inverses[largest]}
        changes, products = means, right[largest].T @ means[largest]
        if self._others:
            gross = map(sum, zip(*map(_squares, right, self._inverses)))
            goals = [_goal(*sizes, rough) for sizes in zip(squares, gross)]
            reduced = Matrix.vstack([right[j] - self._crossed(j, means) for j in self._others])
            stacked, residual = self._conjugate_gradients(reduced, goals)
            # With the residual, the error is the square of that of the solution.
            products += stacked.T @ (reduced + residual)
            changes = self._split(stacked)
            changes[largest] = means[largest] - self._means(changes)
        return Solution([changes[j] for j in range(len(right))], (products + products.T) / 2.0)

    def times(self, parts: Sequence[Matrix]) -> list[Matrix]:
        """DᵀWD A."""
        return [self._row_times(j, dict(enumerate(parts))) for j in range(len(parts))]

    def _conjugate_gradients(self, right: Matrix, goals: list[float]) -> tuple[Matrix, Matrix]:
        """Hestenes and Stiefel's method on all columns at once, until rᵀM⁻¹r meets the goals.

        Gives the solution and its residual r.
        """
        solution, residual = right * 0.0, right
        direction = self._preconditioned(residual)
        earlier = norms = column_sums(residual * direction)
        for iteration in range(_FEWEST_ITERATIONS + _ITERATIONS_PER_LEVEL * len(right)):
            open_norms = [0.0 if norm <= goal else norm for norm, goal in zip(norms, goals)]
            if not any(open_norms):
                return solution, residual
            if iteration and not iteration % _TRIAL_ITERATIONS and not self.poorly_connected:
                if any(norm > _TRIAL_FALL * before for norm, before in zip(open_norms, earlier)):
                    self._eliminate()
                    rest, residual = self._conjugate_gradients(residual, goals)
                    return solution + rest, residual
                earlier = norms
            image = self._reduced_times(direction)
            curvatures = column_sums(direction * image)
            if not all(curvature > 0 for curvature, norm in zip(curvatures, open_norms) if norm):
                break
            lengths = _ratios(open_norms, curvatures)
            solution += direction * lengths
            residual -= image * lengths
            preconditioned = self._preconditioned(residual)
            norms = column_sums(residual * preconditioned)
            direction = preconditioned + direction * _ratios(norms, open_norms)
        raise WeaklyConnected

    def _reduced_times(self, stacked: Matrix) -> Matrix:
        """The product with the system that is left once the largest effect is eliminated."""
        parts = self._split(stacked)
        parts[self._largest] = -self._means(parts)
        return Matrix.vstack([self._row_times(j, parts) for j in self._others])

    def _row_times(self, effect: int, parts: dict[int, Matrix]) -> Matrix:
        own = parts[effect] * self._weights[effect]
        return own + self._crossed(effect, parts) if self._others else own

    def _means(self, parts: dict[int, Matrix]) -> Matrix:
        """Of the other effects' sum, within each level of the largest."""
        return self._crossed(self._largest, parts) * self._inverses[self._largest]

    def _crossed(self, effect: int, parts: dict[int, Matrix]) -> Matrix:
        products = (
            self.cells.crossed(effect, j) @ part for j, part in parts.items() if j != effect
        )
        return reduce(Matrix.__add__, products)

    def _preconditioned(self, stacked: Matrix) -> Matrix:
        parts = self._split(stacked)
        solved = {j: part * self._inverses[j] for j, part in parts.items()}
        count = self.cells.counts[self._largest]
        for j, elimination in self._eliminations.items():
            nothing = zeros(stacked.backend, count) * Matrix.zeros(1, stacked.shape[1])
            solved[j] = elimination.solve(Matrix.vstack([nothing, parts[j]]))[count:]
        return Matrix.vstack(list(solved.values()))

    def _split(self, stacked: Matrix) -> dict[int, Matrix]:
        bounds = pairwise(accumulate((self.cells.counts[j] for j in self._others), initial=0))
        return {j: stacked[start:end] for j, (start, end) in zip(self._others, bounds)}

    def _eliminate(self) -> None:
        """Precondition each effect by the graph that its levels form with the largest effect's."""
        self.poorly_connected = True
        self.cells = self.cells.distinct()
        for j in self._others:
            starts, ends, weights, (first, second) = self.cells.crossed(self._largest, j)
            if second >= _FEWEST_ELIMINATED:
                ends = ends + first
                rows, columns = Matrix.vstack([starts, ends]), Matrix.vstack([ends, starts])
                edges = Sparse(rows, columns, Matrix.vstack([weights] * 2), (first + second,) * 2)
                self._eliminations[j] = Elimination(edges)


def by_size(counts: Sequence[int]) -> list[int]:
    """The effects, from the one with the most levels down."""
    return sorted(range(len(counts)), key=lambda effect: -counts[effect])


def _goal(square: float, gross: float, rough: bool) -> float:
    """For the squared residual, from a column's own square and what the effects take singly."""
    if rough and square:
        return max(_TIGHTEST_ROUGH**2 * square, min(_ROUGH_FALL, gross / square) * gross)
    return max(_TIGHTEST**2 * square, _MOST_FALL * gross)


def _squares(sums: Matrix, inverses: Matrix) -> list[float]:
    """For each column, the sum of squares that one effect would take from it alone."""
    products = sums.backend.moments([sums], [0.0] * sums.shape[1], inverses)
    return list(map(float, products.diagonal()[1:]))


def _ratios(numerators: list[float], denominators: list[float]) -> Matrix:
    """As a row, with 0 for a column that is done."""
    return Matrix([[a / b if b else 0.0 for a, b in zip(numerators, denominators)]])
