"""The penalty α (l1_ratio ‖b‖₁ + (1 − l1_ratio) / 2 ‖b‖₂²), on normalized coefficients b."""

from __future__ import annotations

import math
from collections.abc import Callable

from purereg.algebra import Matrix
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.vectors import Subset, identity

# A lasso weight that no pull overcomes, so that its coefficient stays at zero.
_FORBIDDING = 1e300


class Penalty:
    """For α = 1, by position, and in the basis: there the loss is divided by `response_unit`².

    A coefficient that is used and not penalized is free. One that is not used does not move.
    """

    def __init__(
        self,
        l1_ratio: float,
        response_unit: float,
        spreads: Matrix,
        penalized: Matrix,
        free: Matrix,
    ) -> None:
        """b = spread · β. `penalized` and `free` hold 1 or 0."""
        self.l1_ratio, self.response_unit = l1_ratio, response_unit
        self.spreads, self.penalized, self.free = spreads, penalized, free
        self.l1_share, self.l2_share = l1_ratio / response_unit, 1 - l1_ratio

    @cached
    def used(self) -> Matrix:
        return self.penalized + self.free

    @cached
    def of_penalized(self) -> Subset:
        return Subset(self.penalized)

    @cached
    def of_used(self) -> Subset:
        return Subset(self.used)

    @cached
    def of_free(self) -> Subset:
        return Subset(self.free)

    @cached
    def l1(self) -> Matrix:
        """The weights of Σ l1 |β|."""
        return self._units * self.l1_share

    @cached
    def l2(self) -> Matrix:
        """The weights of ½ Σ l2 β²."""
        return self._units * self.l2_share * self._units

    @cached
    def l2_matrix(self) -> Matrix:
        return identity(len(self.l2), self.l2.backend) * self.l2

    @cached
    def is_moderate(self) -> bool:
        """Whether floats can square the spreads. They cannot for raw columns near 1e±200."""
        spreads = self.of_penalized.picked(self.spreads)
        return math.isfinite((spreads * spreads + 1.0 / spreads / spreads).sum())

    @cached
    def forbidding_l1(self) -> Matrix:
        """With weights that keep the coefficients at zero that are not used."""
        return self.l1 + (1.0 - self.used) * _FORBIDDING

    def at(self, beta: Matrix) -> float:
        lasso = abs(beta * self._units).sum() if self.l1_ratio else 0.0
        return float(self.l1_share * lasso + self.curvature(beta) / 2)

    def curvature(self, way: Matrix) -> float:
        """Σ l2 way²."""
        if not self.l2_share:
            return 0.0
        normalized = way * self._units
        return float(self.l2_share * (normalized * normalized).sum())

    def infinite(self) -> Penalty:
        """Its limit, under which only the free coefficients are used."""
        return Penalty(1.0, self.response_unit, self.spreads, self.penalized * 0.0, self.free)

    def picked(self, pick: Callable[[Matrix], Matrix]) -> Penalty:
        """On some of the coefficients."""
        columns = map(pick, (self.spreads, self.penalized, self.free))
        return Penalty(self.l1_ratio, self.response_unit, *columns)

    @cached
    def _units(self) -> Matrix:
        return self.spreads * self.penalized
