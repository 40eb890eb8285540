"""Cases for gradient and coordinate descent. Error bounds are carried along with the iterates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from operator import add, sub
from typing import Any, NamedTuple

from .arithmetic import (
    ONE,
    ZERO,
    Columns,
    U,
    Vector,
    dot,
    inverse,
    length,
    row_norm,
    shrunk,
    sizes,
    times,
)
from .cases import EVERY, USUAL, Case, case
from .outputs import equals, numbers
from .systems import WHOLE_GRAM, gram_of
from .tables import Table, column, drawn, from_rows


@dataclass(frozen=True)
class Problem:
    gram: Table
    target: Table
    l1: Table

    @cached_property
    def gram_sizes(self) -> Columns:
        return list(map(sizes, self.gram.exact))

    @cached_property
    def norm(self) -> Decimal:
        return row_norm(self.gram.exact)

    def at(self, beta: Vector) -> "Point":
        gradient = list(map(sub, times(self.gram.exact, beta), self.target.vector))
        terms = map(add, times(self.gram_sizes, sizes(beta)), sizes(self.target.vector))
        smooth = dot(beta, map(sub, gradient, self.target.vector)) / 2
        return Point(beta, smooth, gradient, (len(beta) + 3) * U * length(list(terms)))

    def arguments(self, **rest: Any) -> dict[str, Any]:
        return {"gram": self.gram, "target": self.target, "l1": self.l1} | rest


class Point(NamedTuple):
    beta: Vector
    smooth: Decimal  # ½ βᵀG β − cᵀβ
    gradient: Vector
    gradient_error: Decimal


def cases() -> Iterator[Case]:
    small = Problem(WHOLE_GRAM, column(5, -3, 1), column(0, 1, 2))
    single = Problem(column(2), column(3), column(0))
    plain = Problem(gram_of(drawn(90, 5, 1)), drawn(5, 1, 2), column(*[0] * 5))
    lasso = replace(plain, l1=column(0, 0.2, 0.05, 2, 0.1))
    wide = Problem(gram_of(drawn(900, 13, 3)), drawn(13, 1, 4), drawn(13, 1, 5, 0, 0.5))

    yield descend_case("whole", small, 0.03, 7, anchor=column(1, -1, 0), layouts=EVERY)
    yield descend_case("one-coefficient", single, 0.1, 5)
    for steps in (0, 1, 2, 511, 512, 513, 1100):
        yield descend_case(f"{steps}-steps", plain, 0.01, steps)
    optimum = column(*map(float, times(inverse(plain.gram.exact), plain.target.vector)))
    yield descend_case("anchored-at-the-optimum", plain, 1.0, 55, anchor=optimum)
    yield descend_case("lasso", lasso, 0.5, 30, anchor=optimum)
    yield descend_case("thirteen-coefficients", wide, 0.5, 20)
    yield descend_case("tolerance", plain, 0.5, 1000, 1e-3)
    yield descend_case("tolerance-after-512-steps", plain, 0.02, 5000, 1e-2)
    yield descend_case("tolerance-not-reached", plain, 0.5, 4, 1e-3)
    yield descend_case("tolerance-at-the-start", plain, 0.5, 10, 100.0)
    yield descend_case("tolerance-with-lasso", lasso, 0.5, 1000, 1e-3)
    yield descend_case("zero-target", replace(plain, target=plain.l1), 0.5, 3)
    yield descend_case("rising", single, 1.5, 12)
    yield descend_case("overflow", single, 1e45, 600)

    yield sweep_case("whole", small, 2, 0.0, column(1, 2, -3), EVERY)
    yield sweep_case("one-coefficient", single, 5, 1e-20)
    for sweeps in (0, 1, 3):
        yield sweep_case(f"{sweeps}-sweeps", lasso, sweeps, 1e-20, drawn(5, 1, 6))
    yield sweep_case("no-penalty", plain, 100, 1e-20)
    yield sweep_case("settles", lasso, 100, 1e-20)
    yield sweep_case("settles-roughly", lasso, 100, 1e-3)
    yield sweep_case("thirteen-coefficients", wide, 100, 1e-12)
    yield sweep_case("all-shrunk-away", replace(plain, l1=column(*[5] * 5)), 1, 0.0)
    hollow = Problem(from_rows([2, 0, 1], [0, 0, 0], [1, 0, 3]), column(1, 0, 2), column(0, 1, 0))
    yield sweep_case("zero-diagonal", hollow, 2, 0.0, column(0, 7, 0))


def descend_case(
    name: str, problem: Problem, rate: float, steps: int, tolerance: float = 0.0,
    anchor: Table | None = None, layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    size, step, l1 = problem.gram.height, Decimal(rate), problem.l1.vector
    anchor = anchor or column(*[0] * size)
    growth = max(ONE, step * problem.norm - 1)
    point, origin = problem.at([ZERO] * size), problem.at(anchor.vector)
    error, costs, bounds = ZERO, list[Decimal](), []
    while len(costs) < steps and not (costs and costs[-1].adjusted() > 308):
        moved = [shrunk(b - step * g, step * a) for b, g, a in zip(point.beta, point.gradient, l1)]
        if _below(length(list(map(sub, moved, point.beta))) / step, tolerance):
            break
        rounding = step * point.gradient_error + (size + 3) * U * length(moved)
        point, error = problem.at(moved), growth * error + rounding
        cost, bound = _cost(problem, point, error, origin)
        costs.append(cost)
        bounds.append(bound)
    beta = point.beta
    outputs = {
        "beta": numbers([beta], [[error if b else ZERO for b in beta]], size),
        "costs": numbers([costs], [bounds], len(costs), any_nonfinite=True),
    }
    arguments = problem.arguments(anchor=anchor, rate=rate, steps=steps, tolerance=tolerance)
    return case("descend", name, arguments, outputs, layouts)


def _cost(problem: Problem, point: Point, error: Decimal, anchor: Point) -> Vector:
    """The cost by its definition, and the error of its form that does not cancel."""
    beta, l1 = point.beta, problem.l1.vector
    penalty, distance = dot(l1, sizes(beta)), length(list(map(sub, beta, anchor.beta))) + error
    slope = length(point.gradient) + length(anchor.gradient)
    slope_error = point.gradient_error + anchor.gradient_error + problem.norm * error
    bound = error * (slope + length(l1)) + distance * slope_error
    bound += (len(beta) + 3) * U * (distance * slope + penalty)
    return [point.smooth - anchor.smooth + penalty, bound]


def sweep_case(
    name: str, problem: Problem, sweeps: int, tolerance: float, start: Table | None = None,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    gram, target, l1 = problem.gram.exact, problem.target.vector, problem.l1.vector
    start = start or column(*[0] * len(gram))
    beta, error, settled = start.vector, ZERO, False
    for _ in range(sweeps):
        largest = ZERO
        for j, row in enumerate(gram):
            if row[j] > 0:
                assert sum(sizes(row)) < 2 * row[j], "the bound needs a dominant diagonal"
                pull = target[j] - dot(row, beta) + row[j] * beta[j]
                terms = abs(target[j]) + 2 * dot(sizes(row), sizes(beta))
                error += (len(gram) + 4) * U * terms / row[j]
                before, beta[j] = beta[j], shrunk(pull, l1[j]) / row[j]
                largest = max(largest, row[j] * (beta[j] - before) ** 2)
        if settled := not largest or _below(largest, tolerance):
            break
    outputs = {
        "beta": numbers([beta], [[error if b else ZERO for b in beta]], len(beta)),
        "settled": equals(settled),
    }
    arguments = problem.arguments(start=start, sweeps=sweeps, tolerance=tolerance)
    return case("sweep", name, arguments, outputs, layouts)


def _below(value: Decimal, tolerance: float) -> bool:
    limit = Decimal(tolerance)
    assert abs(value - limit) >= limit / 10**7, "rounding could decide when this case stops"
    return value < limit
