"""The problem that every penalized fit comes down to: a quadratic plus the penalty."""

from __future__ import annotations

from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.solvers.penalized.penalty import Penalty

_MEASURED_EVERY = 5  # penalties along a path: the remaining error changes slowly
_LEAST_REMAINING = 1e-12  # of the response's variance: a smaller error is rounding


class Minimum(NamedTuple):
    beta: Matrix
    inflation: float = 1.0  # by which errors in the sums grow in β. Infinite if it is only a guess.


class Descent:
    """What like quadratics have learned: coordinate descent is slow on correlated columns."""

    def __init__(self, is_slow: bool = False) -> None:
        self.is_slow = is_slow


class Quadratic:
    """Half the mean loss as ½ ΔᵀG Δ − gᵀΔ, up to a constant, for a move Δ from the origin.

    That is exact for least squares, and for other families it is what a Newton step minimizes.
    A subclass may solve in coordinates of its own, which it gives with `_own` and `_to_basis`.
    """

    origin: Matrix
    gradient: Matrix  # g
    penalty: Penalty

    def times(self, move: Matrix) -> Matrix:
        """G Δ."""
        raise NotImplementedError

    def diagonal(self) -> Matrix:
        """Of G."""
        raise NotImplementedError

    def curvature(self, move: Matrix) -> float:
        """ΔᵀG Δ."""
        return float((move * self.times(move)).sum())

    def pulls(self, beta: Matrix) -> Matrix:
        """g − G Δ: how fast the loss falls as each coefficient rises."""
        return self.gradient - self.times(beta - self.origin)

    def minimum(self, alpha: float, start: Matrix) -> Minimum:
        """The β with the least loss + α · penalty, as far as floats can find it."""
        raise NotImplementedError

    def rough_minimum(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        """Close enough to compare penalties by. `scale` is about what will remain of the loss."""
        beta, inflation = self._rough(alpha, self._own(start), scale)
        return Minimum(self._to_basis(beta), inflation)

    def path(self, alphas: list[float], mean_square: float) -> Matrix:
        """A column of rough coefficients for each α. `mean_square` is the error at the origin."""
        return self._to_basis(self._own_path(alphas, mean_square))

    def _own_path(self, alphas: list[float], mean_square: float) -> Matrix:
        betas, remaining = [self._own(self.origin)], mean_square
        for count, alpha in enumerate(alphas):
            if (rest := self._whole_path(alphas[count:], betas[-1])) is not None:
                betas.append(rest)
                break
            start = betas[-1]
            if count > 1:  # the path is straight between kinks, and the alphas fall by one ratio
                start = start + (start - betas[-2]) * (alphas[1] / alphas[0])
            betas.append(self._rough(alpha, start, remaining).beta)
            if count % _MEASURED_EVERY == 0:
                remaining = max(mean_square - self._fall(betas[-1]), _LEAST_REMAINING * mean_square)
        return self.origin.backend.stack(betas[1:])

    def _whole_path(self, alphas: list[float], start: Matrix) -> Matrix | None:
        """For all these penalties at once, where there is a way."""
        return None

    def _rough(self, alpha: float, start: Matrix, scale: float) -> Minimum:
        raise NotImplementedError

    def _fall(self, own: Matrix) -> float:
        """Twice what the loss has fallen since the origin."""
        move = self._to_basis(own) - self.origin
        return float(2 * (self.gradient * move).sum() - self.curvature(move))

    def _own(self, beta: Matrix) -> Matrix:
        return beta

    def _to_basis(self, own: Matrix) -> Matrix:
        return own
