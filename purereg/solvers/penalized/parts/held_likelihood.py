"""The likelihood of held rows, whose points keep what a Hessian would be summed from."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

from purereg.algebra import Matrix
from purereg.algebra.costs import RowCost
from purereg.algebra.precision import Number, Precision
from purereg.design.moments import Moments
from purereg.design.stream import Stream, Task
from purereg.families import Family
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.penalized.errors import BeyondFloats
from purereg.solvers.penalized.parts.part import Part
from purereg.solvers.penalized.vectors import Listed, as_column

# From a family, coefficients and whether to damp: the deviance, and the cost of a step from there.
Derivatives = Callable[[Family, Matrix, bool], tuple[float, RowCost | None]]


class HeldLikelihood(Likelihood):
    @classmethod
    def of(cls, part: Part, derivatives: Derivatives) -> HeldLikelihood:
        return cls(_HeldStream(part, derivatives), part.matrix, part.survey.family)

    def at(self, coefficients: Sequence[Number], damped: bool = False) -> Point:
        if self.precision.extended:
            raise BeyondFloats
        stream = cast(_HeldStream, self.stream)
        beta, weight = as_column(coefficients, stream.backend), stream.weight
        deviance, cost = stream.derivatives(self.family, beta, damped)
        if cost is None:
            return Point(self, coefficients, math.inf, [], [])
        gradient = Listed(lambda: cost.pulls({}) * weight)
        return Point(self, Listed.of(beta), deviance, gradient, [_Curvatures(cost, weight)])


def cost_of(point: Point) -> RowCost:
    return cast(_Curvatures, point.curvatures[0]).cost


class _HeldStream(Stream):
    """The training rows as any stream has them, and a quicker way to a part's derivatives."""

    def __init__(self, part: Part, derivatives: Derivatives) -> None:
        self.design, self.backend, self.weight = part.matrix.design, part.backend, part.weight
        self.derivatives, self._stream = derivatives, part.survey.stream

    def reduce(self, task: Task) -> Any:
        return self._stream.reduce(task)


class _Curvatures(Moments):
    def __init__(self, cost: RowCost, weight: float) -> None:
        super().__init__(Matrix([[cost.weights.sum() * weight]]), {}, {}, Precision.FAST)
        self.cost = cost
