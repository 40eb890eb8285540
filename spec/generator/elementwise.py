"""Cases for the operations on single entries."""

import operator
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import cycle, islice, product
from typing import Any

from .arithmetic import ONE, U
from .cases import EVERY, LISTS, USUAL, Case, case
from .outputs import Output, exactly, numbers
from .tables import INF, NAN, Table, column, drawn, empty, from_columns, integers, whole

_NAN = Decimal("NaN")
_SHORT = 100


def _series(x: Decimal, power: int) -> Decimal:
    """Taylor's series of the sine from power 1, or of the cosine from power 0."""
    if not x.is_finite():
        return _NAN
    if abs(x) > 7:
        x %= turn()
    term = result = x if power else ONE
    while abs(term) > Decimal("1e-70"):
        power += 2
        term *= -x * x / (power * (power - 1))
        result += term
    return result


@cache
def turn() -> Decimal:
    """2π. Each step of x ← x + sin x triples the digits that x shares with π."""
    x = Decimal(3)
    for _ in range(5):
        x += _series(x, 1)
    return 2 * x


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    """Decimals differ from IEEE 754 where 1 is certain, and at infinite exponents."""
    base = abs(base) if exponent.is_infinite() else base
    return ONE if exponent == 0 or base == 1 else base**exponent


# Operations that IEEE 754 defines to the last bit, so that floats give the exact answer.
_IN_FLOATS: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "equal": operator.eq,
    "less": operator.lt,
    "negative": operator.neg,
    "abs": abs,
}
# The others, with their tolerances in units of u.
_IN_DECIMALS: dict[str, tuple[Callable[..., Decimal], int]] = {
    "divide": (operator.truediv, 4),
    "power": (_power, 8),
    "sqrt": (Decimal.sqrt, 4),
    "exp": (Decimal.exp, 8),
    "log": (Decimal.ln, 8),
    "log10": (Decimal.log10, 8),
    "log1p": (lambda a: (1 + a).ln(), 8),
    "sin": (lambda a: _series(a, 1), 8),
    "cos": (lambda a: _series(a, 0), 8),
}
BINARY = ("add", "subtract", "multiply", "divide", "power", "equal", "less")
UNARY = ("negative", "abs", "sqrt", "exp", "log", "log10", "log1p", "sin", "cos")


def cases() -> Iterator[Case]:
    special = [0.0, -0.0, -2.0, 3.0, INF, -INF, NAN]
    left, right = (from_columns([side]) for side in zip(*product(special, special)))
    for seed, operation in enumerate(BINARY):
        yield elementwise_case(
            operation, "matrices", drawn(5, 2, seed, 0.1, 4), drawn(5, 2, 50 + seed, -3, 6)
        )
        yield elementwise_case(operation, "number", integers(3, 2, seed), 0.3, EVERY)
        yield elementwise_case(operation, "special-values", left, right)
    for seed, operation in enumerate(UNARY):
        yield elementwise_case(operation, "fractions", drawn(9, 2, seed, -1, 9))
        yield elementwise_case(operation, "whole", whole(3, 2, seed, 1, 300), None, EVERY)
        edges = column(*special, -1, 1, 1e-17, -1e-9, 1 + 2**-40, 355, 700, 710, -800)
        yield elementwise_case(operation, "special-values", edges)

    matrix = drawn(3, 4, 20)
    yield elementwise_case("subtract", "row", matrix, drawn(1, 4, 21))
    yield elementwise_case("subtract", "column", matrix, drawn(3, 1, 22))
    yield elementwise_case("subtract", "from-a-row", drawn(1, 4, 23), matrix)
    yield elementwise_case("divide", "from-one-entry", column(1), matrix)
    yield elementwise_case("multiply", "column-by-row", drawn(3, 1, 24), drawn(1, 4, 25))
    yield elementwise_case("multiply", "whole", integers(4, 2, 26), integers(4, 2, 27), EVERY)
    big = column(2**40, -(2**62), 3 * 2**50)
    yield elementwise_case("multiply", "past-int64", big, big, EVERY)
    yield elementwise_case(
        "multiply", "overflow", column(1e200, -1e200, 1e-200), column(1e200, 1e200, 1e-200)
    )
    yield elementwise_case("add", "ties", column(1, 1 + 2**-52, 2**53), column(2**-53, 2**-53, 1))
    yield elementwise_case("add", "many", drawn(2049, 3, 28), drawn(2049, 3, 29, 1e6, 1))
    yield elementwise_case("add", "no-rows", empty(0, 3), drawn(1, 3, 30))
    yield elementwise_case("add", "no-columns", empty(3, 0), 1.0)
    yield elementwise_case("log", "no-rows", empty(0, 2))
    yield elementwise_case("divide", "by-zero", column(1, -1, 0), 0.0)
    yield elementwise_case(
        "power", "negative-whole-exponent", column(2, -2, 0), column(-2, -3, -1), EVERY
    )
    yield elementwise_case("power", "root-of-negative", column(-8, 8, 0), 0.5)
    yield elementwise_case("power", "overflow", column(1e200, -1e200, -1e200), column(2, 2, 3))
    for exponent in (-2.0, -1.0, -0.5, 0.0, 1.0, 2.0, 3.0, 50.0):
        yield elementwise_case("power", f"to-{exponent:g}", column(1.7, -0.3, 0, NAN), exponent)
    yield elementwise_case("multiply", "by-an-int", column(9973, 0.1), 10_007, EVERY)
    for operation in ("sin", "cos"):
        yield elementwise_case(operation, "many-turns", column(1e4, -1.7e9, 1.7e18))
    near = column(1, 1 + 2**-52, 1 - 2**-53)
    yield elementwise_case("equal", "neighbours", near, 1.0)
    yield elementwise_case("less", "neighbours", near, 1.0)
    unknown = {"operation": "tan", "a": column(1), "b": None}
    yield case("elementwise", "unknown-operation", unknown, "usage", LISTS)


def expected(operation: str, a: Table, b: Table | float | None) -> Output:
    tables = [a] if b is None else [a, b if isinstance(b, Table) else column(b)]
    height = next((table.height for table in tables if table.height != 1), 1)
    width = next((table.width for table in tables if table.width != 1), 1)

    def applied(function: Callable[..., Any]) -> list[list[Any]]:
        operands = ([cycle(t.columns[j % t.width]) for t in tables] for j in range(width))
        return [list(islice(map(function, *columns), height)) for columns in operands]

    if operation in _IN_FLOATS:
        return exactly(applied(_IN_FLOATS[operation]), height)
    function, tolerance = _IN_DECIMALS[operation]

    def rounded(*operands: float) -> Decimal:
        return Decimal(float(function(*map(Decimal, operands))))

    # Tall inputs have few distinct values. Short ones may have −0, which a cache takes for 0.
    values, share = applied(cache(rounded) if height > _SHORT else rounded), tolerance * U
    return numbers(values, [[share * abs(x) for x in xs] for xs in values], height)


def elementwise_case(
    operation: str, name: str, a: Table, b: Table | float | None = None,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    arguments, result = {"operation": operation, "a": a, "b": b}, expected(operation, a, b)
    return case("elementwise", f"{operation}-{name}", arguments, {"result": result}, layouts)
