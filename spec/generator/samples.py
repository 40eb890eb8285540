"""Crossing one input with every kernel that walks over rows, so that none misses a size or type."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .cases import LISTS, OWN, Case
from .columns import linear_case, normalize_case, stats_case
from .elementwise import elementwise_case
from .logistic import logistic_case
from .shapes import Shape, centred
from .storage import nonzero_case, stack_case, take_case, unique_case
from .sums import groups_case, moments_case, precise_case
from .systems import matmul_case
from .tables import Listed, Split, Table, drawn, whole

# Few enough logits to work out each to 120 digits, and none of them a float32.
LOGIT_STEP = 0.013
_FEW_GROUPS = 7


class Sample(NamedTuple):
    name: str
    x: Table
    layouts: Sequence[str] = OWN
    widths: Sequence[int] = ()  # of the panels that x is cut into
    centre: float = 0.0
    weights: Table | None = None
    groups: int = _FEW_GROUPS

    def shape(self, prefix: str = "") -> Shape:
        panels = Split(self.x, self.widths) if self.widths else [self.x]
        return centred(prefix + self.name, panels, self.centre, self.layouts)

    def row_weights(self) -> Table:
        """Three in a thousand are 0."""
        return self.weights or drawn(self.x.height, 1, 41, 0, 3, step=0.009)

    def codes(self, count: int) -> Table:
        return whole(self.x.height, 1, 42, 0, count)


def sized(height: int, width: int, layouts: Sequence[str] = OWN) -> Sample:
    return Sample(f"{height}-by-{width}", drawn(height, width, 40), layouts)


def all_kernels(sample: Sample) -> Iterator[Case]:
    yield from rowwise(sample)
    yield from cross_products(sample)
    yield from weighted_cross_products(sample)


def rowwise(sample: Sample) -> Iterator[Case]:
    """The kernels whose work grows only with the number of entries."""
    name, x, layouts = sample[:3]
    yield from on_panels(sample)
    yield take_case(name, x, sample.codes(x.height), layouts)
    yield stats_case(name, x, layouts)
    spreads = Listed(drawn(x.width, 1, 43, 0.5, 3))
    yield normalize_case(name, x, sample.shape().shift, spreads, layouts)
    yield elementwise_case("multiply", name, x, sample.row_weights(), layouts)
    yield matmul_case(name, x, drawn(x.width, 1, 44), layouts)


def on_panels(sample: Sample) -> Iterator[Case]:
    return on_shape(sample.shape(), sample.codes(sample.groups), sample.groups)


def on_shape(shape: Shape, codes: Table, groups: int) -> Iterator[Case]:
    # An `own` input has been through `stack` once, so a second call could undo a swap.
    yield stack_case(shape.name, shape.panels, LISTS if shape.layouts == OWN else shape.layouts)
    yield linear_case(shape, drawn(len(shape.shift) + 1, 1, 45))
    for precise in (False, True):
        yield groups_case(shape.name, shape.panels, codes, groups, precise, shape.layouts)


def cross_products(sample: Sample) -> Iterator[Case]:
    yield moments_case(sample.shape(), None)
    yield precise_case(sample.shape(), None, None)


def weighted_cross_products(sample: Sample) -> Iterator[Case]:
    shape, weights = sample.shape("weighted-"), sample.row_weights()
    yield moments_case(shape, weights)
    yield precise_case(shape, weights, drawn(sample.x.height, sample.x.width, 46, -5e-17, 1e-16))


def on_columns(name: str, height: int, layouts: Sequence[str] = OWN) -> Iterator[Case]:
    """The kernels that take single columns. A last row that no other resembles must be seen."""
    last = height - 1
    flags = drawn(height, 1, 47, -0.1, 0.3, step=0.1, patches=[(last, 0, 1e-60)])
    yield nonzero_case(name, flags, layouts)
    logits = drawn(height, 1, 48, -6, 12, step=LOGIT_STEP, patches=[(last, 0, 7.1)])
    yield unique_case(name, logits, layouts)
    weights = drawn(height, 1, 41, 0, 3, step=0.009)
    yield logistic_case(f"weighted-{name}", logits, whole(height, 1, 49, 0, 2), weights, layouts)
