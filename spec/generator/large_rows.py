"""Cases past the usual sizes of blocks, tiles and indices, for the kernels that walk over rows."""

from collections.abc import Iterator

from . import samples
from .cases import EVERY, LARGE, OWN, Case
from .columns import linear_case, stats_case
from .elementwise import BINARY, UNARY, elementwise_case
from .fits import arrays_case
from .logistic import logistic_case
from .samples import LOGIT_STEP, Sample, sized
from .shapes import Shape, centred
from .storage import nonzero_case, take_case, unique_case
from .sums import groups_case, moments_case, precise_case
from .tables import INF, NAN, Listed, Split, drawn, integers, patched, rising, whole

# A prime leaves a ragged tail after blocks of any size. A power of two leaves none, which is a
# slip of its own, and 2¹⁷ rows are the core's usual chunk.
TALL, TALLER = 70_001, 140_009
_HEIGHTS = ((521, 3), (20_011, 5), (2**17, 1), (TALLER, 2))
_WIDTHS = ((1031, 17), (4099, 37), (1049, 131), (31, 255), (32, 256), (263, 263), (19, 523))
_LEVELS = 10_007


def cases() -> Iterator[Case]:
    for height, width in (*_HEIGHTS, *_WIDTHS):
        yield from samples.all_kernels(sized(height, width))
    for height, _ in _HEIGHTS:
        yield from samples.on_columns(f"{height}-rows", height)
    yield from samples.on_columns("300007-rows", 300_007)
    yield from samples.rowwise(sized(7, 5003))
    yield from _layouts()
    yield from _panels()
    yield from _outputs()
    yield from _positions_and_levels()
    yield from _operations()
    yield from _hard_numbers()
    yield from _non_finite()
    x, y, weights = drawn(TALLER, 2, 40), drawn(TALLER, 1, 50), drawn(TALLER, 1, 51, 0.1, 3)
    yield arrays_case("weighted-in-chunks", patched(x, [(TALLER - 1, 1, NAN)]), y, weights)


def _layouts() -> Iterator[Case]:
    """A path for one layout or type may be taken only when the input is large."""
    for height, width in ((TALL, 2), (37, 131)):
        name, weights = f"whole-{height}-by-{width}", whole(height, 1, 52, 0, 7)
        sample = Sample(name, integers(height, width, 53), EVERY, centre=2.0**23, weights=weights)
        yield from samples.rowwise(sample)
        yield moments_case(sample.shape(), weights)
        yield precise_case(sample.shape(), weights, None)
    yield nonzero_case("whole-and-tall", whole(TALL, 1, 54, -1, 3), EVERY)
    yield unique_case("whole-and-tall", whole(TALL, 1, 55, -300, 1000), EVERY)
    logits, outcomes = whole(TALL, 1, 56, -9, 19), whole(TALL, 1, 49, 0, 2)
    yield logistic_case("whole-and-tall", logits, outcomes, None, EVERY)
    threaded = sized(524_291, 4)  # just over the 2²¹ entries of the core's largest arrays
    yield moments_case(threaded.shape("weighted-"), threaded.row_weights())
    yield linear_case(threaded.shape(), drawn(5, 1, 45))


def _panels() -> Iterator[Case]:
    """The core sends a panel for each term."""
    for name, x, widths in (
        ("tall-panels", drawn(TALL, 3, 40), (1, 2)),
        ("uneven-panels", drawn(301, 139, 40), (1, 70, 2, 0, 33)),
        ("263-panels", drawn(19, 263, 40), (1,)),
    ):
        sample = Sample(name, x, widths=widths)
        yield from samples.on_panels(sample)
        yield from samples.weighted_cross_products(sample)
    yield from samples.on_panels(Sample("1031-panels", drawn(19, 1031, 40), widths=(1,)))


def _outputs() -> Iterator[Case]:
    """Prediction errors take an output for each coefficient, and penalties one for each alpha."""
    for height, width, outputs in (
        (TALLER, 2, 2), (4099, 11, 37), (263, 131, 67), (37, 263, 263), (19, 3, 1031),
    ):  # fmt: skip
        shape = centred(f"{outputs}-outputs", Split(drawn(height, width, 40), (1, 64)), 0, OWN)
        yield linear_case(shape, drawn(width + 1, outputs, 45))
    for height, width in ((4099, 11), (19, 131)):
        offset = centred(f"offset-square-{width}", [drawn(height, width, 65, 1e9, 4)], 1e9 + 2, OWN)
        yield linear_case(offset, drawn(width + 1, width + 1, 45))
    mostly_zero = drawn(264, 3, 68, 0, 1.2, step=1)
    yield linear_case(centred("sparse-coefficients", [drawn(263, 263, 40)], 0, OWN), mostly_zero)


def _positions_and_levels() -> Iterator[Case]:
    x, table = drawn(TALLER, 2, 40), drawn(_LEVELS, 1, 57)
    levels = whole(TALLER, 1, 42, 0, _LEVELS)
    yield take_case("rows-by-level", table, levels, OWN)
    yield take_case("few-of-many", x, whole(37, 1, 58, 0, TALLER), OWN)
    # These begin at the first row, end at the last and are as many, but are not all the rows.
    ends = [(0, 0, 0), (TALLER - 1, 0, TALLER - 1)]
    yield take_case("rising", x, patched(rising(whole(TALLER, 1, 42, 0, TALLER)), ends), OWN)

    yield nonzero_case("few-of-many", drawn(TALLER, 1, 59, 0, 1.0001, step=1), OWN)
    holes = [(TALL, 0, NAN), (TALLER - 2, 0, -0.0)]
    yield nonzero_case("all-but-one", drawn(TALLER, 1, 50, patches=holes), OWN)

    yield unique_case("10007-levels", levels, OWN)
    yield unique_case("all-distinct-and-tall", drawn(TALLER, 1, 50), OWN)
    yield unique_case("neighbours", drawn(TALL, 1, 69, 1, 2.0**-42), OWN)
    yield unique_case("far-outliers", patched(levels, [(5, 0, -1e15), (TALL, 0, INF)]), OWN)
    yield unique_case("rising", patched(rising(levels), [(TALL, 0, 3)]), OWN)
    yield unique_case("whole-but-one", patched(levels, [(TALL, 0, 0.5)]), OWN)
    for power in (16, 24, 31, 32, 52):  # a pair of categories has one code, of up to 10⁸
        yield unique_case(f"codes-past-2^{power}", whole(5003, 1, 60, 2.0**power - 50, 999), OWN)
    yield unique_case("pairs-of-levels", whole(TALL, 1, 60, 0, _LEVELS**2), OWN)

    tall, wide = [drawn(TALLER, 1, 50)], [drawn(4099, 37, 40)]
    few = whole(TALLER, 1, 42, 0, 1031)
    for precise in (False, True):
        yield groups_case("10007-groups", tall, levels, _LEVELS, precise, OWN)
        yield groups_case(
            "rising-codes", tall, rising(whole(TALLER, 1, 42, 0, 300)), 301, precise, OWN
        )
        yield groups_case("wide-groups", wide, whole(4099, 1, 42, 0, 1031), 1031, precise, OWN)
        yield groups_case("70001-groups", tall, whole(TALLER, 1, 42, 0, TALL), TALL, precise, OWN)
        outliers = [patched(tall[0], [(3, 0, 1e25), (TALL, 0, -1e19)])]
        yield groups_case("tall-unlike-groups", outliers, few, 1031, precise, OWN)
    yield groups_case("counts-by-level", [], levels, _LEVELS, False, OWN)
    yield groups_case("counts-of-one-group", [], drawn(TALLER, 1, 0, 0, 0), 1, False, OWN)


def _operations() -> Iterator[Case]:
    a, b = drawn(TALL, 1, 61, 0.1, 9, step=0.037), drawn(TALL, 1, 62, 0.3, 0.3, step=0.037)
    edges = (0, -1, -2, 1e-17, 1 + 2**-40, 710, -800, INF, NAN)
    special = patched(a, [(5003 * i + 1, 0, edge) for i, edge in enumerate(edges)])
    for operation in UNARY:
        yield elementwise_case(operation, "tall", special, None, OWN)
    yield elementwise_case(
        "log1p", "tall-and-tiny", drawn(TALL, 1, 61, 0, 1e-9, step=1e-11), None, OWN
    )
    for operation in BINARY:
        yield elementwise_case(operation, "tall", special, b, OWN)
        yield elementwise_case(operation, "tall-and-number", a, 37 * 0.037, OWN)
    wide = drawn(263, 263, 40)
    yield elementwise_case("subtract", "wide-and-row", wide, drawn(1, 263, 63), OWN)
    yield elementwise_case("subtract", "from-a-column", drawn(263, 1, 64), wide, OWN)
    yield elementwise_case("multiply", "large-outer", drawn(263, 1, 64), drawn(1, 263, 63), OWN)
    yield elementwise_case("log", "wide", drawn(19, 523, 61, 0.1, 9, step=0.037), None, OWN)


def _hard_numbers() -> Iterator[Case]:
    """Formulas that cancel, and sums that drift, tempt an author most when the input is large."""
    for height, width in ((TALLER, 1), (37, 263)):
        far = Sample(
            f"offset-{height}-by-{width}", drawn(height, width, 65, 1e9, 4), centre=1e9 + 2
        )
        yield from samples.rowwise(far)
        yield from samples.cross_products(far)
        yield moments_case(far.shape("weighted-"), far.row_weights())
    same, tenths = drawn(TALLER, 2, 0, 0.7, 0), drawn(TALLER, 1, 0, 0.1, 0)
    equal_terms = Shape("equal-terms", [same], [0.0] * 2, OWN)
    yield moments_case(equal_terms, None)
    yield moments_case(equal_terms._replace(name="weighted-equal-terms"), tenths)
    yield stats_case("equal-terms", same, OWN)
    zeros = drawn(TALLER, 1, 0, 0, 0)
    for precise in (False, True):
        yield groups_case("equal-terms", [tenths], zeros, 1, precise, OWN)
    confident, ones = drawn(TALL, 1, 48, 30, 12, step=LOGIT_STEP), drawn(TALL, 1, 0, 1, 0)
    yield logistic_case("tall-and-separated", confident, ones, None, OWN)
    yield logistic_case("equal-terms", tenths, zeros, None, OWN)
    yield logistic_case("weighted-equal-terms", tenths, zeros, tenths, OWN)
    outcomes = whole(TALL, 1, 49, 0, 2)
    yield logistic_case(
        "tall-and-huge", drawn(TALL, 1, 48, -800, 1600, step=1.3), outcomes, None, OWN
    )
    # Each column has its extremes on both sides of the end of a block of another size.
    edges = [(2**j - side, j, (-1) ** side * 5.1) for j in range(14) for side in (0, 1)]
    yield stats_case("extremes-at-block-ends", drawn(8209, 14, 66, patches=edges), OWN)
    late = drawn(TALL, 3, 40, patches=[(TALL - 3, 0, 1e13), (5, 1, -1e9)])
    yield precise_case(Shape("late-outlier", [late], [0.1] * 3, OWN), None, None)
    panels = [drawn(TALL, 1, j, -unit, 3 * unit) for j, unit in enumerate((1e-15, 1e20))]
    yield moments_case(Shape("tall-unlike-units", panels, [0.0] * 2, OWN), None)
    yield precise_case(Shape("tall-unlike-units", panels, [0.0] * 2, OWN), None, None)
    indicators = Shape("indicators", [drawn(4099, 37, 67, 0, 1.05, step=1)], [0.0] * 37, OWN)
    yield moments_case(indicators, drawn(4099, 1, 41, 0, 3))
    unshifted = Shape("unshifted", [drawn(263, 263, 40)], Listed(drawn(263, 1, 0, 0, 0)), OWN)
    yield moments_case(unshifted, None)


def _non_finite() -> Iterator[Case]:
    """In a first, a middle and a last block, whose sums later or earlier ones must not hide."""
    for height, width in ((TALL, 3), (7, 263)):
        holes = [(1, 0, INF), (height // 2, width - 1, NAN), (height - 1, 1, -INF)]
        x = drawn(height, width, 40, patches=holes)
        sample = Sample(f"non-finite-{height}-by-{width}", x)
        yield from samples.rowwise(sample)
        yield linear_case(sample.shape("zero-times-"), drawn(width + 1, 1, 0, 0, 0))
        yield from samples.cross_products(sample)
        weights = patched(sample.row_weights(), [(height // 2, 0, 0)])
        yield moments_case(sample.shape("weighted-"), weights)
    logits = drawn(TALL, 1, 48, -6, 12, step=LOGIT_STEP, patches=[(TALL // 2, 0, NAN)])
    yield logistic_case("tall-with-nan", logits, whole(TALL, 1, 49, 0, 2), None, LARGE)
