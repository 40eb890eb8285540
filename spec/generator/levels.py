"""Cases for the optional kernels that sum rows by their level, and take a level's values away."""

from collections.abc import Iterator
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
    for width in (0, 3):
        shape = sized(131, width, EVERY[:3]).shape("scores-alone-")
        yield _level_sums(shape, None, drawn(131, 1, 2), whole(131, 1, 3, 0, 5), 9)
    shape, codes = sized(131, 5, EVERY[:3]).shape("plain-"), whole(131, 1, 3, 0, 5)
    yield _level_sums(shape, None, None, codes, 9)
    yield _level_sums(shape._replace(name="weights-alone"), drawn(131, 1, 1), None, codes, 9)
    for name, (low, span, step) in RANGES.items():
        x, weights = (drawn(261, width, width, low, span, step=step) for width in (2, 1))
        shape, count = Sample(f"{name}-range", x, (name,)).shape(), int(min(low + span, 100))
        codes = whole(261, 1, 3, 0, count)
        yield _level_sums(shape, weights, weights, codes, count)
        yield _within_levels(shape, codes, drawn(count, 2, 4, low, span, step=step))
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
    yield _within_levels(shape, codes, whole(count, len(shape.shift), 4, -99, 199))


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


def _within_levels(shape: Shape, codes: Table, table: Table) -> Case:
    shifted = design(shape.panels, shape.shift)[1:]
    taken = [[ts[int(code)] for code in codes.columns[0]] for ts in columns_of(table)]
    pairs: list[list[Any]] = [list(zip(xs, ts)) for xs, ts in zip(shifted, taken)]
    values = [[x - t for x, t in column] for column in pairs]
    bounds = [[abs(x) + abs(t) for x, t in column] for column in pairs]
    arguments = {"panels": shape.panels, "shift": shape.shift, "codes": codes, "table": table}
    result = bounded(values, bounds, 1, 3)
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
