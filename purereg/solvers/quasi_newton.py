"""Saving Hessians where one costs many gradients: Newton's step, carried on by the BFGS method.

This only proposes a better step. A fit still ends where a true Hessian calls for a negligible one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purereg.algebra.pure.systems import dot
from purereg.solvers.convergence import TOLERANCE, Step, largest_share
from purereg.solvers.inverse import Inverse
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.newton import OWN_ROUNDING, LongerStep

Vector = list[float]

# A gradient reads each entry from memory for one product, where a Hessian's come from the cache.
# Three gradients take as long as this many of those for each column, and ten columns' more.
_PRODUCTS_PER_COLUMN, _ROW_WORK = 120, 10
# Fewer products than this in a Hessian take no longer than the interpreter's share of a pass.
_FEWEST_PRODUCTS = 20_000_000
# Only Newton's own steps show separation, so most of a long fit's steps are left to be those.
_MOST_CARRIED, _MOST_GRADIENTS = 2, 20


def saves_time(likelihood: Likelihood) -> bool:
    """Whether a Hessian costs more than the three gradients that do the work of one."""
    family, dense = likelihood.family, len(likelihood.matrix.columns.dense_slots)
    hessian = len(family.patterns) * dense**2
    gradients = family.outputs * (dense + _ROW_WORK) * _PRODUCTS_PER_COLUMN
    return hessian > gradients and hessian * likelihood.stream.tally.used > _FEWEST_PRODUCTS


class Secant(NamedTuple):
    """A move, and how far the gradient fell along it: about H · move."""

    move: Vector
    fall: Vector
    curvature: float  # their product


class CarriedOn(LongerStep):
    _carried = 0

    def improved(self, point: Point, step: Step, inverse: Inverse) -> Vector | None:
        """The sum of the moves that lower the deviance, of which Newton's is the first."""
        if self._carried == _MOST_CARRIED:
            return None
        self._carried += 1
        move = list(step.change)
        start, total = list(map(float, point.coefficients)), None
        deviance, gradient, secants = point.deviance, point.gradient, list[Secant]()
        for _ in range(_MOST_GRADIENTS):
            trial = move if total is None else _added(total, move)
            if largest_share(move, self.units) < TOLERANCE:
                return trial
            lower, new_gradient = point.likelihood.gradient(_added(start, trial))
            fall = _added(gradient, new_gradient, -1.0)
            if not (lower <= deviance * (1 + OWN_ROUNDING) and dot(move, fall) > 0):
                break
            secants.append(Secant(move, fall, dot(move, fall)))
            total, deviance, gradient = trial, lower, new_gradient
            move = _solve(inverse, secants, gradient)
        return total


def _solve(inverse: Inverse, secants: list[Secant], gradient: Vector) -> Vector:
    """H⁻¹g, for a Hessian that has been updated to agree with each secant (Nocedal's two loops)."""
    shares = []
    for move, fall, curvature in reversed(secants):
        shares.append(dot(move, gradient) / curvature)
        gradient = _added(gradient, fall, -shares[-1])
    solution = inverse.solve(gradient)
    last = secants[-1]
    scale = last.curvature / dot(last.fall, inverse.solve(last.fall))
    solution = [scale * value for value in solution]
    for (move, fall, curvature), share in zip(secants, reversed(shares)):
        solution = _added(solution, move, share - dot(fall, solution) / curvature)
    return solution


def _added(a: Sequence[float], b: Sequence[float], multiple: float = 1.0) -> Vector:
    return [x + multiple * y for x, y in zip(a, b)]
