"""Cases for the kernels that move numbers without changing them."""

from collections.abc import Iterator, Sequence

from .cases import EVERY, USUAL, Case, case, exactly
from .tables import INF, NAN, Table, column, drawn, empty, from_rows, integers


def cases() -> Iterator[Case]:
    yield _stack("one-panel", [integers(5, 3, 1)], EVERY)
    yield _stack("three-panels", [integers(5, 2, 2), integers(5, 1, 3), integers(5, 4, 4)], EVERY)
    yield _stack("all-53-bits", [drawn(131, 2, 5), drawn(131, 3, 6, 1e15, 1e3)])
    yield _stack("one-row", [drawn(1, 3, 7), drawn(1, 1, 8)])
    yield _stack("no-rows", [empty(0, 2), empty(0, 1)])
    yield _stack("no-columns", [empty(3, 0)])
    yield _stack("empty-panel-between", [column(1, 2), empty(2, 0), column(3, 4)])
    yield _stack("extremes", [column(NAN, INF, -INF, 5e-324, 1.7e308), drawn(5, 1, 9)])

    yield _take("repeated-and-unordered", integers(6, 3, 10), column(5, 0, 0, 3, 5, 1, 2), EVERY)
    yield _take("many", drawn(300, 2, 11), drawn(2049, 1, 12, 0, 300, whole=True))
    yield _take("one-row", drawn(1, 4, 13), column(0, 0))
    yield _take("no-positions", drawn(3, 2, 14), column())
    yield _take("no-rows", empty(0, 2), column())
    yield _take("no-columns", empty(3, 0), column(2, 1))
    yield _take("non-finite", from_rows([NAN, 1], [2, -INF]), column(1, 0))

    yield _nonzero("mixed", column(0, 3, 0, -1, 1, 0, 0, 2), EVERY)
    yield _nonzero("tiny-and-non-finite", column(-0.0, 5e-324, NAN, 0, -INF, 1e-60))
    yield _nonzero("many", drawn(2049, 1, 15, -1, 3, whole=True))
    yield _nonzero("all-zero", column(0, 0, 0))
    yield _nonzero("no-rows", column())

    yield _unique("whole", column(3, -2, 3, 7, 0, -2, 7, 7), EVERY)
    yield _unique("fractions", column(0.5, -0.5, 0.25, 0.5, 1, 1 + 2**-52, 0))
    yield _unique("wide-range", column(65536, -65536, 65535, 2**53, 65536, 2**53 - 1))
    yield _unique("range-under-65536", column(65535, -65535, 0, 65535))
    yield _unique("signed-zeros", column(0.0, -0.0, 1))
    yield _unique("infinities", column(INF, 1, -INF, INF))
    yield _unique("many", drawn(2049, 1, 16, -20, 40, whole=True))
    yield _unique("all-distinct", drawn(129, 1, 17))
    yield _unique("one-row", column(4))
    yield _unique("no-rows", column())


def _stack(name: str, panels: list[Table], layouts: Sequence[str] = USUAL) -> Case:
    result = exactly([xs for panel in panels for xs in panel.columns], panels[0].height)
    return case("stack", name, {"panels": panels}, {"result": result}, layouts)


def _take(name: str, matrix: Table, rows: Table, layouts: Sequence[str] = USUAL) -> Case:
    result = exactly([[xs[int(i)] for i in rows.columns[0]] for xs in matrix.columns], rows.height)
    return case("take", name, {"matrix": matrix, "rows": rows}, {"result": result}, layouts)


def _nonzero(name: str, entries: Table, layouts: Sequence[str] = USUAL) -> Case:
    positions = [i for i, entry in enumerate(entries.columns[0]) if entry != 0]
    result = exactly([positions], len(positions))
    return case("nonzero", name, {"column": entries}, {"result": result}, layouts)


def _unique(name: str, entries: Table, layouts: Sequence[str] = USUAL) -> Case:
    values = sorted(set(entries.columns[0]))
    codes = [values.index(entry) for entry in entries.columns[0]]
    outputs = {"values": exactly([values], len(values)), "codes": exactly([codes], len(codes))}
    return case("unique", name, {"column": entries}, outputs, layouts)
