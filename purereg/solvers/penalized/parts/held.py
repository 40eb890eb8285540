"""A part with few rows for its columns. It holds them, and forms no product of all columns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost, blocks
from purereg.algebra.root import independent
from purereg.design.moments import Moments
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.families import Family, Outcomes
from purereg.options import PenaltyOptions
from purereg.solvers.likelihood import Likelihood, Point, convex_curvatures, damped_curvatures
from purereg.solvers.normalization import check_response
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.parts.held_likelihood import HeldLikelihood, cost_of
from purereg.solvers.penalized.parts.held_rows import HeldRows
from purereg.solvers.penalized.parts.part import Part, Problem, SquaresFit
from purereg.solvers.penalized.parts.stacked_outputs import StackedTable, row_weights, stacked
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.dual import Dual
from purereg.solvers.penalized.quadratics.quadratic import Quadratic
from purereg.solvers.penalized.quadratics.rows import RowQuadratic
from purereg.solvers.penalized.unpenalized import unpenalized_slots
from purereg.solvers.penalized.vectors import as_column, sparse_product
from purereg.solvers.survey import Survey

# From so many entries on, most of a fold's work is in compiled kernels, and threads pay.
_LASSO_ON_THREADS, _OTHERS_ON_THREADS = 100_000, 1_000_000


class HeldPart(Part):
    """Every fold shares the one table, and has a 1 in its mask for each row that is its own."""

    is_held = True

    def __init__(self, problem: Problem, rows: HeldRows, mask: Matrix | None = None) -> None:
        self._rows, self._is_whole = rows, mask is None
        self._mask = rows.weights * 0.0 + 1.0 if mask is None else mask
        super().__init__(problem, (rows.weights * self._mask).sum())
        self._shares = rows.weights * self._mask / self.weight
        fewest = _LASSO_ON_THREADS if self.options.l1_ratio == 1 else _OTHERS_ON_THREADS
        is_large = len(self._mask) * self.matrix.size >= fewest
        self.is_threadable = is_large and hasattr(self.backend, "lasso_path")

    @classmethod
    def whole(cls, survey: Survey, options: PenaltyOptions) -> HeldPart:
        free = unpenalized_slots(survey.columns, options.unpenalized_names)
        rows = HeldRows.surveyed(survey)
        check_response(survey.basis)
        return cls(Problem(survey, options, free), rows)

    def folds(self) -> Iterator[tuple[Part, Part]]:
        problem, rows = self.problem, self._rows
        for fold in range(self.options.fold_count):
            mask = rows.sides[Side.FOLD].apply("equal", fold)
            if 0 < mask.sum() < len(mask):
                yield HeldPart(problem, rows, 1.0 - mask), HeldPart(problem, rows, mask)

    def beside(self, stream: Stream) -> Part | None:
        rows = HeldRows.of(stream, self.survey)
        return None if rows is None else HeldPart(self.problem, rows)

    @cached
    def moments(self) -> Moments:
        return self._rows.moments(self.survey)

    @cached
    def means(self) -> tuple[Matrix, Matrix]:
        return self._rows.own_means if self._is_whole else self._rows.means(self._shares)

    def means_about(self, slots: list[int], centres: Matrix) -> tuple[Matrix, Matrix]:
        means, squares = [], []
        for picked, block in blocks(self._rows.table, slots):
            centred = (block - centres[picked, :].T).T
            means.append(centred @ self._shares)
            squares.append((centred * centred) @ self._shares)
        return Matrix.vstack(means), Matrix.vstack(squares)

    def dependent_slots(self, free: list[int]) -> list[int]:
        """A fold may lack the rows that tell them apart. Of all rows, floats cannot decide it."""
        kept = independent(RowCost(self._rows.table, self._shares, self._shares), free)[0]
        if self._is_whole and kept != free:
            raise BeyondFloats
        return sorted(set(free).difference(kept))

    def least_squares(self, penalty: Penalty) -> tuple[Quadratic, float]:
        cost = self._squares_cost
        mean_square = (cost.target * self._rows.response).sum()
        return self._quadratic(cost, penalty.used * 0.0, penalty), mean_square

    def squared_errors(self, coefficients: Matrix) -> list[float]:
        return self._squared_errors(sparse_product(self._rows.table, coefficients))

    def path_errors(self, alphas: list[float], held_out: Part) -> list[float]:
        """Ridge predicts the rows of its table without its coefficients."""
        is_ridge = not self.penalty.l1_ratio and self.penalty.of_penalized
        if not (is_ridge and isinstance(held_out, HeldPart) and held_out._rows is self._rows):
            return super().path_errors(alphas, held_out)
        return held_out._squared_errors(self._dual.ridge_path(self._squares_cost, alphas).fitted)

    def fit_squares(self, penalty: Penalty, alpha: float, start: Matrix) -> SquaresFit:
        beta = self._quadratic(self._squares_cost, start * 0.0, penalty).settled_minimum(
            alpha, start
        )
        y = self._rows.response
        spread = y - (self._shares * y).sum() if self.matrix.design.intercept else y
        total = (self._rows.weights * spread * spread).sum()
        return SquaresFit(beta.column(), self.squared_errors(beta)[0], total, self.moments)

    def likelihood(self) -> Likelihood:
        return HeldLikelihood.of(self, self._derivatives)

    def expansion(self, point: Point, penalty: Penalty) -> Quadratic:
        return self._quadratic(cost_of(point), as_column(point.coefficients, self.backend), penalty)

    def deviances(self, coefficients: Matrix) -> list[float]:
        by_output, candidates = self._etas(coefficients), range(coefficients.shape[1])
        etas = (self.backend.stack([eta[:, j] for eta in by_output]) for j in candidates)
        return [self.survey.family.deviance(self._outcomes, eta) for eta in etas]

    def _squared_errors(self, fitted: Matrix) -> list[float]:
        residuals = (fitted - self._rows.response) * self._mask
        return (self._rows.weights.T @ (residuals * residuals))[0]

    @cached
    def _squares_cost(self) -> RowCost:
        return RowCost(self._rows.table, self._shares, self._shares * self._rows.response)

    def _derivatives(
        self, family: Family, beta: Matrix, damped: bool
    ) -> tuple[float, RowCost | None]:
        """The deviance, and the quadratic that has the derivatives of half its mean."""
        outcomes, eta = self._outcomes, self.backend.stack(self._etas(beta))
        deviance, scores, curvatures = family.row_terms(outcomes, eta)
        if not math.isfinite(deviance):
            return math.inf, None
        if damped:
            curvatures = damped_curvatures(family, outcomes, eta, scores)
        elif not family.is_concave:
            curvatures = convex_curvatures(family, outcomes, eta)
        weights = row_weights(curvatures / self.weight, family.patterns)
        return deviance, RowCost(self._table, weights, stacked(scores / self.weight))

    def _etas(self, coefficients: Matrix) -> list[Matrix]:
        """For each output. They are 0 in the rows of other parts, where they might overflow."""
        rows, size = self._rows, self.matrix.columns.size
        by_output = (coefficients[start : start + size, :] for start in self.matrix.positions([0]))
        return [(sparse_product(rows.table, own) + rows.offset) * self._mask for own in by_output]

    def _quadratic(self, cost: RowCost, origin: Matrix, penalty: Penalty) -> RowQuadratic:
        if not penalty.is_moderate:
            raise BeyondFloats
        diagonal = partial(self._diagonal, cost.weights)
        has_dual = penalty.l2_share and self.penalty.of_penalized
        return RowQuadratic(cost, origin, penalty, self._dual if has_dual else None, diagonal)

    def _diagonal(self, weights: Any) -> Matrix:
        by_output = weights if isinstance(weights, Matrix) else weights.diagonal()
        return stacked((by_output.T @ self._rows.squares).T)

    @cached
    def _dual(self) -> Dual:
        squares = Matrix.vstack([self.means[1]] * self.matrix.outputs)
        return Dual(self._table, self.penalty, squares)

    @cached
    def _table(self) -> Any:
        """With a column for each position."""
        table, outputs = self._rows.table, self.matrix.outputs
        return table if outputs == 1 else StackedTable(table, outputs)

    @cached
    def _outcomes(self) -> Outcomes:
        outcomes = self._rows.outcomes
        return outcomes._replace(weights=outcomes.weighted(self._mask))
