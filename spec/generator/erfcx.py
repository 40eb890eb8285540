"""Cases for the scaled complementary error function."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache

from .arithmetic import ONE, ZERO, U
from .cases import EVERY, LARGE, USUAL, Case, case, needing
from .elementwise import turn
from .number_types import MIXED, RANGES
from .outputs import relative
from .tables import INF, NAN, Table, column, drawn, empty, whole
from .trials import LARGE_TRIALS, SMALL_TRIALS, tried

_TOLERANCE = 1024 * U
# Either series gives more than 25 digits on its side of this.
_ASYMPTOTIC_FROM, _ASYMPTOTIC_TERMS, _TAYLOR_TERMS = 8, 60, 400


def cases() -> Iterator[Case]:
    yield _case("no-rows", empty(0, 1))
    yield _case("near-zero", column(0, 1e-300, 1e-17, 1e-9, 0.01, 0.5, 1))
    yield _case("before-erfc-underflows", drawn(64, 1, 1, 0, 24))
    yield _case("where-erfc-underflows", drawn(64, 1, 2, 24, 6))
    yield _case("huge", column(100, 1e4, 1e8, 1e150, 1e200, 1e300))
    yield _case("non-finite", column(INF, NAN, 1))
    yield _case("whole", whole(133, 1, 3, 0, 128), (*EVERY, *MIXED))
    for name, (low, span, step) in RANGES.items():
        yield _case(f"{name}-range", drawn(261, 1, 4, 0, low + span, step=step), (name,))
    yield tried(_case("short", _fractions(133), ()), SMALL_TRIALS, True)
    yield tried(_case("long", _fractions(70_001), ()), LARGE_TRIALS, False)
    for height in (521, 4099, 2**17, 140_009):
        yield _case(f"{height}-rows", _fractions(height), LARGE)
    yield needing("vectorized", _case("1400017-rows", _fractions(1_400_017), ("row-major",)))


def _fractions(height: int) -> Table:
    """Few distinct values, which saves time, and almost none that float32 holds."""
    return drawn(height, 1, 5, 0, 30, step=0.013)


def _case(name: str, x: Table, layouts: Sequence[str] = USUAL) -> Case:
    result = relative(list(map(erfcx, x.columns[0])), _TOLERANCE)
    return case("erfcx", name, {"column": x}, {"result": result}, layouts)


@cache
def erfcx(value: float) -> Decimal:
    x, root_pi = Decimal(value), (turn() / 2).sqrt()
    total = ZERO
    if value < _ASYMPTOTIC_FROM:
        term = x
        for n in range(1, _TAYLOR_TERMS):
            total += term
            term *= 2 * x * x / (2 * n + 1)
        return (x * x).exp() - 2 * total / root_pi
    term = ONE
    for n in range(1, _ASYMPTOTIC_TERMS):
        total += term
        term *= -(2 * n - 1) / (2 * x * x)
    return total / (x * root_pi)
