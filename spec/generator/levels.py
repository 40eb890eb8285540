"""Cases for the optional kernels that sum rows by their level, and take a level's values away."""

from collections.abc import Iterator
from operator import add, sub
from typing import Any

from .arithmetic import U
from .cases import EVERY, Case, case, needing
from .fixed import SCALE, Counts, columns_of, design, dot, number, sizes, times
from .number_types import MIXED, RANGES
from .outputs import Entry, Output, Projection, sampled
from .samples import Sample, sized
from .shapes import Shape, several_panels, single_panels
from .tables import Table, drawn, whole
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried

_FEW_LEVELS = 7


def cases() -> Iterator[Case]:
    for shape in (*single_panels(), *several_panels()):
        if shape.shift:
            yield from _both(shape, _FEW_LEVELS)
    for width, scores in ((0, drawn(131, 1, 2)), (3, drawn(131, 1, 2)), (1, None)):
        shape = sized(131, width, EVERY[:3]).shape("unweighted-")
        yield _level_sums(shape, None, scores, whole(131, 1, 3, 0, 5), 9)
    shape, codes = sized(131, 5, EVERY[:3]).shape("plain-"), whole(131, 1, 3, 0, 5)
    yield _level_sums(shape, None, None, codes, 9)
    yield _level_sums(shape._replace(name="weights-alone"), drawn(131, 1, 1), None, codes, 9)
    tables = [drawn(5 + seed, 5, seed) for seed in range(6)]
    yield _within_levels(shape, [whole(131, 2, 1, 0, 5), whole(131, 4, 2, 0, 7)], tables)
    for name, (low, span, step) in RANGES.items():
        x, weights = (drawn(261, width, width, low, span, step=step) for width in (2, 1))
        shape, count = Sample(f"{name}-range", x, (name,)).shape(), int(min(low + span, 100))
        codes = whole(261, 1, 3, 0, count)
        yield _level_sums(shape, weights, weights, codes, count)
        yield _within_levels(shape, [codes], [drawn(count, 2, 4, low, span, step=step)])
    yield from _both(Sample("mixed-layouts", whole(133, 5, 4, 0, 128), MIXED, (1, 3)).shape(), 100)
    for vector in _both(Sample("short", drawn(133, 5, 6), ()).shape(), _FEW_LEVELS):
        yield tried(vector, SMALL_TRIALS, True)
    for vector in _both(Sample("long", drawn(70_001, 2, 6), ()).shape(), 300):
        yield tried(vector, LARGE_TRIALS, False)

    for height, width, count in (
        (2**17, 1, 2**16), (140_009, 1, 70_001), (521, 9, 64), (32, 128, 5), (19, 523, 7),
    ):  # fmt: skip
        yield from _both(sized(height, width).shape(), count)
    yield from _both(Sample("263-panels", drawn(19, 263, 40), widths=(1,)).shape(), _FEW_LEVELS)
    for vector in _both(sized(1_100_017, 1, ("row-major",)).shape(), 50):
        yield needing("vectorized", vector)


def _both(shape: Shape, count: int) -> Iterator[Case]:
    """With whole numbers beside the panels, which every layout can hold."""
    weights, scores = (whole(shape.height, 1, seed, -99, 199) for seed in (1, 2))
    codes = whole(shape.height, 1, 3, 0, count)
    yield _level_sums(shape, weights, scores, codes, count)
    tables = [whole(height, len(shape.shift), height, -99, 199) for height in (count, 3)]
    yield _within_levels(shape, [codes, whole(shape.height, 1, 5, 0, 3)], tables)


def _level_sums(
    shape: Shape, weights: Table | None, scores: Table | None, codes: Table, count: int
) -> Case:
    ones: Counts = [SCALE] * shape.height
    factors = columns_of(weights)[0] if weights else ones
    columns = [(columns_of(scores)[0], ones)] if scores else []
    columns += [(xs, factors) for xs in columns_of(*shape.panels)]
    sums: list[Counts] = [[0] * count for _ in columns]
    bounds: list[Counts] = [[0] * count for _ in columns]
    for (xs, ws), total, bound in zip(columns, sums, bounds):
        for code, x, w in zip(map(int, codes.columns[0]), xs, ws):
            term: Any = x * w
            total[code] += term
            bound[code] += abs(term)
    arguments: dict[str, Any] = {"panels": shape.panels, "weights": weights, "scores": scores}
    arguments |= {"codes": codes, "count": count}
    result = bounded(sums, bounds, 2, shape.height + 1)
    return case("level_sums", shape.name, arguments, {"result": result}, shape.layouts)


def _within_levels(shape: Shape, codes: list[Table], tables: list[Table]) -> Case:
    values: list[Any] = design(shape.panels, shape.shift)[1:]
    bounds: list[Any] = list(map(sizes, values))
    for levels, table in zip((xs for panel in codes for xs in panel.columns), tables):
        for j, ts in enumerate(columns_of(table)):
            taken: list[Any] = [ts[int(level)] for level in levels]
            values[j] = list(map(sub, values[j], taken))
            bounds[j] = list(map(add, bounds[j], sizes(taken)))
    arguments = {"panels": shape.panels, "shift": shape.shift, "codes": codes, "tables": tables}
    result = bounded(values, bounds, 1, len(tables) + 2)
    return case("within_levels", shape.name, arguments, {"result": result}, shape.layouts)


def bounded(values: list[Counts], bounds: list[Counts], degree: int, roundings: int) -> Output:
    """Each value within so many roundings of its bound. Both are products of `degree` counts."""
    share = roundings * U

    def entry(i: int, j: int) -> Entry:
        return number(values[j][i], degree), share * number(bounds[j][i], degree)

    def project(r: list[int], c: list[int]) -> Projection:
        size = number(dot(times(bounds, sizes(c)), sizes(r)), degree)
        return Projection(number(dot(times(values, c), r), degree), share * size, size)

    return sampled(len(values[0]), len(values), entry, project)
