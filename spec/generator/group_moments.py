"""Cases for the optional kernel that sums each group's cross-products about its own centre."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from .arithmetic import U
from .cases import EVERY, Case, case, needing
from .fixed import SCALE, Counts, columns_of, counts, number, sizes
from .number_types import MIXED, RANGES
from .outputs import numbers
from .samples import Sample, sized
from .tables import Table, column, drawn, empty, integers, rising, whole
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried

SHARE = 40 * U


def cases() -> Iterator[Case]:
    for height in (1, 2, 3, 5, 127, 128, 129, 256, 257, 2049, 8193):
        yield from _both(Sample(f"{height}-rows", drawn(height, 3, height)))
    for width in (1, 2, 4, 9, 17, 32):
        yield from _both(Sample(f"{width}-columns", drawn(131, width, 200 + width)))
    yield from _both(Sample("whole", integers(133, 5, 1), EVERY, centre=2.0**23))
    yield from _both(Sample("large-offset", drawn(261, 3, 2, 1e12, 4), centre=1e12 + 2))
    yield from _both(Sample("32-panels", drawn(19, 32, 40), widths=(1,)))
    yield _case(Sample("no-rows", empty(0, 2), groups=2), column(), None)
    yield _case(Sample("unused-codes", drawn(4, 2, 35), groups=6), column(3, 1, 3, 1), None)
    unlike = Sample("unlike-groups", column(1e40, 0.1, -1e40, 0.2, 3e20, 1e-30, 0.7), groups=3)
    yield _case(unlike, column(0, 1, 0, 1, 0, 2, 1), None)
    for groups in (3, 700):
        sample = Sample(f"{groups}-sorted-groups", drawn(20_001, 2, 33, 1, 1), groups=groups)
        yield _case(sample, rising(sample.codes(groups)), sample.row_weights())
    for name, (low, span, step) in RANGES.items():
        x, weights = drawn(261, 2, 2, low, span, step=step), whole(261, 1, 3, 0, 2)
        yield _weighted(Sample(f"{name}-range", x, (name,), weights=weights, groups=2))
    x, weights = whole(133, 5, 4, 0, 128), whole(133, 1, 7, 0, 128)
    yield _weighted(Sample("mixed-layouts", x, MIXED, (1, 3), weights=weights))
    yield tried(_weighted(Sample("short", drawn(133, 5, 6), ())), SMALL_TRIALS, True)
    yield tried(_weighted(Sample("long", drawn(70_001, 2, 6), ())), LARGE_TRIALS, False)

    yield _weighted(sized(2**17, 1))
    yield _weighted(sized(140_009, 1)._replace(groups=70_001))
    yield needing("vectorized", _weighted(sized(1_400_017, 1, ("row-major",))))


def _both(sample: Sample) -> Iterator[Case]:
    yield _case(sample, sample.codes(sample.groups), None)
    yield _weighted(sample._replace(name=f"weighted-{sample.name}"))


def _weighted(sample: Sample) -> Case:
    return _case(sample, sample.codes(sample.groups), sample.row_weights())


def _case(sample: Sample, codes: Table, weights: Table | None) -> Case:
    count, groups = sample.groups, list(map(int, codes.columns[0]))
    centres = drawn(count, sample.x.width, 90, sample.centre + 0.1, 0.6)
    z: list[Counts] = [[SCALE] * len(groups)]
    for xs, own in zip(columns_of(sample.x), columns_of(centres)):
        z.append([x - own[group] for x, group in zip(xs, groups)])
    factors = counts(weights.columns[0]) if weights else z[0]
    values, within = [], []
    for left, right in combinations_with_replacement(z, 2):
        sums: Counts = [0] * count
        magnitudes: Counts = [0] * count
        products = [w * a * b for w, a, b in zip(factors, left, right)]
        for group, product, size in zip(groups, products, sizes(products)):
            sums[group] += product
            magnitudes[group] += size
        values.append([number(total, 3) for total in sums])
        within.append([SHARE * number(magnitude, 3) for magnitude in magnitudes])
    panels = sample.shape().panels
    arguments = {"panels": panels, "codes": codes, "centres": centres, "weights": weights}
    result = numbers(values, within, count)
    return case("group_moments", sample.name, arguments, {"result": result}, sample.layouts)
