"""What a penalized fit minimizes on a part: half its mean loss, plus the penalty."""

from __future__ import annotations

import math

from purereg import limits
from purereg.algebra import Matrix
from purereg.errors import counted
from purereg.solvers.estimate import Estimate
from purereg.solvers.penalized.parts.part import Part
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.quadratic import Quadratic
from purereg.solvers.penalized.vectors import flags_at, positions_of

# The penalties tried reach down to this share of the one at which the lasso keeps no slope.
_LASSO_SPAN = 1e-4
# Relative to the curvature: ridge penalties that leave next to nothing, and that change nothing.
_RIDGE_TOP, _RIDGE_BOTTOM = 1e3, 1e-5
# On the way down to a given penalty, each one is this share of the last.
_APPROACH = 0.6


class Objective:
    candidates: int  # how many penalties to try

    def __init__(self, part: Part) -> None:
        self.part, self.survey, self.matrix = part, part.survey, part.matrix

    def on(self, part: Part) -> Objective:
        """The same over other rows."""
        return type(self)(part)

    def path(self, alphas: list[float]) -> Matrix:
        """A column of coefficients for each penalty, close enough to compare them by."""
        raise NotImplementedError

    def losses(self, alphas: list[float], held_out: Part) -> list[float]:
        """The summed loss on other rows, all along that path."""
        raise NotImplementedError

    def estimate(self, alpha: float, guess: Matrix | None = None) -> Estimate:
        """A guess at the coefficients saves time. An infinite α leaves only the free ones."""
        if alpha == math.inf:
            estimate = self._estimate(self.part.penalty.infinite(), 0.0, None)
        else:
            start = self._approached(alpha) if guess is None else guess
            estimate = self._estimate(self.part.penalty, alpha, start)
        return self._with_dropped_columns(estimate._replace(alpha=alpha))

    def candidate_alphas(self) -> list[float]:
        """Evenly spaced in the logarithm, from where slopes vanish to where the penalty does."""
        (pull, least, most), l1_ratio = self._onset(), self.part.options.l1_ratio
        # Very many columns together withstand a ridge that would silence each by itself.
        crowding = max(self.matrix.columns.size / limits.DENSE_COEFFICIENTS, 1.0)
        top, bottom = _RIDGE_TOP * most * crowding, _RIDGE_BOTTOM * least
        if l1_ratio and pull:
            top = pull / l1_ratio
            bottom = _LASSO_SPAN * pull * math.sqrt(least / most)
            if l1_ratio < 1:  # the squared part must vanish too, whatever the response's units
                bottom = min(bottom, 10 * _RIDGE_BOTTOM * least / (1 - l1_ratio))
        return [top * (bottom / top) ** (i / (self.candidates - 1)) for i in range(self.candidates)]

    def _estimate(self, penalty: Penalty, alpha: float, start: Matrix | None) -> Estimate:
        raise NotImplementedError

    def _free_fit(self) -> tuple[Quadratic, Matrix]:
        """The fit of the unpenalized columns alone, after a quadratic that holds there."""
        raise NotImplementedError

    def _onset(self) -> tuple[float, float, float]:
        """The steepest pull on a normalized column there, and their least and most curvature."""
        (quadratic, beta), penalty = self._free_fit(), self.part.penalty
        penalized, backend = penalty.of_penalized, self.part.backend
        if not penalized:
            return 0.0, 1.0, 1.0
        spreads, size = penalty.spreads, self.matrix.columns.size
        curvatures = quadratic.diagonal()
        for intercept in self.matrix.positions([0]) if self.matrix.design.intercept else ():
            sums = quadratic.times(flags_at([intercept], len(beta), backend))
            is_own = flags_at(range(intercept, intercept + size), len(beta), backend)
            curvatures -= sums * sums * is_own / sums[intercept, 0]
        normalized = [abs(quadratic.pulls(beta)) / spreads, curvatures / spreads / spreads]
        least, most, _ = backend.column_stats(penalized.picked(backend.stack(normalized))).tolist()
        return most[0] * penalty.response_unit, least[1], most[1]

    def _approached(self, alpha: float) -> Matrix | None:
        """On held rows, a way down from larger penalties beats a start from afar."""
        if not (self.part.is_held and self.part.options.l1_ratio):
            return None
        alphas = [self.candidate_alphas()[0]]
        while alphas[-1] > alpha:
            alphas.append(alphas[-1] * _APPROACH)
        return self.path([*alphas[:-1], alpha])[:, -1]

    def _with_dropped_columns(self, estimate: Estimate) -> Estimate:
        """Constant ones, and unpenalized ones that depend on others. A penalty settles the rest.

        Each has a relation as long as the model, so a very wide one keeps its constants, at zero.
        """
        dependencies = self.part.problem.dependencies
        unused = positions_of(1.0 - self.part.penalty.used[: self.matrix.columns.size, :])
        constant = [slot for slot in unused if slot and slot not in dependencies]
        if constant and self.matrix.size > limits.DENSE_COEFFICIENTS:
            columns = counted(len(constant), "column")
            note = f"The coefficient is 0 for {columns} with only one value."
            return estimate._replace(dependencies=dependencies, notes=[*estimate.notes, note])
        means = self.part.means[0].column()
        relations = {slot: {0: -means[slot], slot: 1.0} for slot in constant}
        return estimate._replace(dependencies={**relations, **dependencies})
