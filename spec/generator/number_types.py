"""Cases for narrow and unsigned arrays, and for calls whose matrices differ in layout."""

from collections.abc import Iterator, Sequence

from . import samples
from .cases import Case
from .descent import Problem, descend_case, sweep_case
from .elementwise import elementwise_case
from .logistic import logistic_case
from .samples import Sample
from .shapes import centred
from .storage import nonzero_case, take_case, unique_case
from .sums import moments_case, precise_case
from .systems import factor_case, matmul_case, solve_case
from .tables import Table, column, drawn, from_rows, patched, symmetric, whole

# Each type, with the whole range that it shares with float64 and the step between its values.
RANGES = {
    "bool": (0, 2, 1),
    "int8": (-(2**7), 2**8, 1),
    "uint8": (0, 2**8, 1),
    "int16": (-(2**15), 2**16, 1),
    "uint16": (0, 2**16, 1),
    "int32": (-(2**31), 2**32, 1),
    "uint32": (0, 2**32, 1),
    "int64": (-(2**63), 2**64, 2**11),
    "uint64": (0, 2**64, 2**11),
    "float16": (-(2**15), 2**16, 2**5),
}
_UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
_NARROW = ("int8", "int16", "int32", "float16", *_UNSIGNED)
# With three layouts in turn, any two neighbouring arguments differ.
MIXED = (
    *("lists+own", "own+lists", "foreign+own", "own+foreign", "view+ints+own", "ints"),
    *("row-major+lists", "own+column-major", "float32+row-major", "row-major+float32"),
    *("int8+strided+float32", "reversed+int64+uint8", "big-endian", "unaligned"),
)
_ROWS = 261


def cases() -> Iterator[Case]:
    for name in RANGES:
        yield from _full_range(name)
    yield from _mixed()
    yield from _systems("small-numbers", (*_NARROW, *MIXED))
    yield from _flag_systems()


def _full_range(name: str) -> Iterator[Case]:
    """Sums, differences and products of these leave their type, in which they would wrap around."""
    (low, span, step), layouts = RANGES[name], (name,)
    most, name = low + span - step, f"{name}-range"

    def spanning(width: int, seed: int) -> Table:
        return drawn(_ROWS, width, seed, low, span, step=step, patches=[(0, 0, low), (1, 0, most)])

    x, entries = spanning(2, 1), spanning(1, 2)
    weights = drawn(_ROWS, 1, 3, 0, most + step, step=step)
    sample = Sample(name, x, layouts, weights=weights, groups=min(most + 1, 200))
    yield from samples.rowwise(sample)
    yield from samples.cross_products(sample)
    unshifted = sample.shape("weighted-")._replace(shift=[0.0] * 2)
    yield moments_case(unshifted, weights)
    yield precise_case(unshifted, weights, None)
    yield take_case(f"{name}-positions", x, whole(9, 1, 4, 0, min(most + 1, _ROWS)), layouts)
    yield nonzero_case(name, patched(entries, [(2, 0, 0), (3, 0, (low + span) // 2)]), layouts)
    yield unique_case(name, entries, layouts)
    yield matmul_case(f"{name}-both", drawn(2, _ROWS, 5, low, span, step=step), x, layouts)
    few, others = column(low, most, 0, most, step), column(most, low, step, most, most)
    for operation in ("add", "subtract", "divide", "less"):
        yield elementwise_case(operation, name, few, others, layouts)
    for operation in ("negative", "abs", "sqrt"):
        yield elementwise_case(operation, name, few, None, layouts)
    yield elementwise_case("power", name, few, 2.0, layouts)
    yield elementwise_case("add", f"{name}-and-number", few, 1.0, layouts)
    yield logistic_case(
        name, few, column(1, 0, 0, 1, 0), column(most, step, 0, most, most), layouts
    )


def _mixed() -> Iterator[Case]:
    """Whole numbers that every type holds stand beside fractions that only float64 does."""
    x, weights = whole(133, 5, 6, 0, 128), whole(133, 1, 7, 0, 128)
    sample = Sample("mixed-layouts", x, MIXED, (1, 3), weights=weights, groups=100)
    yield from samples.rowwise(sample)
    yield from samples.weighted_cross_products(sample)
    for name, panels in (("first", [weights, drawn(133, 2, 8)]), ("last", [drawn(133, 2, 8), x])):
        shape = centred(f"whole-panel-{name}", panels, 0, MIXED)
        yield from samples.on_shape(shape, sample.codes(100), 100)
        yield moments_case(shape, drawn(133, 1, 9, 0, 3))
        yield precise_case(shape, None, None)
    yield nonzero_case("mixed-layouts", whole(133, 1, 10, 0, 3), MIXED)
    yield unique_case("mixed-layouts", weights, MIXED)
    yield elementwise_case("subtract", "fractions-and-whole", drawn(133, 1, 9), weights, MIXED)
    yield elementwise_case("subtract", "whole-and-fractions", weights, drawn(133, 1, 9), MIXED)
    logits, outcomes = drawn(133, 1, 11, -6, 12), whole(133, 1, 12, 0, 2)
    yield logistic_case("mixed-layouts", logits, outcomes, weights, (*MIXED, "bool", *_UNSIGNED))


def _systems(name: str, layouts: Sequence[str]) -> Iterator[Case]:
    gram, target = symmetric(whole(4, 4, 13, 0, 25), 100), whole(4, 1, 14, 30, 90)
    problem, start = Problem(gram, target, column(0, 3, 127, 9)), column(1, 0, 2, 1)
    yield solve_case(name, whole(4, 4, 15, 0, 128), target, layouts)
    yield solve_case(f"{name}-and-fractions", gram, drawn(4, 2, 16), layouts)
    yield factor_case(name, gram, layouts)
    yield descend_case(name, problem, 0.003, 5, anchor=start, layouts=layouts)
    yield sweep_case(name, problem, 2, 0.0, start, layouts)


def _flag_systems() -> Iterator[Case]:
    identity, ones, layouts = from_rows([1, 0], [0, 1]), column(1, 1), ("bool",)
    problem = Problem(identity, ones, column(0, 1))
    yield solve_case("flags", from_rows([1, 1], [0, 1]), column(0, 1), layouts)
    yield factor_case("flags", identity, layouts)
    yield descend_case("flags", problem, 0.3, 2, anchor=ones, layouts=layouts)
    yield sweep_case("flags", problem, 1, 0.0, column(0, 1), layouts)
