"""Cases at the ends of float64's range, where an absolute threshold or a flush to zero shows."""

from collections.abc import Iterator

from . import samples
from .cases import LARGE, Case, needing
from .columns import linear_case, normalize_case, stats_case
from .descent import Problem, descend_case, sweep_case
from .elementwise import elementwise_case
from .fits import arrays_case
from .shapes import Shape
from .storage import nonzero_case, take_case, unique_case
from .sums import groups_case, moments_case, precise_case
from .systems import factor_case, matmul_case, solve_case
from .tables import Table, column, drawn, from_rows, symmetric

_LEAST = 5e-324
# The core multiplies a tiny column by up to this, and then takes its sums as usual.
_RESCALING = 2.0**1000


def cases() -> Iterator[Case]:
    for name, unit in (("tiny", 1e-290), ("huge", 1e290)):
        yield from _raw_columns(name, drawn(9, 2, 1, -unit, 3 * unit), unit)
        yield arrays_case(f"{name}-inputs", drawn(37, 2, 2, -unit, 3 * unit), drawn(37, 1, 3))
    for name, unit in (("tiny", 1e-45), ("huge", 1e45)):  # the core rescales beyond 2^±150
        yield from _sums_and_systems(name, unit)
    yield take_case("subnormal", column(_LEAST, -3e-310, 1), column(1, 0))
    yield from (needing("subnormals", vector) for vector in _subnormal_cases())


def _raw_columns(name: str, x: Table, unit: float) -> Iterator[Case]:
    """What the core does with columns before it has chosen their scales."""
    entries = drawn(21, 1, 4, -2 * unit, 5 * unit, step=unit)
    yield stats_case(name, x)
    yield stats_case(f"{name}-of-one-sign", from_rows([unit, -2 * unit], [3 * unit, -4 * unit]))
    yield nonzero_case(name, entries)
    yield unique_case(name, entries)
    yield normalize_case(name, x, [0.0, unit], [unit, 3 * unit])
    yield elementwise_case("multiply", f"{name}-rescaled", x, min(1 / unit, _RESCALING))
    for operation in ("less", "equal"):
        yield elementwise_case(operation, name, entries, 0.0)
    for operation in ("sqrt", "log"):
        yield elementwise_case(operation, name, drawn(9, 1, 5, unit, unit))
    yield matmul_case(name, x, drawn(2, 1, 6, 1e9, 1e9))
    yield linear_case(Shape(name, [x], [0.0, unit]), column(0, 3e9, -7e9))


def _sums_and_systems(name: str, unit: float) -> Iterator[Case]:
    x, square = drawn(37, 3, 7, -unit, 3 * unit), unit * unit
    shape, weights = Shape(name, [x], [unit / 3] * 3), drawn(37, 1, 8, 0, square)
    yield moments_case(shape, weights)
    yield precise_case(shape, drawn(37, 1, 8, 0, unit), None)
    for precise in (False, True):
        yield groups_case(name, [x], samples.Sample(name, x).codes(3), 3, precise)
    gram = symmetric(drawn(4, 4, 9, -square, 2 * square), 5 * square)
    problem = Problem(gram, drawn(4, 1, 10, -unit, 2 * unit), drawn(4, 1, 11, 0, unit / 2))
    yield solve_case(name, gram, problem.target)
    yield factor_case(name, gram)
    yield descend_case(name, problem, 0.1 / square, 5)
    yield sweep_case(name, problem, 3, 0.0)


def _subnormal_cases() -> Iterator[Case]:
    # Multiples of 9 rows' worth of the least number, so that each mean is a float itself.
    x = drawn(9, 2, 12, -1e-310, 3e-310, step=9 * _LEAST)
    yield from _raw_columns("subnormal", x, 2.0**-1030)
    least = column(_LEAST, 0, -_LEAST, 2 * _LEAST, _LEAST)
    yield nonzero_case("least-number", least)
    yield unique_case("least-number", least)
    yield elementwise_case(
        "subtract", "underflow", column(3e-308, 1e-310), column(2.9e-308, _LEAST)
    )
    yield elementwise_case("multiply", "underflow", column(1e-160, -1e-300), column(1e-160, 1e-20))
    for precise in (False, True):
        yield groups_case("subnormal", [least], column(0, 1, 2, 0, 0), 3, precise)
    yield moments_case(Shape("subnormal-weights", [column(1e150, -3e150)], [0.0]), _light_rows())
    inputs, response = drawn(37, 2, 2, -1e-308, 3e-308), drawn(37, 1, 3, -1e-290, 2e-290)
    yield arrays_case("subnormal-inputs", inputs, response, layouts=LARGE)


def _light_rows() -> Table:
    """Powers of four, whose roots and sum are exact."""
    return column(2.0**-1030, 2.0**-1040)
