"""The cost around its optimum, for a problem with two coefficients."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.solvers.descent.problem import Problem

_RAYS = 72
# As multiples of the distance from the optimum to where descent starts.
RADII = (0.02, 0.08, 0.2, 0.4, 0.6, 0.8, 1.0, 1.25, 1.6, 2.0, 2.5, 5.0)


class Landscape(NamedTuple):
    """Costs on rings around the optimum that follow its contours, however narrow those are."""

    names: list[str]  # of the two coefficients
    positions: list[int]  # theirs, among all
    optimum: list[float]
    rings: list[list[list[float]]]  # of points, each with the two coefficients and the cost


def landscapes(problems: list[Problem], names: list[str]) -> list[Landscape]:
    """The problems differ only in their normalization, so the costs are found once for all."""
    first, positions = problems[0], problems[0].direct.positions
    rings = _rings(first)
    costs = [[first.evaluate(ring[:, ray])[0] for ray in range(_RAYS)] for ring in rings]
    in_basis = [first.normalization.to_basis(ring).columns() for ring in rings]
    found = []
    for problem in problems:
        normalized = problem.normalization.from_basis
        points = [
            [[*normalized(point)[positions].column(), cost] for point, cost in zip(*ring)]
            for ring in zip(in_basis, costs)
        ]
        found.append(Landscape(names, positions, problem.optimum[positions].column(), points))
    return found


def _rings(problem: Problem) -> list[Matrix]:
    """Each has a column of coefficients for every ray. With R Rᵀ = H⁻¹, R maps circles to them."""
    positions, hessian, optimum = problem.direct.positions, problem.final_hessian, problem.optimum
    root = hessian.backend.factor(hessian)
    if root is None:  # too narrow for floats to tell its width
        root = Matrix.from_diagonal([1 / math.sqrt(h) for h in hessian.diagonal()])
    angles = [2 * math.pi * ray / _RAYS for ray in range(_RAYS)]
    circle = Matrix([list(map(math.cos, angles)), list(map(math.sin, angles))])
    contour = root[:, positions] @ circle
    reach = math.sqrt(abs((optimum.T @ hessian @ optimum)[0, 0])) or 1.0
    return [optimum + contour * (radius * reach) for radius in RADII]
