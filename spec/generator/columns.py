"""Cases for column statistics, normalization and the linear predictor."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from .arithmetic import ZERO, U, dot, sizes, times
from .cases import EVERY, USUAL, Case, case, numbers
from .shapes import Shape, centred, several_panels, single_panels, threaded
from .sums import FAST
from .tables import INF, NAN, Table, column, design, drawn, empty, from_rows, integers


def cases() -> Iterator[Case]:
    for shape in single_panels():
        yield _stats(shape.name, shape.panels[0], shape.layouts)
    yield _stats("one-sign", from_rows([-3, 2], [-1, 7], [-2, 4]))
    yield _stats("extremes-last", drawn(129, 2, 1, patches=[(128, 0, -5), (128, 1, 5)]))
    yield _stats("constant", drawn(20_001, 1, 2, 0.1, 0))
    for row in (0, 127, 130):
        patches = [(row, 0, NAN), (row, 2, INF), (row, 4, -INF)]
        yield _stats(f"non-finite-in-row-{row}", drawn(131, 5, 3, patches=patches))

    yield _normalize("whole", integers(5, 3, 4), [8e6 + 0.1, 0.0, -0.3], [3.0, 0.7, 1e7], EVERY)
    yield _normalize("large-offset", drawn(9, 2, 5, 1e12, 4), [1e12 + 2, 1e12], [3.0, 0.1])
    yield _normalize("many", drawn(2049, 2, 6), [0.1, -0.2], [1.9, 2.1])
    yield _normalize("one-entry", column(5), [2.0], [7.0])
    yield _normalize("no-rows", empty(0, 2), [0.0, 1.0], [1.0, 2.0])
    yield _normalize("no-columns", empty(3, 0), [], [])
    yield _normalize("non-finite", column(NAN, INF, 1), [0.5], [2.0])

    for shape in (*single_panels(), *several_panels(), threaded()):
        yield _linear(shape, drawn(len(shape.shift) + 1, 1, 7))
    yield _linear(centred("three-outputs", [integers(133, 5, 8)], 8e6, EVERY), integers(6, 3, 9))
    yield _linear(centred("two-outputs-in-blocks", [drawn(8193, 7, 10)], 0), drawn(8, 2, 11))
    triangular = from_rows([1, 2, 3], [0, 4, 5], [0, 0, 6])
    yield _linear(centred("triangular", [drawn(5, 2, 12)], 0), triangular)
    yield _linear(centred("no-outputs", [drawn(5, 2, 13)], 0), empty(3, 0))
    holes = drawn(131, 4, 14, patches=[(0, 0, NAN), (127, 3, NAN), (130, 1, INF), (64, 2, -INF)])
    yield _linear(centred("non-finite", [holes], 0), drawn(5, 1, 15))
    yield _linear(centred("non-finite-times-zero", [holes], 0), column(1, 0, 0, 0, 0))
    yield _linear(centred("non-finite-two-outputs", [holes], 0), drawn(5, 2, 16))


def _stats(name: str, matrix: Table, layouts: Sequence[str] = USUAL) -> Case:
    values: list[list[Decimal | None]] = []
    within, repeats = [], matrix.repeats
    for xs in matrix.exact:
        mean = dot(xs, repeats) / matrix.height
        values.append([min(xs), max(xs), mean] if mean.is_finite() else [None, None, mean])
        within.append([ZERO, ZERO, FAST * dot(sizes(xs), repeats) / matrix.height])
    result = numbers(values, within, 3, any_nonfinite=True)
    return case("column_stats", name, {"matrix": matrix}, {"result": result}, layouts)


def _normalize(
    name: str, matrix: Table, centres: list[float], spreads: list[float],
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    shifted = design([matrix], centres)[1:]
    values = [[x / Decimal(spread) for x in xs] for xs, spread in zip(shifted, spreads)]
    result = numbers(values, [[4 * U * abs(x) for x in xs] for xs in values], matrix.height)
    arguments = {"matrix": matrix, "centres": centres, "spreads": spreads}
    return case("normalize", name, arguments, {"result": result}, layouts)


def _linear(shape: Shape, coefficients: Table) -> Case:
    z, share = design(shape.panels, shape.shift), (len(shape.shift) + 3) * U
    values = [times(z, betas) for betas in coefficients.exact]
    within = [
        [share * x for x in times(list(map(sizes, z)), sizes(betas))]
        for betas in coefficients.exact
    ]
    result = numbers(values, within, shape.height, any_nonfinite=True)
    arguments = {"panels": shape.panels, "shift": shape.shift, "coefficients": coefficients}
    return case("linear", shape.name, arguments, {"result": result}, shape.layouts)
