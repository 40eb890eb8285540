"""Cases for the kernels that move numbers without changing them."""

from collections.abc import Iterator, Sequence

from .cases import EVERY, USUAL, Case, case
from .outputs import exactly
from .tables import INF, NAN, Table, column, drawn, empty, from_rows, integers, whole


def cases() -> Iterator[Case]:
    yield stack_case("one-panel", [integers(5, 3, 1)], EVERY)
    yield stack_case(
        "three-panels", [integers(5, 2, 2), integers(5, 1, 3), integers(5, 4, 4)], EVERY
    )
    yield stack_case("all-53-bits", [drawn(131, 2, 5), drawn(131, 3, 6, 1e15, 1e3)])
    yield stack_case("one-row", [drawn(1, 3, 7), drawn(1, 1, 8)])
    yield stack_case("no-rows", [empty(0, 2), empty(0, 1)])
    yield stack_case("no-columns", [empty(3, 0)])
    yield stack_case("empty-panel-between", [column(1, 2), empty(2, 0), column(3, 4)])
    yield stack_case("extremes", [column(NAN, INF, -INF, 5e-324, 1.7e308), drawn(5, 1, 9)])

    yield take_case(
        "repeated-and-unordered", integers(6, 3, 10), column(5, 0, 0, 3, 5, 1, 2), EVERY
    )
    yield take_case("many", drawn(300, 2, 11), whole(2049, 1, 12, 0, 300))
    yield take_case("one-row", drawn(1, 4, 13), column(0, 0))
    yield take_case("no-positions", drawn(3, 2, 14), column())
    yield take_case("no-rows", empty(0, 2), column())
    yield take_case("no-columns", empty(3, 0), column(2, 1))
    yield take_case("non-finite", from_rows([NAN, 1], [2, -INF]), column(1, 0))

    yield nonzero_case("mixed", column(0, 3, 0, -1, 1, 0, 0, 2), EVERY)
    yield nonzero_case("tiny-and-non-finite", column(-0.0, 3e-308, NAN, 0, -INF, 1e-60))
    yield nonzero_case("many", whole(2049, 1, 15, -1, 3))
    yield nonzero_case("all-zero", column(0, 0, 0))
    yield nonzero_case("no-rows", column())

    yield unique_case("whole", column(3, -2, 3, 7, 0, -2, 7, 7), EVERY)
    yield unique_case("fractions", column(0.5, -0.5, 0.25, 0.5, 1, 1 + 2**-52, 0))
    yield unique_case("wide-range", column(65536, -65536, 65535, 2**53, 65536, 2**53 - 1))
    yield unique_case("range-under-65536", column(65535, -65535, 0, 65535))
    yield unique_case("signed-zeros", column(0.0, -0.0, 1))
    yield unique_case("infinities", column(INF, 1, -INF, INF))
    yield unique_case("many", whole(2049, 1, 16, -20, 40))
    yield unique_case("all-distinct", drawn(129, 1, 17))
    yield unique_case("one-row", column(4))
    yield unique_case("no-rows", column())


def stack_case(name: str, panels: list[Table], layouts: Sequence[str] = USUAL) -> Case:
    result = exactly([xs for panel in panels for xs in panel.columns], panels[0].height)
    return case("stack", name, {"panels": panels}, {"result": result}, layouts)


def take_case(name: str, matrix: Table, rows: Table, layouts: Sequence[str] = USUAL) -> Case:
    result = exactly([[xs[int(i)] for i in rows.columns[0]] for xs in matrix.columns], rows.height)
    return case("take", name, {"matrix": matrix, "rows": rows}, {"result": result}, layouts)


def nonzero_case(name: str, entries: Table, layouts: Sequence[str] = USUAL) -> Case:
    positions = [i for i, entry in enumerate(entries.columns[0]) if entry != 0]
    result = exactly([positions], len(positions))
    return case("nonzero", name, {"column": entries}, {"result": result}, layouts)


def unique_case(name: str, entries: Table, layouts: Sequence[str] = USUAL) -> Case:
    values = sorted(set(entries.columns[0]))
    positions = {value: position for position, value in enumerate(values)}
    codes = [positions[entry] for entry in entries.columns[0]]
    outputs = {"values": exactly([values], len(values)), "codes": exactly([codes], len(codes))}
    return case("unique", name, {"column": entries}, outputs, layouts)
