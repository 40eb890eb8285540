"""A penalized likelihood with more columns than rows: Newton's steps without the Hessian."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, cast

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost
from purereg.algebra.precision import Number, Precision
from purereg.design.moments import Moments
from purereg.design.stream import Stream, Task
from purereg.families import Family, Outcomes
from purereg.solvers.convergence import Step
from purereg.solvers.estimate import Estimate
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.likelihood_objective import LikelihoodObjective
from purereg.solvers.newton import Unpenalized
from purereg.solvers.objective import BeyondFloats, Onset, Part
from purereg.solvers.penalized_wide import Selection, WideObjective
from purereg.solvers.stacked_outputs import StackedTable, row_weights, stacked

# Under damping, a row pulls its linear predictor no further than back to zero and this far beyond.
_REACH = 4.0


class WideDeviance(WideObjective, LikelihoodObjective):
    @cached_property
    def table(self) -> Any:
        outputs = self.matrix.outputs
        return self.rows.table if outputs == 1 else StackedTable(self.rows.table, outputs)

    def likelihood(self) -> Likelihood:
        return _WideLikelihood(_ObjectiveStream(self), self.matrix, self.survey.family)

    def rule(self, alpha: float, rough: bool) -> Unpenalized:
        return _Penalized(self, alpha, rough)

    def onset(self) -> Onset:
        cost = _cost_at(self.unpenalized_point())
        diagonal = cost.weights if self.matrix.outputs == 1 else cost.weights.diagonal()
        curvatures = []
        for output in range(self.matrix.outputs):
            weights = diagonal[:, output]
            means, squares = self.rows.means(weights)
            variances = squares - means * means if self.matrix.design.intercept else squares
            curvatures.append(variances * weights.sum())
        return self.onset_of(cost.pulls({}), Matrix.vstack(curvatures))

    def deviances(self, held_out: Part, coefficients: Matrix) -> list[float]:
        family, outcomes = self.survey.family, _outcomes(held_out.summary)
        by_output = self._etas(held_out.summary, coefficients)
        candidates = range(coefficients.shape[1])
        etas = (self.backend.stack([eta[:, j] for eta in by_output]) for j in candidates)
        return [family.deviance(outcomes, eta) for eta in etas]

    def estimate(self, alpha: float, guess: Sequence[float] | None = None) -> Estimate:
        if guess is None:
            self.unpenalized_point()  # which tells if no penalty can make the fit finite
            guess = self.approached(alpha)
        return self.with_notes(super().estimate(alpha, guess))

    def cost_at(self, family: Family, beta: Matrix, damped: bool) -> tuple[float, RowCost | None]:
        """The deviance, and the quadratic that has the derivatives of half its mean."""
        outcomes = _outcomes(self.part.summary)
        eta = self.backend.stack(self._etas(self.part.summary, beta))
        deviance, scores, curvatures = family.row_terms(outcomes, eta)
        if not math.isfinite(deviance):
            return math.inf, None
        if damped or not family.is_concave:  # the expected curvatures are never negative
            curvatures = family.information(outcomes, eta)
        if damped:
            curvatures += (abs(scores) / (abs(eta) + _REACH)).row_sums()
        weights = row_weights(curvatures / self.part.weight, family.patterns)
        return deviance, RowCost(self.table, weights, stacked(scores / self.part.weight))

    def column(self, coefficients: Sequence[Number]) -> Matrix:
        values = [float(b) if b else 0.0 for b in coefficients]
        return Matrix.from_columns([values]).on(self.backend)

    def _etas(self, selection: Selection, coefficients: Matrix) -> list[Matrix]:
        """For each output. They are 0 in the rows of other parts, where they might overflow."""
        (rows, mask), size = selection, self.matrix.columns.size
        by_output = (coefficients[start : start + size, :] for start in self.matrix.positions([0]))
        return [(self.linear_predictors(rows, own) + rows.offset) * mask for own in by_output]


def _outcomes(selection: Selection) -> Outcomes:
    outcomes = selection.rows.outcomes
    return outcomes._replace(weights=outcomes.weighted(selection.mask))


class _ObjectiveStream(Stream):
    """The training rows as any stream has them, and the objective that holds them in one piece."""

    def __init__(self, objective: WideDeviance) -> None:
        self.objective = objective
        self.design, self.backend = objective.matrix.design, objective.backend

    def reduce(self, task: Task) -> Any:
        return self.objective.part.stream.reduce(task)


class _RowCurvatures(Moments):
    """In place of a Hessian: what it would be summed from."""

    def __init__(self, cost: RowCost, total: float) -> None:
        super().__init__(Matrix([[total]]), {}, {}, Precision.FAST)
        self.cost = cost


def _cost_at(point: Point) -> RowCost:
    return cast(_RowCurvatures, point.curvatures[0]).cost


class _WideLikelihood(Likelihood):
    def at(self, coefficients: list[Number], damped: bool = False) -> Point:
        if self.precision.extended:
            raise BeyondFloats
        objective = cast(_ObjectiveStream, self.stream).objective
        deviance, cost = objective.cost_at(self.family, objective.column(coefficients), damped)
        if cost is None:
            return Point(self, coefficients, math.inf, [], [])
        weight = objective.part.weight
        gradient = (cost.pulls({}) * weight).column()
        curvatures = [_RowCurvatures(cost, cost.weights.sum() * weight)]
        return Point(self, coefficients, deviance, gradient, curvatures)


class _Penalized(Unpenalized):
    def __init__(self, objective: WideDeviance, alpha: float, rough: bool) -> None:
        self._objective, self._alpha, self._rough = objective, alpha, rough
        # An infinite penalty costs nothing, as it keeps at zero all that it is on.
        self._strength = alpha * objective.part.weight if alpha < math.inf else 0.0

    def at(self, coefficients: Sequence[Number]) -> float:
        objective, beta = self._objective, self._objective.column(coefficients)
        penalty = 2 * (objective.l1 * abs(beta)).sum() + (objective.l2 * beta * beta).sum()
        return float(self._strength * penalty)

    def newton_step(self, point: Point) -> Step:
        objective, cost = self._objective, _cost_at(point)
        origin = objective.column(point.coefficients)
        goal = objective.solve(cost, origin, self._alpha, self._rough)
        way = goal - origin
        moves = cost.matrix @ way
        gain = (moves * (cost.weights * moves)).sum() * objective.part.weight
        gain += self._strength * (objective.l2 * way * way).sum()
        # The lasso's zeros are exact.
        ends = zip(goal.column(), way.column(), point.coefficients)
        change = [move if value else start and -Decimal(start) for value, move, start in ends]
        return Step(change, gain, 1.0)
