"""Penalized least squares, whose loss is one quadratic."""

from __future__ import annotations

from purereg.algebra import Matrix
from purereg.solvers.estimate import Estimate
from purereg.solvers.penalized.objective import Objective
from purereg.solvers.penalized.parts.part import Part
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.quadratic import Quadratic


class SquaredError(Objective):
    candidates = 60

    def path(self, alphas: list[float]) -> Matrix:
        return self.part.squares_path(alphas)

    def losses(self, alphas: list[float], held_out: Part) -> list[float]:
        unit = self.part.penalty.response_unit
        return [rss * unit * unit for rss in self.part.path_errors(alphas, held_out)]

    def _free_fit(self) -> tuple[Quadratic, Matrix]:
        quadratic = self.part.least_squares(self.part.penalty.infinite())[0]
        return quadratic, quadratic.minimum(0.0, quadratic.origin).beta

    def _estimate(self, penalty: Penalty, alpha: float, start: Matrix | None) -> Estimate:
        fit = self.part.fit_squares(penalty, alpha, penalty.used * 0.0 if start is None else start)
        tally = self.survey.stream.tally
        return Estimate(
            matrix=self.matrix,
            family=self.survey.family,
            coefficients=fit.coefficients,
            precision=fit.moments.precision,
            rows=tally.used,
            moments=fit.moments,
            dependencies={},
            deviance=fit.rss,
            explained=fit.total_squares - fit.rss,
            likelihood_sums=(tally.used, tally.log_weights),
            cancels=fit.cancels,
        )
