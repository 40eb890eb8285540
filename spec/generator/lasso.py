"""Cases for the optional kernel `lasso_path`. Each answer is solved and proved in decimals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from operator import mul

from .arithmetic import ZERO, Vector, dot, inverse, times
from .cases import EVERY, USUAL, Case, case
from .number_types import MIXED, RANGES
from .outputs import numbers
from .systems import gram_of
from .tables import Table, column, drawn, from_rows, whole
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried

_WITHIN = Decimal("1e-10")  # of the largest entry of β and of the start
# No pull may be closer than this share to its penalty, so that rounding cannot decide a zero.
_MARGIN = Decimal("1e-6")
_BLOCK_EDGES = (5, 17, 33, 65, 129, 257, 513, 1025, 4097)


@dataclass(frozen=True)
class Problem:
    matrix: Table
    weights: Table | None
    target: Table
    l1: Table
    start: Table

    def products(self, j: int) -> Vector:
        """A column of G."""
        if self.weights is None:
            return self.matrix.exact[j]
        if j not in self._known:
            weighted = list(map(mul, self.weights.vector, self.matrix.exact[j]))
            self._known[j] = [dot(weighted, other) for other in self.matrix.exact]
        return self._known[j]

    def pulls(self, beta: dict[int, Decimal]) -> Vector:
        """g − G (β − start)."""
        pulls, start = self._gradient, self.start.vector
        for j in {*beta, *(j for j, value in enumerate(start) if value)}:
            move = beta.get(j, ZERO) - start[j]
            pulls = [pull - move * product for pull, product in zip(pulls, self.products(j))]
        return pulls

    @cached_property
    def _gradient(self) -> Vector:
        target = self.target.vector
        return target if self.weights is None else [dot(z, target) for z in self.matrix.exact]

    @cached_property
    def _known(self) -> dict[int, Vector]:
        return {}


def cases() -> Iterator[Case]:
    flags = from_rows([1, 0, 1], [1, 1, 0], [0, 1, 1], [1, 1, 1], [0, 0, 1])
    small = Problem(
        flags, column(1, 1, 0, 1, 1), column(1, 0, 1, 1, 0), column(0, 1, 1), column(1, 0, 0)
    )
    yield _case("flags", small, [1.5, 0.3, 0.01], EVERY)
    single = Problem(column(2), None, column(-3), column(1), column(0))
    yield _case("one-coefficient", single, [4.0, 1.0])
    gram = Problem(
        gram_of(drawn(90, 13, 1)), None, drawn(13, 1, 2), drawn(13, 1, 3, 0.5, 1), drawn(13, 1, 4)
    )
    yield _case("gram", gram, [3.0, 0.7, 0.2, 0.01])
    yield _case("rising-penalties", gram, [0.01, 0.7, 3.0])
    yield _case("all-free", replace(gram, l1=column(*[0] * 13)), [1.0])
    yield _case("forbidding", replace(gram, l1=column(*[1e300, 1] * 6, 0)), [0.1])
    crowded = Problem(
        drawn(6, 40, 5), drawn(6, 1, 6, 1, 1), drawn(6, 1, 7), drawn(40, 1, 8, 1, 1), _zeros(40)
    )
    yield _case("as-many-active-as-rows", crowded, [0.3, 0.03, 1e-4])
    yield _case("dependent-start", replace(crowded, start=drawn(40, 1, 9)), [0.1])
    alike = replace(crowded, matrix=drawn(6, 40, 10, 5, 1))
    yield _case("correlated", alike, [1.0, 0.05])
    for name, (low, span, step) in RANGES.items():
        matrix = drawn(70, 3, 11, low, span, step=step)
        size = max(abs(x) for xs in matrix.columns for x in xs)
        if 1e-100 < size < 1e100:
            ranged = Problem(
                matrix, drawn(70, 1, 12, 1, 1), drawn(70, 1, 13), column(0, 1, 1), _zeros(3)
            )
            yield _case(f"{name}-range", ranged, [size / 10], (name,))
    tall = Problem(
        whole(133, 5, 14, 0, 128), whole(133, 1, 15, 0, 4), whole(133, 1, 16, 0, 128),
        whole(5, 1, 17, 1, 9), _zeros(5),
    )  # fmt: skip
    yield _case("whole-and-tall", tall, [300.0], (*EVERY, *MIXED))
    yield tried(_case("short", _sized(70, 9), [0.5, 0.1], ()), SMALL_TRIALS, True)
    yield tried(_case("long", _sized(70_001, 3), [0.5], ()), LARGE_TRIALS, False)
    for height, width in (128, 128), (521, 21), (37, 4103):
        yield _case(f"{height}x{width}", _sized(height, width), [9.0, 4.0])


def _zeros(size: int) -> Table:
    return drawn(size, 1, 0, 0, 0)


def _sized(height: int, width: int) -> Problem:
    """Free coefficients with a start lie at the edges of blocks, so that each block matters."""
    free = [j for j in (*_BLOCK_EDGES, width * 3 // 7, width - 1) if j < width]
    l1 = drawn(width, 1, 21, 0.5, 0.5, patches=[(j, 0, 0.0) for j in free])
    start = drawn(width, 1, 0, 0, 0, patches=[(j, 0, 0.1 + 1 / (j + 1)) for j in free])
    return Problem(
        drawn(height, width, 18), drawn(height, 1, 19, 1, 1), drawn(height, 1, 20), l1, start
    )


def _case(name: str, problem: Problem, alphas: list[float], layouts: Sequence[str] = USUAL) -> Case:
    size = problem.matrix.width
    betas = [_optimum(problem, Decimal(alpha)) for alpha in alphas]
    columns = [[beta.get(j, ZERO) for j in range(size)] for beta in betas]
    largest = [max(map(abs, (*values, *problem.start.vector))) for values in columns]
    within = [[_WITHIN * most if b else ZERO for b in bs] for bs, most in zip(columns, largest)]
    fields = ("matrix", "weights", "target", "l1", "start")
    arguments = {field: getattr(problem, field) for field in fields} | {"alphas": alphas}
    return case("lasso_path", name, arguments, {"result": numbers(columns, within, size)}, layouts)


def _optimum(problem: Problem, alpha: Decimal) -> dict[int, Decimal]:
    """Follows the solution from an infinite penalty down, kink by kink, and then checks it."""
    l1, pulls = problem.l1.vector, problem.pulls({})
    signs, at = {j: 0 for j, amount in enumerate(l1) if not amount}, Decimal("Infinity")
    while True:
        # Up to the next kink, β = base − α slope, and the pulls are rest + α drift.
        solver = inverse([[problem.products(j)[i] for i in signs] for j in signs]) if signs else []
        base = dict(zip(signs, times(solver, [pulls[j] for j in signs])))
        slope = dict(zip(signs, times(solver, [side * l1[j] for j, side in signs.items()])))
        rest = problem.pulls(base)
        at_one = problem.pulls({j: base[j] - slope[j] for j in signs})
        kinks = [(base[j] / slope[j], j, 0) for j, side in signs.items() if side and slope[j]]
        for j in set(range(len(l1))).difference(signs):
            kinks += [(rest[j] / (side * l1[j] - at_one[j] + rest[j]), j, side) for side in (-1, 1)]
        coming = [kink for kink in kinks if alpha < kink[0] < at * (1 - _MARGIN**2)]
        if not coming:
            break
        at, j, side = max(coming)
        signs = signs | {j: side} if side else {i: s for i, s in signs.items() if i != j}
    beta = {j: base[j] - alpha * slope[j] for j in signs}
    assert all(beta[j] * side >= 0 for j, side in signs.items())
    others = (j for j in range(len(l1)) if j not in signs)
    final = problem.pulls(beta)
    assert all(abs(final[j]) < alpha * l1[j] * (1 - _MARGIN) for j in others)
    return beta
