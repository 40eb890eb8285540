"""Cases for the sums over rows: moments, precise moments and sums by group."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import add, mul

from .arithmetic import ZERO, Columns, U, Vector, cross_products
from .cases import EVERY, LARGE, USUAL, Case, Output, case, numbers
from .shapes import Shape, centred, several_panels, single_panels, threaded
from .tables import INF, NAN, Table, column, design, drawn, empty, from_columns, integers

FAST, TYPICAL, PRECISE = 32 * U, 6 * U, Decimal("1e-28")
# The mean of fewer errors than this says little about the typical one.
_FEWEST_AVERAGED = 16


def cases() -> Iterator[Case]:
    weighted = list(_weighted_shapes())
    for shape in (*single_panels(), *several_panels(), *_hard_shapes()):
        yield _moments(shape, None)
    for shape, weights in weighted:
        yield _moments(shape, weights)
    wide = centred("97-columns-in-blocks", [drawn(1025, 97, 1, period=61)], 0, LARGE)
    yield _moments(wide, drawn(1025, 1, 2, 0, 3, period=61))
    yield _moments(threaded(), drawn(threaded().height, 1, 3, 0, 3))

    for shape in (*single_panels(), *several_panels(), *_hard_shapes()):
        yield _precise(shape, None, None)
    for shape, roots in weighted:
        yield _precise(shape, roots, None)
    for height in (1, 129, 2049):
        panels, low = [drawn(height, 1, 4), drawn(height, 2, 5)], drawn(height, 3, 6, -5e-17, 1e-16)
        yield _precise(centred(f"low-{height}-rows", panels, 0), None, low)
    offset = centred("low-roots-and-offset", [drawn(133, 4, 7, 1e9, 4)], 1e9 + 2, EVERY)
    yield _precise(offset, drawn(133, 1, 8, 0, 3), drawn(133, 4, 9, -5e-8, 1e-7))
    yield _precise(threaded(), drawn(threaded().height, 1, 10, 1, 3), None)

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
    whole = centred("weighted-whole", [integers(133, 5, 17)], 2.0**23, EVERY)
    yield whole, drawn(133, 1, 18, 0, 7, whole=True)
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


def _moments(shape: Shape, weights: Table | None) -> Case:
    z = design(shape.panels, shape.shift)
    result = _gram(z, shape, weights.vector if weights else None, FAST)
    if len(z) ** 2 >= _FEWEST_AVERAGED:
        result["typical"] = float(TYPICAL / FAST)
    arguments = {"panels": shape.panels, "shift": shape.shift, "weights": weights}
    return case("moments", shape.name, arguments, {"result": result}, shape.layouts)


def _precise(shape: Shape, roots: Table | None, low: Table | None) -> Case:
    z = design(shape.panels, shape.shift)
    if low:
        z[1:] = [list(map(add, xs, lows)) for xs, lows in zip(z[1:], low.exact)]
    result = _gram(z, shape, [root * root for root in roots.vector] if roots else None, PRECISE)
    arguments = {"panels": shape.panels, "shift": shape.shift, "roots": roots, "low": low}
    return case("precise_moments", shape.name, arguments, {"sum": result}, shape.layouts)


def _gram(z: Columns, shape: Shape, weights: Vector | None, share: Decimal) -> Output:
    repeats, precise = shape.panels[0].repeats, share == PRECISE
    products = cross_products(z, repeats if weights is None else list(map(mul, repeats, weights)))
    lengths = [xs[j].sqrt() for j, xs in enumerate(products)]
    bad = {j for j, size in enumerate(lengths) if not size < Decimal("1e155")}

    def specified(i: int, j: int) -> bool:
        return (i == j and i in bad) or not (bad if precise else bad & {i, j})

    values = [
        [x if specified(i, j) else None for i, x in enumerate(xs)] for j, xs in enumerate(products)
    ]
    within = [[share * a * b for a in lengths] for b in lengths]
    return numbers(values, within, len(z), long=precise, any_nonfinite=True)


def _group_cases(precise: bool) -> Iterator[Case]:
    def codes(height: int, count: int) -> Table:
        return drawn(height, 1, 30, 0, count, whole=True)

    panels = [integers(133, 1, 31), empty(133, 0), integers(133, 4, 32)]
    yield _groups("several-panels", panels, codes(133, 3), 3, precise, EVERY)
    for height in (1, 127, 128, 129, 2049, 70_001):
        yield _groups(f"{height}-rows", [drawn(height, 2, 33, 1, 1)], codes(height, 3), 3, precise)
    yield _groups("many-groups", [drawn(2049, 1, 34)], codes(2049, 700), 700, precise)
    yield _groups("unused-codes", [drawn(4, 2, 35)], column(3, 1, 3, 1), 6, precise)
    yield _groups("no-panels", [], codes(131, 4), 4, precise)
    yield _groups("no-rows", [empty(0, 2)], column(), 2, precise)
    yield _groups("no-groups", [empty(0, 1)], column(), 0, precise)
    unlike = column(1e40, 0.1, -1e40, 0.2, 3e20, 1e-30, 0.7)
    yield _groups("unlike-groups", [unlike], column(0, 1, 0, 1, 0, 2, 1), 3, precise)
    holes = from_columns([[1, NAN, 3, 4, 5], [0.1, 0.2, 0.3, INF, 0.5]])
    yield _groups("non-finite", [holes], column(0, 1, 1, 2, 0), 3, precise)


def _groups(
    name: str, panels: list[Table], codes: Table, count: int, precise: bool,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    repeats, values, within = codes.repeats, [], []
    columns = [list(map(mul, xs, repeats)) for panel in panels for xs in panel.exact]
    for xs in (repeats, *columns):
        sums, bounds = [ZERO] * count, [ZERO] * count
        for code, x in zip(map(int, codes.columns[0]), xs):
            sums[code] += x
            bounds[code] += ZERO if xs is repeats else abs(x) * (PRECISE if precise else FAST)
        values.append(sums)
        within.append(bounds)
    result = numbers(values, within, count, long=precise, any_nonfinite=True)
    arguments = {"panels": panels, "codes": codes, "count": count, "precise": precise}
    name, output = (f"precise-{name}", "sum") if precise else (name, "result")
    return case("group_sums", name, arguments, {output: result}, layouts)
