"""Cases for the sums over rows: moments, precise moments and sums by group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import add, mul

from .arithmetic import ZERO, U
from .cases import EVERY, LARGE, USUAL, Case, case
from .fixed import Counts, columns_of, counts, design, number, sizes
from .outputs import numbers
from .products import gram
from .shapes import Shape, centred, several_panels, single_panels
from .tables import INF, NAN, Table, column, drawn, empty, from_columns, integers, whole

FAST, TYPICAL, PRECISE = 32 * U, 6 * U, Decimal("1e-28")
# The mean of fewer errors than this says little about the typical one.
_FEWEST_AVERAGED = 16


def cases() -> Iterator[Case]:
    weighted = list(_weighted_shapes())
    for shape in (*single_panels(), *several_panels(), *_hard_shapes()):
        yield moments_case(shape, None)
    for shape, weights in weighted:
        yield moments_case(shape, weights)
    wide = centred("97-columns-in-blocks", [drawn(1025, 97, 1)], 0, LARGE)
    yield moments_case(wide, drawn(1025, 1, 2, 0, 3))

    for shape in (*single_panels(), *several_panels(), *_hard_shapes()):
        yield precise_case(shape, None, None)
    for shape, roots in weighted:
        yield precise_case(shape, roots, None)
    for height in (1, 129, 2049):
        panels, low = [drawn(height, 1, 4), drawn(height, 2, 5)], drawn(height, 3, 6, -5e-17, 1e-16)
        yield precise_case(centred(f"low-{height}-rows", panels, 0), None, low)
    offset = centred("low-roots-and-offset", [drawn(133, 4, 7, 1e9, 4)], 1e9 + 2, EVERY)
    yield precise_case(offset, drawn(133, 1, 8, 0, 3), drawn(133, 4, 9, -5e-8, 1e-7))

    for precise in (False, True):
        yield from _group_cases(precise)


def _hard_shapes() -> Iterator[Shape]:
    xs = drawn(40, 1, 11, 1, 0.01).columns[0]
    powers = from_columns([xs, [x * x for x in xs], [x * x * x for x in xs]])
    yield Shape("nearly-dependent", [powers], [0.0] * 3)
    yield Shape("far-from-shift", [drawn(20_001, 3, 12, 100, 1)], [0.0] * 3, LARGE)
    yield Shape("outlier", [drawn(300, 3, 13, patches=[(150, 0, 1e13), (299, 1, -1e9)])], [0.1] * 3)
    yield Shape("constant-column", [drawn(9, 1, 14, 0.1, 0), drawn(9, 2, 15)], [0.1, 0.0, 0.0])
    for name, value in {"nan": NAN, "infinity": -INF, "overflow": 1e200}.items():
        for row in (1, 130):
            yield centred(f"{name}-in-row-{row}", [drawn(131, 4, 16, patches=[(row, 2, value)])], 0)


def _weighted_shapes() -> Iterator[tuple[Shape, Table]]:
    shape = centred("weighted-whole", [integers(133, 5, 17)], 2.0**23, EVERY)
    yield shape, whole(133, 1, 18, 0, 7)
    for height in (0, 1, 129, 2049, 8193):
        shape = centred(
            f"weighted-{height}-rows", [drawn(height, 7 if height > 3000 else 3, 19)], 0
        )
        yield shape, drawn(height, 1, 20, 0, 3)
    yield Shape("weighted-no-columns", [empty(5, 0)], []), drawn(5, 1, 21, 0, 3)
    yield centred("equal-weights", [drawn(2049, 3, 22)], 0), drawn(2049, 1, 23, 0.1, 0)
    yield centred("zero-weights", [drawn(3, 2, 24)], 0), column(0, 0, 0)
    light = from_columns([[1e12, 0.3, -0.7, 1e30, 0.9], [0.1, 0.2, 1e-9, -1e30, 0.5]])
    yield Shape("light-rows-are-large", [light], [0.0] * 2), column(1e-24, 1.1, 1e6, 0, 0.7)
    hole = centred("nan-at-weight-zero", [drawn(3, 2, 25, patches=[(1, 0, NAN)])], 0)
    yield hole, column(1, 0, 2)


def moments_case(shape: Shape, weights: Table | None) -> Case:
    z = design(shape.panels, shape.shift)
    factors = counts(weights.columns[0]) if weights else z[0]
    result = gram(z, [factors], 3, FAST, precise=False)
    if len(z) ** 2 >= _FEWEST_AVERAGED:
        result["typical"] = float(TYPICAL / FAST)
    arguments = {"panels": shape.panels, "shift": shape.shift, "weights": weights}
    return case("moments", shape.name, arguments, {"result": result}, shape.layouts)


def precise_case(shape: Shape, roots: Table | None, low: Table | None) -> Case:
    z = design(shape.panels, shape.shift)
    if low:
        z[1:] = [list(map(add, xs, lows)) for xs, lows in zip(z[1:], columns_of(low))]
    factors = counts(roots.columns[0]) if roots else z[0]
    result = gram(z, [list(map(mul, factors, factors))], 4, PRECISE, precise=True)
    arguments = {"panels": shape.panels, "shift": shape.shift, "roots": roots, "low": low}
    return case("precise_moments", shape.name, arguments, {"sum": result}, shape.layouts)


def _group_cases(precise: bool) -> Iterator[Case]:
    def codes(height: int, count: int) -> Table:
        return whole(height, 1, 30, 0, count)

    panels = [integers(133, 1, 31), empty(133, 0), integers(133, 4, 32)]
    yield groups_case("several-panels", panels, codes(133, 3), 3, precise, EVERY)
    for height in (1, 127, 128, 129, 2049, 70_001):
        yield groups_case(
            f"{height}-rows", [drawn(height, 2, 33, 1, 1)], codes(height, 3), 3, precise
        )
    yield groups_case("many-groups", [drawn(2049, 1, 34)], codes(2049, 700), 700, precise)
    yield groups_case("unused-codes", [drawn(4, 2, 35)], column(3, 1, 3, 1), 6, precise)
    yield groups_case("no-panels", [], codes(131, 4), 4, precise)
    yield groups_case("no-rows", [empty(0, 2)], column(), 2, precise)
    yield groups_case("no-groups", [empty(0, 1)], column(), 0, precise)
    unlike = column(1e40, 0.1, -1e40, 0.2, 3e20, 1e-30, 0.7)
    yield groups_case("unlike-groups", [unlike], column(0, 1, 0, 1, 0, 2, 1), 3, precise)
    holes = from_columns([[1, NAN, 3, 4, 5], [0.1, 0.2, 0.3, INF, 0.5]])
    yield groups_case("non-finite", [holes], column(0, 1, 1, 2, 0), 3, precise)


def groups_case(
    name: str, panels: list[Table], codes: Table, count: int, precise: bool,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    groups, share = list(map(int, codes.columns[0])), PRECISE if precise else FAST
    members = Counter(groups)
    values, within = [[Decimal(members[group]) for group in range(count)]], [[ZERO] * count]
    for xs in columns_of(*panels):
        sums: Counts = [0] * count
        magnitudes: Counts = [0] * count
        for group, x, size in zip(groups, xs, sizes(xs)):
            sums[group] += x
            magnitudes[group] += size
        values.append(list(map(number, sums)))
        within.append([share * number(magnitude) for magnitude in magnitudes])
    result = numbers(values, within, count, long=precise, any_nonfinite=True)
    arguments = {"panels": panels, "codes": codes, "count": count, "precise": precise}
    name, output = (f"precise-{name}", "sum") if precise else (name, "result")
    return case("group_sums", name, arguments, {output: result}, layouts)
