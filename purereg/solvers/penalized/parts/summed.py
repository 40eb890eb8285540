"""A part as sums over its rows, of which there may then be any number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING

from purereg import limits
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.precision import NARROW, Precision
from purereg.design.batch import Batch
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.families import Family
from purereg.options import PenaltyOptions
from purereg.solvers.convergence import Step
from purereg.solvers.inverse import invert
from purereg.solvers.least_squares import total_squares
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.normalization import check_response
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.parts.part import Part, Problem, SquaresFit
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.dense import DenseQuadratic
from purereg.solvers.penalized.quadratics.quadratic import Minimum, Quadratic
from purereg.solvers.penalized.unpenalized import dependent_slots, unpenalized_slots
from purereg.solvers.penalized.vectors import as_column, identity, positions_of
from purereg.solvers.survey import Survey

if TYPE_CHECKING:
    from purereg.solvers.penalized.parts.summed_precisely import PreciseSolver
    from purereg.solvers.penalized.quadratics.levels import LevelProducts

# With fewer levels than this, a vectorized backend is quicker with a category written out.
_FEWEST_APART = 250
# From this many entries in each step of a path, its work is mostly outside the interpreter.
_WORTH_THREADS = 500_000
_MOST_IMBALANCE = 1e3  # a slope this much smaller than the others is as good as zero


class SummedPart(Part):
    def __init__(
        self,
        problem: Problem,
        stream: Stream,
        moments: Moments,
        by_fold: Sequence[Moments | None] = (),
    ) -> None:
        super().__init__(problem, moments.weight)
        self.stream, self._moments, self._by_fold = stream, moments, by_fold
        most_levels = max(map(len, self.matrix.columns.levels), default=0)
        size = self.matrix.columns.size
        are_many = most_levels >= _FEWEST_APART or not self.backend.vectorized
        # Beside as many other columns, the levels' own solve saves little and can take many rounds.
        self.is_compact = are_many and (2 * most_levels > size or size > limits.DENSE_COEFFICIENTS)

    @classmethod
    def whole(cls, survey: Survey, options: PenaltyOptions, folds: int) -> SummedPart:
        """One pass gives the sums of every fold."""
        while True:
            by_fold, moments = survey.moments_by_fold(folds)
            free, basis = unpenalized_slots(survey.columns, options.unpenalized_names), survey.basis
            dependencies = dependent_slots(survey, moments, free)
            if dependencies and any(basis.centred):  # a centred column may hold a dropped one
                survey.uncentre(range(len(basis.centred)))
            if survey.basis is basis:
                break
        check_response(basis)
        problem, is_one_pass = (
            Problem(survey, options, free, dependencies),
            survey.family.least_squares,
        )
        held = survey.stream.held() if folds and not is_one_pass else None
        part = cls(problem, held or survey.stream, moments, by_fold)
        size, rows = survey.matrix.size, survey.stream.tally.used
        work = size * size if is_one_pass else rows * size if held else 0
        part.is_threadable = part.backend.vectorized and work > _WORTH_THREADS
        return part

    def folds(self) -> Iterator[tuple[Part, Part]]:
        filled = {fold: moments for fold, moments in enumerate(self._by_fold) if moments}
        for fold, own in filled.items() if len(filled) > 1 else ():
            others = reduce(add, (moments for number, moments in filled.items() if number != fold))
            training = SummedPart(self.problem, self.stream.fold(fold, False), others)
            yield training, SummedPart(self.problem, self.stream.fold(fold, True), own)

    def beside(self, stream: Stream) -> Part | None:
        moments = self.survey.moments_of(stream)
        return None if moments is None else SummedPart(self.problem, stream, moments)

    @property
    def moments(self) -> Moments:
        return self._moments

    @cached
    def means(self) -> tuple[Matrix, Matrix]:
        return self._mean(self._gram.products_with(0)), self._mean(self._gram.squares())

    def means_about(self, slots: list[int], centres: Matrix) -> tuple[Matrix, Matrix]:
        picks = identity(self.matrix.columns.size, self.backend)[:, slots]
        task = partial(_sums_about, self.survey.family, self.matrix, picks, centres.T)
        sums, squares = self.stream.reduce(task)
        return self._mean(sums), self._mean(squares)

    def least_squares(self, penalty: Penalty) -> tuple[Quadratic, float]:
        target = self._target
        return self._quadratic(self._products, target, target * 0.0, penalty), self._mean_square

    def squared_errors(self, coefficients: Matrix) -> list[float]:
        terms = coefficients * (self._products @ coefficients - self._target * 2.0)
        changes = terms.T.row_sums().column()
        return [max(self._mean_square + change, 0.0) * self.weight for change in changes]

    def fit_squares(self, penalty: Penalty, alpha: float, start: Matrix) -> SquaresFit:
        quadratic = self.least_squares(penalty)[0]
        minimum = quadratic.minimum(alpha, start)
        if not Precision.FAST.withstands(minimum.inflation * self._imbalance(minimum)):
            return self._precise_solver.fit_squares(quadratic, alpha, minimum.beta)
        rss = self.squared_errors(minimum.beta)[0]
        total = total_squares(self.moments, self.matrix.design.intercept)
        return SquaresFit(minimum.beta.column(), rss, total, self.moments)

    def likelihood(self) -> Likelihood:
        return Likelihood(self.stream, self.matrix, self.survey.family)

    def expansion(self, point: Point, penalty: Penalty) -> Quadratic:
        return self._expansion(point, self._convex_hessian(point), penalty)

    def precise_step(self, point: Point, penalty: Penalty, alpha: float) -> Step:
        hessian = self._convex_hessian(point)
        quadratic = self._expansion(point, hessian, penalty)
        return self._precise_solver.newton_step(point, hessian, quadratic, alpha)

    def deviances(self, coefficients: Matrix) -> list[float]:
        return self.likelihood().deviances(coefficients)

    def _expansion(self, point: Point, hessian: Gram, penalty: Penalty) -> Quadratic:
        origin = as_column(point.coefficients, self.backend)
        products = self._mean_products(hessian)
        return self._quadratic(products, self._mean(point.gradient), origin, penalty)

    def _convex_hessian(self, point: Point) -> Gram:
        """One with a negative part may not be positive definite."""
        likelihood, hessian = point.likelihood, point.hessian(self.is_compact)
        if likelihood.family.is_concave or len(point.curvatures) == 1:
            return hessian
        if invert(hessian, set(positions_of(1.0 - self.penalty.used))) is None:
            return likelihood.convex_hessian(point.coefficients, self.is_compact)
        return hessian

    def _quadratic(
        self, products: Matrix | LevelProducts, gradient: Matrix, origin: Matrix, penalty: Penalty
    ) -> Quadratic:
        if isinstance(products, Matrix):
            return DenseQuadratic(products, gradient, origin, penalty, self.descent)
        from purereg.solvers.penalized.quadratics.levels import LevelQuadratic

        return LevelQuadratic(products, gradient, origin, penalty, self.descent)

    def _mean_products(self, gram: Gram) -> Matrix | LevelProducts:
        """In floats, and without any response."""
        if not gram.apart:
            own = slice(gram.size)
            return gram.precision.rounded(gram.matrix[own, own]).on(self.backend) / self.weight
        from purereg.solvers.penalized.quadratics.levels import LevelProducts

        return LevelProducts(gram, self.weight, self.backend)

    def _mean(self, sums: Sequence[float]) -> Matrix:
        return as_column(sums, self.backend) / self.weight

    def _imbalance(self, minimum: Minimum) -> float:
        """Large slopes' errors reach the small ones. That counts where more digits are cheap."""
        if self.matrix.size > NARROW:
            return 1.0
        sizes = list(filter(None, abs(minimum.beta * self.penalty.spreads).column()[1:]))
        return float(min(sum(sizes) / min(sizes), _MOST_IMBALANCE)) if sizes else 1.0

    @cached
    def _gram(self) -> Gram:
        return Gram.of(self.moments, self.matrix.columns, self.is_compact)

    @cached
    def _products(self) -> Matrix | LevelProducts:
        return self._mean_products(self._gram)

    @cached
    def _target(self) -> Matrix:
        return self._mean(self._gram.products_with(-1))

    @cached
    def _mean_square(self) -> float:
        return float(self._gram.matrix[-1, -1]) / self.weight

    @cached
    def _precise_solver(self) -> PreciseSolver:
        from purereg.solvers.penalized.parts.summed_precisely import PreciseSolver

        return PreciseSolver(self, self.stream, self.is_compact)


def _sums_about(
    family: Family, matrix: ModelMatrix, picks: Matrix, centres: Matrix, batch: Batch
) -> tuple[tuple[float, ...], ...]:
    """Of the picked columns less their centres, and of the squares of that."""
    columns = matrix.rows(batch).times(matrix.columns, Double(picks, None, False)).high - centres
    weighted = batch.outcomes(family.classes).shares.weighted(columns)
    return tuple(tuple(terms.T.row_sums().column()) for terms in (weighted, weighted * columns))
