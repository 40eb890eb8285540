"""Cases as large as the chunks that the core sends to a vectorized backend, and to no other."""

from collections.abc import Iterator

from . import samples
from .cases import Case, needing
from .columns import linear_case, stats_case
from .large_systems import (
    descent_cases,
    kronecker_factor_case,
    kronecker_solve_case,
    pivoted,
    positive_definite,
)
from .samples import sized
from .storage import nonzero_case, take_case
from .sums import moments_case, precise_case
from .systems import matmul_case
from .tables import column, drawn

_ARRAYS = ("row-major",)
# More than the rows of two numbers in 5 MiB of text, which is the largest block that is read.
_TALLEST = 1_400_017
_PAST_FLOAT32 = 2**24 + 5


def cases() -> Iterator[Case]:
    return (needing("vectorized", vector) for vector in _cases())


def _cases() -> Iterator[Case]:
    tall, broad = sized(_TALLEST, 1, _ARRAYS), sized(4211, 523, _ARRAYS)
    yield from samples.rowwise(tall)
    yield from samples.on_panels(broad)
    yield stats_case(broad.name, broad.x, _ARRAYS)
    for sample in (tall, broad):
        yield moments_case(sample.shape(), None)
        yield moments_case(sample.shape("weighted-"), sample.row_weights())
        yield precise_case(sample.shape("weighted-"), sample.row_weights(), None)
    yield from samples.on_columns(f"{_TALLEST}-rows", _TALLEST, _ARRAYS)
    threaded = sized(524_291, 4, _ARRAYS)
    yield precise_case(threaded.shape("weighted-"), threaded.row_weights(), None)
    yield linear_case(threaded.shape("two-outputs-"), drawn(5, 2, 45))
    yield linear_case(broad.shape("131-outputs-"), drawn(524, 131, 45))
    widest = sized(19, 2053, _ARRAYS)
    yield moments_case(widest.shape("weighted-"), widest.row_weights())

    yield matmul_case("1031-by-1033-by-1039", drawn(1031, 1033, 40), drawn(1033, 1039, 70), _ARRAYS)
    yield kronecker_solve_case("1085-rows", pivoted(31), positive_definite(35), 2, _ARRAYS)
    yield kronecker_factor_case("1085-rows", positive_definite(31), positive_definite(35), _ARRAYS)
    yield from descent_cases(1031, _ARRAYS)

    rows = range(_PAST_FLOAT32 - 6, _PAST_FLOAT32)
    sparse = drawn(_PAST_FLOAT32, 1, 0, 0, 0, patches=[(row, 0, row % 7 + 1) for row in rows])
    yield nonzero_case("positions-past-2^24", sparse, _ARRAYS)
    yield take_case("positions-past-2^24", sparse, column(*reversed(rows)), _ARRAYS)
