"""Cases for the optional kernels that follow codes: sparse products and connected parts."""

from collections.abc import Iterator, Sequence
from typing import Any

from .cases import EVERY, LARGE, USUAL, Case, case, needing
from .fixed import Counts, columns_of
from .levels import bounded
from .number_types import MIXED, RANGES
from .outputs import exactly
from .tables import Table, column, drawn, empty, whole
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried

_SHORT = {"name": "short", "layouts": ()}  # for the trials alone
_LAYOUTS = (*EVERY, *MIXED)


def cases() -> Iterator[Case]:
    yield from _products()
    yield from _graphs()


def _products() -> Iterator[Case]:
    nothing, matrix = empty(0, 1), drawn(3, 2, 1)
    yield _sparse_times("no-entries", nothing, nothing, nothing, 2, matrix)
    rows, columns, values = column(2, 0, 2, 2), column(1, 1, 1, 0), column(0.5, -3, 0.25, 7)
    yield _sparse_times("repeated-place", rows, columns, values, 4, matrix)
    for name, (low, span, step) in RANGES.items():
        codes = (whole(261, 1, seed, 0, min(low + span, 100)) for seed in (1, 2))
        values, matrix = (drawn(n, 1, 3, low, span, step=step) for n in (261, 100))
        yield _sparse_times(f"{name}-range", next(codes), next(codes), values, 100, matrix, (name,))
    rows, columns, values = (whole(133, 1, seed, 0, 100) for seed in (1, 2, 3))
    yield _sparse_times("layouts", rows, columns, values, 101, whole(100, 3, 4, 0, 128), _LAYOUTS)
    yield tried(_drawn_product(133, 40, 50, 3) | _SHORT, SMALL_TRIALS, True)
    yield tried(_drawn_product(70_001, 300, 200, 1), LARGE_TRIALS, False)
    for shape in ((2**17, 90, 70, 1), (140_009, 70_001, 70_003, 1), (521, 37, 19, 523)):
        yield _drawn_product(*shape)
    yield needing("vectorized", _drawn_product(1_100_017, 50, 60, 1))


def _drawn_product(entries: int, count: int, height: int, width: int) -> Case:
    rows, columns = whole(entries, 1, 1, 0, count), whole(entries, 1, 2, 0, height)
    values, matrix = drawn(entries, 1, 3), drawn(height, width, 4)
    name = f"{entries}-entries-{count}x{height}x{width}"
    return _sparse_times(name, rows, columns, values, count, matrix, LARGE)


def _sparse_times(
    name: str, rows: Table, columns: Table, values: Table, count: int, matrix: Table,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    factors, places = columns_of(values)[0], list(zip(_codes(rows), _codes(columns)))
    sums: list[Counts] = [[0] * count for _ in range(matrix.width)]
    bounds: list[Counts] = [[0] * count for _ in range(matrix.width)]
    for xs, total, bound in zip(columns_of(matrix), sums, bounds):
        for (i, j), factor in zip(places, factors):
            term: Any = factor * xs[j]
            total[i] += term
            bound[i] += abs(term)
    arguments: dict[str, Any] = {"rows": rows, "columns": columns, "values": values}
    arguments |= {"count": count, "matrix": matrix}
    result = bounded(sums, bounds, 2, values.height + 1)
    return case("sparse_times", name, arguments, {"result": result}, layouts)


def _graphs() -> Iterator[Case]:
    yield _components("no-edges", empty(0, 1), empty(0, 1), 3)
    yield _components("loops-and-repeats", column(3, 1, 4, 1, 2), column(3, 4, 1, 4, 5), 7)
    yield _components("falling-chain", column(*range(40, 0, -1)), column(*range(39, -1, -1)), 41)
    for name, (low, span, _) in RANGES.items():
        nodes = min(low + span, 2000)
        starts, ends = (whole(69, 1, seed, 0, nodes) for seed in (1, 2))
        yield _components(f"{name}-range", starts, ends, int(nodes), (name,))
    starts, ends = (whole(69, 1, seed, 0, 128) for seed in (1, 2))
    yield _components("layouts", starts, ends, 256, _LAYOUTS)
    yield tried(_drawn_graph(133, 400) | _SHORT, SMALL_TRIALS, True)
    # With few edges for its nodes, each one matters. With many, a call is quick.
    for trial, nodes in (("again", 140_000), ("threads", 16_000)):
        yield tried(_drawn_graph(70_001, nodes), {trial: LARGE_TRIALS[trial]}, False)
    for edges, nodes in ((5003, 1000), (2**17, 200_000), (140_009, 200_000)):
        yield _drawn_graph(edges, nodes)


def _drawn_graph(edges: int, nodes: int) -> Case:
    starts, ends = (whole(edges, 1, seed, 0, nodes) for seed in (1, 2))
    return _components(f"{edges}-edges-{nodes}-nodes", starts, ends, nodes, LARGE)


def _components(
    name: str, starts: Table, ends: Table, count: int, layouts: Sequence[str] = USUAL
) -> Case:
    """By a search from each node in turn that no earlier search has reached."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for start, end in zip(_codes(starts), _codes(ends)):
        neighbours[start].append(end)
        neighbours[end].append(start)
    lowest = [-1] * count
    for first in range(count):
        waiting = [first]
        while waiting:
            if lowest[node := waiting.pop()] < 0:
                lowest[node] = first
                waiting += neighbours[node]
    arguments = {"starts": starts, "ends": ends, "count": count}
    return case("components", name, arguments, {"result": exactly([lowest], count)}, layouts)


def _codes(table: Table) -> list[int]:
    return list(map(int, table.columns[0]))
