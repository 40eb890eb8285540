"""Some of the rows, in the form that a penalized fit works on, and standardized by themselves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import Number
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.options import PenaltyOptions
from purereg.solvers.convergence import Step
from purereg.solvers.estimate import Relation
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.normalization import CONSTANT, own_unit
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.quadratic import Descent, Quadratic
from purereg.solvers.penalized.vectors import Subset, as_column, flags_at
from purereg.solvers.survey import Survey

# A variance below this share of the mean square has fewer than 13 digits left.
_CANCELLED = 1e-3


class Problem(NamedTuple):
    """What all parts have in common."""

    survey: Survey
    options: PenaltyOptions
    free: set[int]  # the slots without a penalty
    dependencies: Mapping[int, Relation] = {}  # among those, for each one that is dropped


class SquaresFit(NamedTuple):
    coefficients: list[Number]
    rss: float
    total_squares: float
    moments: Moments
    cancels: bool = False


class Part:
    """Only the part of all the training rows has folds, moments and a final fit."""

    is_held = False
    is_threadable = False  # whether its work runs outside the interpreter, so that threads pay

    def __init__(self, problem: Problem, weight: float) -> None:
        self.problem, self.weight = problem, weight
        self.survey, self.options = problem.survey, problem.options
        self.matrix, self.backend = problem.survey.matrix, problem.survey.stream.backend
        self.descent = Descent()

    def folds(self) -> Iterator[tuple[Part, Part]]:
        """For each fold that has rows: the other rows, and its own."""
        raise NotImplementedError

    def beside(self, stream: Stream) -> Part | None:
        """Of other rows, if there are any."""
        raise NotImplementedError

    @property
    def moments(self) -> Moments:
        raise NotImplementedError

    @property
    def means(self) -> tuple[Matrix, Matrix]:
        """Of each slot's column, and of its square."""
        raise NotImplementedError

    def means_about(self, slots: list[int], centres: Matrix) -> tuple[Matrix, Matrix]:
        """The same for some columns, less their centres."""
        raise NotImplementedError

    def dependent_slots(self, free: list[int]) -> list[int]:
        """Those of the free ones that no quadratic of this part could cope with."""
        return []

    def least_squares(self, penalty: Penalty) -> tuple[Quadratic, float]:
        """About zero, and the mean square of the response."""
        raise NotImplementedError

    def squared_errors(self, coefficients: Matrix) -> list[float]:
        """The residual sum of squares in the basis, for each column of coefficients."""
        raise NotImplementedError

    def squares_path(self, alphas: list[float]) -> Matrix:
        quadratic, mean_square = self.least_squares(self.penalty)
        return quadratic.path(alphas, mean_square)

    def path_errors(self, alphas: list[float], held_out: Part) -> list[float]:
        """The squared errors of that path on other rows."""
        return held_out.squared_errors(self.squares_path(alphas))

    def fit_squares(self, penalty: Penalty, alpha: float, start: Matrix) -> SquaresFit:
        """To 10 digits."""
        raise NotImplementedError

    def likelihood(self) -> Likelihood:
        raise NotImplementedError

    def expansion(self, point: Point, penalty: Penalty) -> Quadratic:
        """The quadratic that has the likelihood's derivatives."""
        raise NotImplementedError

    def precise_step(self, point: Point, penalty: Penalty, alpha: float) -> Step:
        """Newton's, in decimals."""
        raise BeyondFloats

    def deviances(self, coefficients: Matrix) -> list[float]:
        """For each column of coefficients."""
        raise NotImplementedError

    @cached
    def penalty(self) -> Penalty:
        size, problem = self.matrix.columns.size, self.problem
        used = self.varied
        if not problem.survey.design.intercept:
            used = (-self.means[1]).apply("less", 0.0) * (1.0 - self._constant)
        else:
            used += self._constant
        free = flags_at(problem.free, size, self.backend) * used
        penalized = used - free
        if len(problem.free) > 1:
            dropped = {*problem.dependencies, *self.dependent_slots(Subset(free).positions)}
            free *= 1.0 - flags_at(dropped, size, self.backend)
        by_position = (
            Matrix.vstack([by_slot] * self.matrix.outputs)
            for by_slot in (self._spreads(), penalized, free)
        )
        response_unit = 2.0 ** self.matrix.basis.exponents[-1]
        return Penalty(self.options.l1_ratio, response_unit, *by_position)

    @cached
    def varied(self) -> Matrix:
        """1 for each column that is not constant."""
        return (-self.deviations).apply("less", 0.0)

    @cached
    def deviations(self) -> Matrix:
        """Population standard deviations, with 0 for a constant column."""
        means, squares = self.means
        if not self.survey.design.intercept:  # then the basis has not centred the columns
            cancels = (squares - means * means).apply("less", squares * _CANCELLED)
            cancels *= 1.0 - self._constant
            if far := Subset(cancels):
                about = self.means_about(far.positions, far.picked(means))
                pairs = zip((means, squares), about)
                means, squares = (old * (1.0 - cancels) + far.placed(new) for old, new in pairs)
        variances = squares - means * means
        varies = (means * means * CONSTANT).apply("less", variances) * (1.0 - self._constant)
        return (variances * varies).apply("sqrt")

    @cached
    def _constant(self) -> Matrix:
        return flags_at([0], self.matrix.columns.size, self.backend)

    def _spreads(self) -> Matrix:
        """Where a column is not standardized, its spread leads back to the data's own units."""
        units: Matrix | float = 1.0
        if any(self.matrix.basis.exponents):
            slots = range(self.matrix.columns.size)
            units = as_column([own_unit(self.matrix, slot) for slot in slots], self.backend)
        standardized = self.varied * float(self.options.standardize)
        return standardized * self.deviations + (1.0 - standardized) * units
