"""Cases for the optional kernel Zᵀ V."""

from collections.abc import Iterator

from .arithmetic import U
from .cases import EVERY, Case, case, needing
from .fixed import Counts, columns_of, design
from .number_types import MIXED, RANGES
from .outputs import Output
from .products import product
from .samples import Sample, sized
from .shapes import Shape, several_panels, single_panels
from .tables import Table, drawn, empty, integers, whole
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried


def cases() -> Iterator[Case]:
    for shape in (*single_panels(), *several_panels()):
        if shape.height:
            yield _transposed_linear(shape, whole(shape.height, 1, 1, -99, 199))
    yield _transposed_linear(Shape("no-rows", [empty(0, 2)], [0.1, 0.2]), empty(0, 1))
    for name, (low, span, step) in RANGES.items():
        x, values = (drawn(261, 2, seed, low, span, step=step) for seed in (2, 3))
        yield _transposed_linear(Sample(f"{name}-range", x, (name,)).shape(), values)
    mixed = Sample("mixed-layouts", whole(133, 5, 4, 0, 128), MIXED, (1, 3))
    yield _transposed_linear(mixed.shape(), drawn(133, 2, 5))
    yield tried(_of(Sample("short", drawn(133, 5, 6), ()), 2), SMALL_TRIALS, True)
    yield tried(_of(Sample("long", drawn(70_001, 2, 6), ()), 1), LARGE_TRIALS, False)

    for height, width, outputs in (
        (521, 3, 2), (2**17, 1, 1), (140_009, 2, 2), (4099, 37, 17), (32, 256, 128),
        (263, 131, 67), (19, 523, 523), (7, 5003, 1),
    ):  # fmt: skip
        yield _of(sized(height, width), outputs)
    yield _of(Sample("1031-panels", drawn(19, 1031, 40), widths=(1,)), 1)
    yield _of(Sample("tall-offset", drawn(70_001, 1, 65, 1e9, 4), centre=1e9 + 2), 1)
    yield _of(Sample("whole-and-tall", integers(5003, 2, 53), EVERY, centre=2.0**23), 1)
    yield needing("vectorized", _of(sized(1_400_017, 1, ("row-major",)), 1))


def _of(sample: Sample, outputs: int) -> Case:
    return _transposed_linear(sample.shape(), drawn(sample.x.height, outputs, 7))


def transposed_product(z: list[Counts], values: Table) -> Output:
    rows: list[Counts] = list(map(list, zip(*z)))
    return product(rows, columns_of(values), len(z), (values.height + 3) * U)


def _transposed_linear(shape: Shape, values: Table) -> Case:
    result = transposed_product(design(shape.panels, shape.shift), values)
    arguments = {"panels": shape.panels, "shift": shape.shift, "values": values}
    return case("transposed_linear", shape.name, arguments, {"result": result}, shape.layouts)
