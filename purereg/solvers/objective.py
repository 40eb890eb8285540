"""What a penalized fit minimizes on some rows: their mean loss, plus the penalty."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.options import PenaltyOptions
from purereg.solvers.estimate import Estimate, Relation
from purereg.solvers.normalization import ColumnStatistics, Normalization, Quadratic
from purereg.solvers.penalty import Penalty
from purereg.solvers.survey import Survey

# The penalties tried reach down to this share of the one at which the lasso keeps no slope.
_LASSO_SPAN = 1e-4
# Relative to the curvature: ridge penalties that leave next to nothing, and that change nothing.
_RIDGE_TOP, _RIDGE_BOTTOM = 1e3, 1e-5


class Part(NamedTuple):
    """Some of the rows, and their Gram matrix."""

    stream: Stream
    gram: Matrix


class Objective:
    """Each part is standardized by its own rows."""

    candidates: int  # how many penalties to try

    def __init__(self, survey: Survey, options: PenaltyOptions, part: Part) -> None:
        self.survey = survey
        self.options = options
        self.part = part
        self.matrix = survey.matrix
        self.statistics = ColumnStatistics.of(part.gram)
        self.normalization = standardization(self.statistics, survey, options)

    def quadratic(self) -> Quadratic:
        """The mean loss on the normalized columns, about the point where no slope is fitted."""
        raise NotImplementedError

    def path(self, alphas: list[float]) -> Matrix:
        """A column of coefficients for each penalty, close enough to compare them by."""
        raise NotImplementedError

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        """The summed loss of each column of coefficients on other rows."""
        raise NotImplementedError

    def estimate(self, alpha: float, moments: Moments) -> Estimate:
        raise NotImplementedError

    def penalty(self, alpha: float) -> Penalty:
        return Penalty.of(alpha, self.options.l1_ratio, self.matrix)

    def constant_columns(self) -> dict[int, Relation]:
        """These are dropped. A penalty settles every other dependence."""
        unused = [slot for slot, used in enumerate(self.normalization.used) if slot and not used]
        return {slot: {0: -self.statistics.means[slot], slot: 1.0} for slot in unused}

    def candidate_alphas(self) -> list[float]:
        """Evenly spaced in the logarithm, from where slopes vanish to where the penalty does."""
        cost, l1_ratio = self.quadratic(), self.options.l1_ratio
        slopes = self.matrix.positions(range(1, self.matrix.columns.size))
        diagonal, target = cost.gram.diagonal(), cost.target.column()
        curvatures = [diagonal[position] for position in slopes] or [1.0]
        pull = max((abs(target[position]) for position in slopes), default=0.0)
        top, bottom = _RIDGE_TOP * max(curvatures), _RIDGE_BOTTOM * min(curvatures)
        if l1_ratio and pull:
            top = pull / l1_ratio
            bottom = _LASSO_SPAN * pull * math.sqrt(min(curvatures) / max(curvatures))
            if l1_ratio < 1:  # the squared part must vanish too, whatever the response's units
                bottom = min(bottom, 10 * _RIDGE_BOTTOM * min(curvatures) / (1 - l1_ratio))
        return [top * (bottom / top) ** (i / (self.candidates - 1)) for i in range(self.candidates)]


def standardization(
    statistics: ColumnStatistics, survey: Survey, options: PenaltyOptions
) -> Normalization:
    """The columns on which the penalty is taken."""
    method = "zscore" if options.standardize else "centred"
    return Normalization.of(method, statistics, survey.matrix)
