"""The penalty as gradient descent sees it: with a weight for each normalized coefficient."""

from __future__ import annotations

from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.design.model_matrix import ModelMatrix
from purereg.options import PenaltyOptions
from purereg.solvers.normalization import ColumnStatistics, Normalization
from purereg.solvers.penalized.unpenalized import unpenalized_slots
from purereg.solvers.survey import Survey


class Penalty(NamedTuple):
    """Σ l1 |β| + ½ Σ l2 β²."""

    l1: list[float]
    l2: list[float]

    @classmethod
    def of(cls, alpha: float, l1_ratio: float, matrix: ModelMatrix, units: list[float]) -> Penalty:
        """The penalty is on each coefficient times its unit, and never on an intercept."""
        units = list(units)
        for position in matrix.positions([0]):
            units[position] = 0.0
        l1 = [alpha * l1_ratio * unit for unit in units]
        l2 = [alpha * (1 - l1_ratio) * unit * unit for unit in units]
        return cls(l1, l2)

    @property
    def has_lasso(self) -> bool:
        return any(self.l1)

    @property
    def ridge(self) -> Penalty:
        """The smooth part alone."""
        return Penalty([0.0] * len(self.l1), self.l2)

    def at(self, beta: Matrix) -> float:
        terms = zip(self.l1, self.l2, beta.column())
        return float(sum(l1 * abs(b) + l2 * b * b / 2 for l1, l2, b in terms if b))


def penalized_scales(
    statistics: ColumnStatistics, survey: Survey, options: PenaltyOptions
) -> list[float]:
    """By position: one over the spread on which the penalty is taken, or 0 where there is none."""
    free = unpenalized_slots(survey.columns, options.unpenalized_names)
    method = "zscore" if options.standardize else "centred"
    return Normalization.of(method, statistics, survey.matrix, free).scales
