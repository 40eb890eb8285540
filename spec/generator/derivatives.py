"""Cases for the optional kernel that sums the gradients and the Hessians of Newton's method."""

from collections.abc import Iterator

from .cases import EVERY, Case, case, needing
from .fixed import columns_of, design
from .number_types import MIXED, RANGES
from .products import gram
from .samples import Sample, sized
from .shapes import Shape, several_panels, single_panels
from .sums import FAST
from .tables import Table, column, drawn, empty, from_columns, integers, whole
from .transposed_linear import transposed_product
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried


def cases() -> Iterator[Case]:
    for shape in (*single_panels(), *several_panels()):
        if shape.height:
            yield _case(shape, whole(shape.height, 1, 1, -99, 199), whole(shape.height, 1, 2, 0, 7))
    yield _case(Shape("no-rows", [empty(0, 2)], [0.1, 0.2]), empty(0, 1), empty(0, 1))
    # A row without curvature may still have a score.
    flat = Shape("flat-rows", [from_columns([[1e12, 0.3, -0.7, 5.1]])], [0.0])
    yield _case(flat, column(0.9, -0.2, 0.4, -1.0), column(1e-30, 0.2, 0.1, 0))
    for name, (low, span, step) in RANGES.items():
        x, scores = (drawn(261, 2, seed, low, span, step=step) for seed in (2, 3))
        yield _case(Sample(f"{name}-range", x, (name,)).shape(), scores, whole(261, 2, 4, 0, 2))
    mixed = Sample("mixed-layouts", whole(133, 5, 4, 0, 128), MIXED, (1, 3))
    yield _of(mixed, 2, 3)
    yield tried(_of(Sample("short", drawn(133, 5, 6), ()), 2, 3), SMALL_TRIALS, True)
    yield tried(_of(Sample("long", drawn(70_001, 2, 6), ()), 1, 1), LARGE_TRIALS, False)

    for height, width, outputs, patterns in (
        (521, 3, 2, 3), (2**17, 1, 1, 1), (140_009, 1, 2, 2), (4099, 37, 4, 10), (32, 256, 128, 2),
        (37, 3, 523, 523), (32, 2, 2, 128), (19, 523, 1, 2), (7, 2053, 1, 1),
    ):  # fmt: skip
        yield _of(sized(height, width), outputs, patterns)
    yield _of(Sample("263-panels", drawn(19, 263, 40), widths=(1,)), 1, 1)
    yield _of(Sample("whole-and-tall", integers(5003, 2, 53), EVERY, centre=2.0**23), 1, 1)
    yield needing("vectorized", _of(sized(1_400_017, 1, ("row-major",)), 1, 1))


def _of(sample: Sample, outputs: int, patterns: int) -> Case:
    height = sample.x.height
    return _case(sample.shape(), drawn(height, outputs, 7), drawn(height, patterns, 8, 0, 3))


def _case(shape: Shape, scores: Table, curvatures: Table) -> Case:
    z = design(shape.panels, shape.shift)
    outputs = {
        "gradients": transposed_product(z, scores),
        "hessians": gram(z, columns_of(curvatures), 3, FAST, precise=False),
    }
    arguments = {"panels": shape.panels, "shift": shape.shift}
    arguments |= {"scores": scores, "curvatures": curvatures}
    return case("derivatives", shape.name, arguments, outputs, shape.layouts)
