"""Cases for column statistics, normalization and the linear predictor."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import mul

from .arithmetic import ZERO, U
from .cases import EVERY, USUAL, Case, case
from .fixed import columns_of, counts, design, dot, number, sizes
from .outputs import Entry, Projection, numbers, sampled
from .products import product
from .shapes import Shape, centred, several_panels, single_panels
from .sums import FAST
from .tables import INF, NAN, Table, column, drawn, empty, from_rows, integers

_NORMALIZED = 4 * U


def cases() -> Iterator[Case]:
    for shape in single_panels():
        yield stats_case(shape.name, shape.panels[0], shape.layouts)
    yield stats_case("one-sign", from_rows([-3, 2], [-1, 7], [-2, 4]))
    yield stats_case("extremes-last", drawn(129, 2, 1, patches=[(128, 0, -5), (128, 1, 5)]))
    yield stats_case("constant", drawn(20_001, 1, 2, 0.1, 0))
    for row in (0, 127, 130):
        patches = [(row, 0, NAN), (row, 2, INF), (row, 4, -INF)]
        yield stats_case(f"non-finite-in-row-{row}", drawn(131, 5, 3, patches=patches))

    yield normalize_case("whole", integers(5, 3, 4), [8e6 + 0.1, 0.0, -0.3], [3.0, 0.7, 1e7], EVERY)
    yield normalize_case("large-offset", drawn(9, 2, 5, 1e12, 4), [1e12 + 2, 1e12], [3.0, 0.1])
    yield normalize_case("many", drawn(2049, 2, 6), [0.1, -0.2], [1.9, 2.1])
    yield normalize_case("one-entry", column(5), [2.0], [7.0])
    yield normalize_case("no-rows", empty(0, 2), [0.0, 1.0], [1.0, 2.0])
    yield normalize_case("no-columns", empty(3, 0), [], [])
    yield normalize_case("non-finite", column(NAN, INF, 1), [0.5], [2.0])

    for shape in (*single_panels(), *several_panels()):
        yield linear_case(shape, drawn(len(shape.shift) + 1, 1, 7))
    yield linear_case(
        centred("three-outputs", [integers(133, 5, 8)], 8e6, EVERY), integers(6, 3, 9)
    )
    yield linear_case(centred("two-outputs-in-blocks", [drawn(8193, 7, 10)], 0), drawn(8, 2, 11))
    triangular = from_rows([1, 2, 3], [0, 4, 5], [0, 0, 6])
    yield linear_case(centred("triangular", [drawn(5, 2, 12)], 0), triangular)
    yield linear_case(centred("no-outputs", [drawn(5, 2, 13)], 0), empty(3, 0))
    holes = drawn(131, 4, 14, patches=[(0, 0, NAN), (127, 3, NAN), (130, 1, INF), (64, 2, -INF)])
    yield linear_case(centred("non-finite", [holes], 0), drawn(5, 1, 15))
    yield linear_case(centred("non-finite-times-zero", [holes], 0), column(1, 0, 0, 0, 0))
    yield linear_case(centred("non-finite-two-outputs", [holes], 0), drawn(5, 2, 16))


def stats_case(name: str, matrix: Table, layouts: Sequence[str] = USUAL) -> Case:
    values: list[list[Decimal | None]] = []
    within = []
    for xs in matrix.columns:
        units = counts(xs)
        mean, size = (number(sum(terms)) / matrix.height for terms in (units, sizes(units)))
        extremes = [Decimal(min(xs)), Decimal(max(xs))] if mean.is_finite() else [None, None]
        values.append([*extremes, mean])
        within.append([ZERO, ZERO, FAST * size])
    result = numbers(values, within, 3, any_nonfinite=True)
    return case("column_stats", name, {"matrix": matrix}, {"result": result}, layouts)


def normalize_case(
    name: str, matrix: Table, centres: list[float], spreads: list[float],
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    shifted, scales = design([matrix], centres)[1:], [1 / Decimal(spread) for spread in spreads]

    def entry(i: int, j: int) -> Entry:
        value = number(shifted[j][i]) * scales[j]
        return value, _NORMALIZED * abs(value)

    def project(r: list[int], c: list[int]) -> Projection:
        factors = list(map(mul, scales, c))
        value = number(dot([dot(xs, r) for xs in shifted], factors))
        size = number(dot([dot(sizes(xs), r) for xs in shifted], sizes(factors)))
        return Projection(value, _NORMALIZED * size, size)

    result = sampled(matrix.height, matrix.width, entry, project)
    arguments = {"matrix": matrix, "centres": centres, "spreads": spreads}
    return case("normalize", name, arguments, {"result": result}, layouts)


def linear_case(shape: Shape, coefficients: Table) -> Case:
    z, share = design(shape.panels, shape.shift), (len(shape.shift) + 3) * U
    result = product(z, columns_of(coefficients), shape.height, share, any_nonfinite=True)
    arguments = {"panels": shape.panels, "shift": shape.shift, "coefficients": coefficients}
    return case("linear", shape.name, arguments, {"result": result}, shape.layouts)
