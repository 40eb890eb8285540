"""Cases for gradient and coordinate descent. Error bounds are carried along with the iterates."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import add, sub
from typing import Any, NamedTuple

from .arithmetic import ONE, ZERO, U, Vector, dot, inverse, length, row_norm, shrunk, sizes, times
from .cases import EVERY, USUAL, Case, case, equals, numbers
from .systems import WHOLE_GRAM, gram_of
from .tables import Table, column, drawn, from_rows


class _Problem(NamedTuple):
    gram: Table
    target: Table
    l1: Table

    def gradient(self, beta: Vector) -> Vector:
        return list(map(sub, times(self.gram.exact, beta), self.target.vector))

    def gradient_error(self, beta: Vector) -> Decimal:
        terms = times(list(map(sizes, self.gram.exact)), sizes(beta))
        return (len(beta) + 3) * U * length(list(map(add, terms, sizes(self.target.vector))))

    def arguments(self, **rest: Any) -> dict[str, Any]:
        return self._asdict() | rest


def cases() -> Iterator[Case]:
    whole = _Problem(WHOLE_GRAM, column(5, -3, 1), column(0, 1, 2))
    single = _Problem(column(2), column(3), column(0))
    plain = _Problem(gram_of(drawn(90, 5, 1)), drawn(5, 1, 2), column(*[0] * 5))
    lasso = plain._replace(l1=column(0, 0.2, 0.05, 2, 0.1))
    wide = _Problem(gram_of(drawn(900, 13, 3)), drawn(13, 1, 4), drawn(13, 1, 5, 0, 0.5))

    yield _descend("whole", whole, 0.03, 7, anchor=column(1, -1, 0), layouts=EVERY)
    yield _descend("one-coefficient", single, 0.1, 5)
    for steps in (0, 1, 2, 511, 512, 513, 1100):
        yield _descend(f"{steps}-steps", plain, 0.01, steps)
    optimum = column(*map(float, times(inverse(plain.gram.exact), plain.target.vector)))
    yield _descend("anchored-at-the-optimum", plain, 1.0, 55, anchor=optimum)
    yield _descend("lasso", lasso, 0.5, 30, anchor=optimum)
    yield _descend("thirteen-coefficients", wide, 0.5, 20)
    yield _descend("tolerance", plain, 0.5, 1000, 1e-3)
    yield _descend("tolerance-after-512-steps", plain, 0.02, 5000, 1e-2)
    yield _descend("tolerance-not-reached", plain, 0.5, 4, 1e-3)
    yield _descend("tolerance-at-the-start", plain, 0.5, 10, 100.0)
    yield _descend("tolerance-with-lasso", lasso, 0.5, 1000, 1e-3)
    yield _descend("zero-target", plain._replace(target=plain.l1), 0.5, 3)
    yield _descend("rising", single, 1.5, 12)
    yield _descend("overflow", single, 1e45, 600)

    yield _sweep("whole", whole, 2, 0.0, column(1, 2, -3), EVERY)
    yield _sweep("one-coefficient", single, 5, 1e-20)
    for sweeps in (0, 1, 3):
        yield _sweep(f"{sweeps}-sweeps", lasso, sweeps, 1e-20, drawn(5, 1, 6))
    yield _sweep("no-penalty", plain, 100, 1e-20)
    yield _sweep("settles", lasso, 100, 1e-20)
    yield _sweep("settles-roughly", lasso, 100, 1e-3)
    yield _sweep("thirteen-coefficients", wide, 100, 1e-12)
    yield _sweep("all-shrunk-away", plain._replace(l1=column(*[5] * 5)), 1, 0.0)
    hollow = _Problem(from_rows([2, 0, 1], [0, 0, 0], [1, 0, 3]), column(1, 0, 2), column(0, 1, 0))
    yield _sweep("zero-diagonal", hollow, 2, 0.0, column(0, 7, 0))


def _descend(
    name: str, problem: _Problem, rate: float, steps: int, tolerance: float = 0.0,
    anchor: Table | None = None, layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    size, step, l1 = problem.gram.height, Decimal(rate), problem.l1.vector
    anchor = anchor or column(*[0] * size)
    growth = max(ONE, step * row_norm(problem.gram.exact) - 1)
    beta, error, costs, bounds = [ZERO] * size, ZERO, list[Decimal](), []
    while len(costs) < steps and not (costs and costs[-1].adjusted() > 308):
        gradient = problem.gradient(beta)
        moved = [shrunk(b - step * g, step * a) for b, g, a in zip(beta, gradient, l1)]
        if _below(length(list(map(sub, moved, beta))) / step, tolerance):
            break
        rounding = step * problem.gradient_error(beta) + (size + 3) * U * length(moved)
        beta, error = moved, growth * error + rounding
        cost, bound = _cost(problem, beta, error, anchor.vector)
        costs.append(cost)
        bounds.append(bound)
    outputs = {
        "beta": numbers([beta], [[error if b else ZERO for b in beta]], size),
        "costs": numbers([costs], [bounds], len(costs), any_nonfinite=True),
    }
    arguments = problem.arguments(anchor=anchor, rate=rate, steps=steps, tolerance=tolerance)
    return case("descend", name, arguments, outputs, layouts)


def _cost(problem: _Problem, beta: Vector, error: Decimal, anchor: Vector) -> Vector:
    """The cost by its definition, and the error of its form that does not cancel."""

    def smooth(point: Vector) -> Decimal:
        return dot(point, times(problem.gram.exact, point)) / 2 - dot(problem.target.vector, point)

    l1 = problem.l1.vector
    penalty, distance = dot(l1, sizes(beta)), length(list(map(sub, beta, anchor))) + error
    slope = length(problem.gradient(beta)) + length(problem.gradient(anchor))
    slope_error = problem.gradient_error(beta) + problem.gradient_error(anchor)
    slope_error += row_norm(problem.gram.exact) * error
    bound = error * (slope + length(l1)) + distance * slope_error
    bound += (len(beta) + 3) * U * (distance * slope + penalty)
    return [smooth(beta) - smooth(anchor) + penalty, bound]


def _sweep(
    name: str, problem: _Problem, sweeps: int, tolerance: float, start: Table | None = None,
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
    assert abs(value - limit) >= limit / 10_000, "rounding could decide when this case stops"
    return value < limit
