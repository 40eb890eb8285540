"""Solving DᵀWD A = B for the effects' indicator columns D.

The block of the effect with the most levels is a diagonal, so that effect is eliminated. Conjugate
gradients solve for the others. The system is singular, and any of its solutions will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise

from purereg.absorption.cells import Cells
from purereg.absorption.elimination import Elimination
from purereg.algebra import Matrix
from purereg.algebra.sparse import Sparse, column_sums, reciprocals, zeros
from purereg.errors import PureregError

# A residual this small beside the column that is projected is some tens of roundings.
TIGHTEST = 1e-14
# The products have rounding errors too, which no iteration takes out of a singular system. So one
# solve lowers the squared residual no further than this, and the next goes on from the true one.
_MOST_FALL = 1e-22
# Levels are poorly connected if the squared residual falls by less than this factor in so many
# iterations.
_TRIAL_ITERATIONS, _TRIAL_FALL = 5, 1e-3
# With fewer levels, conjugate gradients are done in about as many iterations anyway.
_FEWEST_ELIMINATED = 50
# Without rounding there would be at most one iteration for each level.
_ITERATIONS_PER_LEVEL, _FEWEST_ITERATIONS = 4, 1000


class System:
    def __init__(
        self, cells: Cells, weights: Sequence[Matrix], poorly_connected: bool = False
    ) -> None:
        """The cells' sums are their weights, and `weights` are those of each effect's levels."""
        self.cells = cells
        self._largest, *self._others = by_size(cells.counts)
        self._weights = weights
        self._inverses = list(map(reciprocals, self._weights))
        self._eliminations: dict[int, Elimination] = {}
        self.poorly_connected = False
        if poorly_connected:
            self._eliminate()

    def solve(
        self, right: Sequence[Matrix], squares: Sequence[float], tolerance: float = TIGHTEST
    ) -> list[Matrix]:
        """For B = DᵀW Z, by effect. `squares` are those of the weighted columns of Z."""
        largest = self._largest
        means = {largest: right[largest] * self._inverses[largest]}
        if not self._others:
            return [means[largest]]
        reduced = Matrix.vstack([right[j] - self._crossed(j, means) for j in self._others])
        gross = map(sum, zip(*(column_sums(b * b * d) for b, d in zip(right, self._inverses))))
        goals = [max(tolerance**2 * s, _MOST_FALL * g) for s, g in zip(squares, gross)]
        solution = self._split(self._conjugate_gradients(reduced, goals))
        solution[largest] = means[largest] - self._means(solution)
        return [solution[j] for j in range(len(right))]

    def times(self, parts: Sequence[Matrix]) -> list[Matrix]:
        """DᵀWD A."""
        return [self._row_times(j, dict(enumerate(parts))) for j in range(len(parts))]

    def _conjugate_gradients(self, right: Matrix, goals: list[float]) -> Matrix:
        """Hestenes and Stiefel's method on all columns at once, until rᵀM⁻¹r meets the goals."""
        solution, residual = right * 0.0, right
        direction = self._preconditioned(residual)
        earlier = norms = column_sums(residual * direction)
        for iteration in range(_FEWEST_ITERATIONS + _ITERATIONS_PER_LEVEL * len(right)):
            open_norms = [0.0 if norm <= goal else norm for norm, goal in zip(norms, goals)]
            if not any(open_norms):
                return solution
            if iteration and not iteration % _TRIAL_ITERATIONS and not self.poorly_connected:
                if any(norm > _TRIAL_FALL * before for norm, before in zip(open_norms, earlier)):
                    self._eliminate()
                    return solution + self._conjugate_gradients(residual, goals)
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
        raise PureregError(
            "The levels of the absorbed effects are so weakly connected that the slopes cannot be "
            "found to 10 digits. Absorb fewer effects, or bring the weights closer together."
        )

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


def _ratios(numerators: list[float], denominators: list[float]) -> Matrix:
    """As a row, with 0 for a column that is done."""
    return Matrix([[a / b if b else 0.0 for a, b in zip(numerators, denominators)]])
