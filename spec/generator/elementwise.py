"""Cases for the operations on single entries."""

import operator
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, localcontext
from itertools import product

from .arithmetic import ONE, ZERO, U
from .cases import EVERY, LISTS, USUAL, Case, Output, case, numbers
from .tables import INF, NAN, Table, column, drawn, empty, from_columns, integers

_NAN = Decimal("NaN")


def _series(x: Decimal, power: int) -> Decimal:
    """Taylor's series of the sine from power 1, or of the cosine from power 0."""
    if not x.is_finite():
        return _NAN
    with localcontext() as context:
        context.prec += int(abs(x))  # the terms grow to exp(|x|) before they cancel
        term = result = x if power else ONE
        while abs(term) > Decimal("1e-60"):
            power += 2
            term *= -x * x / (power * (power - 1))
            result += term
    return result


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    """Decimals differ from IEEE 754 where 1 is certain, and at infinite exponents."""
    base = abs(base) if exponent.is_infinite() else base
    return ONE if exponent == 0 or base == 1 else base**exponent


# Each operation, and its tolerance in units of u. With 0, the result is the nearest float.
_OPERATIONS: dict[str, tuple[Callable[..., Decimal], int]] = {
    "add": (operator.add, 0),
    "subtract": (operator.sub, 0),
    "multiply": (operator.mul, 0),
    "divide": (operator.truediv, 4),
    "power": (_power, 8),
    "equal": (lambda a, b: Decimal(a == b), 0),
    "less": (lambda a, b: Decimal(a < b), 0),
    "negative": (operator.neg, 0),
    "abs": (abs, 0),
    "sqrt": (Decimal.sqrt, 4),
    "exp": (Decimal.exp, 8),
    "log": (Decimal.ln, 8),
    "log10": (Decimal.log10, 8),
    "log1p": (lambda a: (1 + a).ln(), 8),
    "sin": (lambda a: _series(a, 1), 8),
    "cos": (lambda a: _series(a, 0), 8),
}
_NAMES = list(_OPERATIONS)
_BINARY, _UNARY = _NAMES[:7], _NAMES[7:]


def cases() -> Iterator[Case]:
    special = [0.0, -0.0, -2.0, 3.0, INF, -INF, NAN]
    left, right = (from_columns([side]) for side in zip(*product(special, special)))
    for seed, operation in enumerate(_BINARY):
        yield _case(operation, "matrices", drawn(5, 2, seed, 0.1, 4), drawn(5, 2, 50 + seed, -3, 6))
        yield _case(operation, "number", integers(3, 2, seed), 0.3, EVERY)
        yield _case(operation, "special-values", left, right)
    for seed, operation in enumerate(_UNARY):
        yield _case(operation, "fractions", drawn(9, 2, seed, -1, 9))
        yield _case(operation, "whole", drawn(3, 2, seed, 1, 300, whole=True), None, EVERY)
        edges = column(*special, -1, 1, 1e-17, -1e-9, 1 + 2**-40, 355, 700, 710, -800)
        yield _case(operation, "special-values", edges)

    matrix = drawn(3, 4, 20)
    yield _case("subtract", "row", matrix, drawn(1, 4, 21))
    yield _case("subtract", "column", matrix, drawn(3, 1, 22))
    yield _case("subtract", "from-a-row", drawn(1, 4, 23), matrix)
    yield _case("divide", "from-one-entry", column(1), matrix)
    yield _case("multiply", "column-by-row", drawn(3, 1, 24), drawn(1, 4, 25))
    yield _case("multiply", "whole", integers(4, 2, 26), integers(4, 2, 27), EVERY)
    big = column(2**40, -(2**62), 3 * 2**50)
    yield _case("multiply", "past-int64", big, big, EVERY)
    yield _case("multiply", "overflow", column(1e200, -1e200, 1e-200), column(1e200, 1e200, 1e-200))
    yield _case("add", "ties", column(1, 1 + 2**-52, 2**53), column(2**-53, 2**-53, 1))
    yield _case("add", "many", drawn(2049, 3, 28), drawn(2049, 3, 29, 1e6, 1))
    yield _case("add", "no-rows", empty(0, 3), drawn(1, 3, 30))
    yield _case("add", "no-columns", empty(3, 0), 1.0)
    yield _case("log", "no-rows", empty(0, 2))
    yield _case("divide", "by-zero", column(1, -1, 0), 0.0)
    yield _case("power", "negative-whole-exponent", column(2, -2, 0), column(-2, -3, -1), EVERY)
    yield _case("power", "root-of-negative", column(-8, 8, 0), 0.5)
    yield _case("power", "overflow", column(1e200, -1e200, -1e200), column(2, 2, 3))
    near = column(1, 1 + 2**-52, 1 - 2**-53)
    yield _case("equal", "neighbours", near, 1.0)
    yield _case("less", "neighbours", near, 1.0)
    unknown = {"operation": "tan", "a": column(1), "b": None}
    yield case("elementwise", "unknown-operation", unknown, "usage", LISTS)


def expected(operation: str, a: Table, b: Table | float | None) -> Output:
    function, tolerance = _OPERATIONS[operation]
    tables = [a] if b is None else [a, b if isinstance(b, Table) else column(b)]
    height = next((table.height for table in tables if table.height != 1), 1)
    width = next((table.width for table in tables if table.width != 1), 1)

    def entry(i: int, j: int) -> Decimal:
        operands = (Decimal(t.columns[j % t.width][i % t.height]) for t in tables)
        return Decimal(float(function(*operands)))

    values = [[entry(i, j) for i in range(height)] for j in range(width)]
    within = [[tolerance * U * abs(x) if x.is_finite() else ZERO for x in xs] for xs in values]
    return numbers(values, within if tolerance else None, height)


def _case(
    operation: str, name: str, a: Table, b: Table | float | None = None,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    arguments, result = {"operation": operation, "a": a, "b": b}, expected(operation, a, b)
    return case("elementwise", f"{operation}-{name}", arguments, {"result": result}, layouts)
