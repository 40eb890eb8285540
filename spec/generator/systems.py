"""Cases for products, linear systems and the factor of a Gram matrix."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from .arithmetic import ONE, ZERO, U, cross_products, dot, inverse, row_norm, sizes, times
from .cases import EVERY, USUAL, Case, Output, case, equals, numbers
from .tables import INF, NAN, Table, column, drawn, empty, from_columns, from_rows, integers

WHOLE_GRAM = from_rows([9, 2, -1], [2, 7, 3], [-1, 3, 11])


def cases() -> Iterator[Case]:
    yield _matmul("whole", integers(3, 5, 1), integers(5, 2, 2), EVERY)
    yield _matmul("square", drawn(4, 4, 3), drawn(4, 4, 4))
    yield _matmul("one-entry", column(0.1), column(0.3))
    yield _matmul("outer", drawn(3, 1, 5), drawn(1, 4, 6))
    yield _matmul("long-inner", drawn(1, 2049, 7), drawn(2049, 2, 8))
    yield _matmul("tall", drawn(129, 5, 9), drawn(5, 1, 10))
    yield _matmul("blocked", drawn(33, 65, 11), drawn(65, 17, 12))
    yield _matmul("no-inner", empty(2, 0), empty(0, 3))
    yield _matmul("no-rows", empty(0, 2), drawn(2, 3, 13))
    yield _matmul("no-columns", drawn(2, 3, 14), empty(3, 0))
    yield _matmul("nan-times-zero", from_rows([NAN, 1], [2, 3]), from_rows([0, 1], [1, 1]))

    yield _solve("whole", from_rows([2, 1, -1], [-3, 4, 2], [5, 1, 7]), integers(3, 2, 15), EVERY)
    yield _solve("one-entry", column(3), column(1))
    yield _solve("zero-first-pivot", from_rows([0, 2], [3, 1]), column(1, 1))
    yield _solve("tiny-first-pivot", from_rows([1e-17, 1], [1, 1]), column(1, 2))
    yield _solve("twenty", drawn(20, 20, 16), drawn(20, 2, 17))
    yield _solve("hilbert", hilbert(7), drawn(7, 1, 18))
    yield _solve("no-right-side", WHOLE_GRAM, empty(3, 0))
    yield _solve("no-rows", empty(0, 0), empty(0, 1))
    for name, a in {
        "singular": from_rows([1, 2], [2, 4]),
        "zero": from_rows([0, 0], [0, 0]),
    }.items():
        yield case("solve", name, {"a": a, "b": column(1, 2)}, {"result": equals(None)})

    yield _factor("whole", WHOLE_GRAM, EVERY)
    yield _factor("one-entry", column(2))
    yield _factor("twenty", gram_of(drawn(60, 20, 19)))
    yield _factor("hilbert", hilbert(7))
    yield _factor("unlike-units", from_rows([4e-40, 1e-20, 1], [1e-20, 3, 1e20], [1, 1e20, 5e40]))
    yield _factor("no-rows", empty(0, 0))
    refused = {
        "singular": from_rows([1, 2], [2, 4]),
        "indefinite": from_rows([1, 2], [2, 1]),
        "negative": column(-1),
        "zero-column": from_rows([1, 0], [0, 0]),
        "nan": from_rows([1, NAN], [NAN, 1]),
        "infinite": from_rows([1, 0], [0, INF]),
    }
    for name, gram in refused.items():
        yield case("factor", name, {"gram": gram}, {"result": equals(None)})


def hilbert(size: int) -> Table:
    return from_columns([[1 / (i + j + 1) for i in range(size)] for j in range(size)])


def gram_of(rows: Table) -> Table:
    """XᵀX / n, to three decimals so that it is short to write."""
    products = cross_products(rows.exact, [ONE / rows.height] * rows.height)
    return from_columns([[float(round(x, 3)) for x in xs] for xs in products])


def product(a: Table, b: Table) -> Output:
    rows = [[Decimal(xs[i]) for xs in a.columns] for i in range(a.height)]
    values = [[dot(row, xs) for row in rows] for xs in b.exact]
    within = [[(a.width + 1) * U * dot(sizes(row), sizes(xs)) for row in rows] for xs in b.exact]
    return numbers(values, within, a.height)


def solution(a: Table, b: Table) -> Output:
    inverted = inverse(a.exact)
    share = 4 * a.height * U * row_norm(a.exact) * row_norm(inverted)
    values = [times(inverted, xs) for xs in b.exact]
    within = [[share * max(sizes(xs), default=ZERO)] * a.height for xs in values]
    return numbers(values, within, a.height)


def _matmul(name: str, a: Table, b: Table, layouts: Sequence[str] = USUAL) -> Case:
    return case("matmul", name, {"a": a, "b": b}, {"result": product(a, b)}, layouts)


def _solve(name: str, a: Table, b: Table, layouts: Sequence[str] = USUAL) -> Case:
    return case("solve", name, {"a": a, "b": b}, {"result": solution(a, b)}, layouts)


def _factor(name: str, gram: Table, layouts: Sequence[str] = USUAL) -> Case:
    size, units = gram.height, [xs[j].sqrt() for j, xs in enumerate(gram.exact)]
    scaled = [[x / (a * b) for x, a in zip(xs, units)] for xs, b in zip(gram.exact, units)]
    share = 4 * size * U * row_norm(scaled) * row_norm(inverse(scaled))
    values, within = [], []
    for j in range(size):
        # Column j of W is the last column of the leading block's inverse, at unit length in G.
        last = inverse([xs[: j + 1] for xs in scaled[: j + 1]])[j]
        head, zeros = [x / last[j].sqrt() for x in last], [ZERO] * (size - j - 1)
        values.append([x / unit for x, unit in zip(head, units)] + zeros)
        within.append([share * max(sizes(head)) / unit for unit in units[: j + 1]] + zeros)
    return case("factor", name, {"gram": gram}, {"result": numbers(values, within, size)}, layouts)
