"""Cases for products, linear systems and the factor of a Gram matrix."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import truediv
from typing import NamedTuple

from .arithmetic import (
    ONE,
    ZERO,
    Columns,
    U,
    Vector,
    cross_products,
    dot,
    inverse,
    row_norm,
    sizes,
    times,
)
from .cases import EVERY, USUAL, Case, case
from .fixed import columns_of
from .outputs import Output, equals, numbers
from .products import product
from .tables import INF, NAN, Table, column, drawn, empty, from_columns, from_rows, integers

WHOLE_GRAM = from_rows([9, 2, -1], [2, 7, 3], [-1, 3, 11])


def cases() -> Iterator[Case]:
    yield matmul_case("whole", integers(3, 5, 1), integers(5, 2, 2), EVERY)
    yield matmul_case("square", drawn(4, 4, 3), drawn(4, 4, 4))
    yield matmul_case("one-entry", column(0.1), column(0.3))
    yield matmul_case("outer", drawn(3, 1, 5), drawn(1, 4, 6))
    yield matmul_case("long-inner", drawn(1, 2049, 7), drawn(2049, 2, 8))
    yield matmul_case("tall", drawn(129, 5, 9), drawn(5, 1, 10))
    yield matmul_case("blocked", drawn(33, 65, 11), drawn(65, 17, 12))
    yield matmul_case("no-inner", empty(2, 0), empty(0, 3))
    yield matmul_case("no-rows", empty(0, 2), drawn(2, 3, 13))
    yield matmul_case("no-columns", drawn(2, 3, 14), empty(3, 0))
    yield matmul_case("nan-times-zero", from_rows([NAN, 1], [2, 3]), from_rows([0, 1], [1, 1]))

    yield solve_case(
        "whole", from_rows([2, 1, -1], [-3, 4, 2], [5, 1, 7]), integers(3, 2, 15), EVERY
    )
    yield solve_case("one-entry", column(3), column(1))
    yield solve_case("zero-first-pivot", from_rows([0, 2], [3, 1]), column(1, 1))
    yield solve_case("tiny-first-pivot", from_rows([1e-17, 1], [1, 1]), column(1, 2))
    yield solve_case("twenty", drawn(20, 20, 16), drawn(20, 2, 17))
    yield solve_case("hilbert", hilbert(7), drawn(7, 1, 18))
    yield solve_case("no-right-side", WHOLE_GRAM, empty(3, 0))
    yield solve_case("no-rows", empty(0, 0), empty(0, 1))
    for name, a in {
        "singular": from_rows([1, 2], [2, 4]),
        "zero": from_rows([0, 0], [0, 0]),
    }.items():
        yield case("solve", name, {"a": a, "b": column(1, 2)}, {"result": equals(None)})

    yield factor_case("whole", WHOLE_GRAM, EVERY)
    yield factor_case("one-entry", column(2))
    yield factor_case("twenty", gram_of(drawn(60, 20, 19)))
    yield factor_case("hilbert", hilbert(7))
    yield factor_case(
        "unlike-units", from_rows([4e-40, 1e-20, 1], [1e-20, 3, 1e20], [1, 1e20, 5e40])
    )
    yield factor_case("no-rows", empty(0, 0))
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


def matrix_product(a: Table, b: Table) -> Output:
    return product(columns_of(a), columns_of(b), a.height, (a.width + 1) * U)


def solution(a: Table, b: Table) -> Output:
    inverted = inverse(a.exact)
    share = 4 * a.height * U * row_norm(a.exact) * row_norm(inverted)
    values = [times(inverted, xs) for xs in b.exact]
    within = [[share * max(sizes(xs), default=ZERO)] * a.height for xs in values]
    return numbers(values, within, a.height)


def matmul_case(name: str, a: Table, b: Table, layouts: Sequence[str] = USUAL) -> Case:
    return case("matmul", name, {"a": a, "b": b}, {"result": matrix_product(a, b)}, layouts)


def solve_case(name: str, a: Table, b: Table, layouts: Sequence[str] = USUAL) -> Case:
    return case("solve", name, {"a": a, "b": b}, {"result": solution(a, b)}, layouts)


class Root(NamedTuple):
    """W with Wᵀ G W = I. Entry (i, j) is within 4 n u · condition · peaks[j] / units[i]."""

    columns: Columns
    units: Vector
    peaks: Vector
    condition: Decimal


def inverse_root(gram: Table) -> Root:
    size, units = gram.height, [xs[j].sqrt() for j, xs in enumerate(gram.exact)]
    scaled = [[x / (a * b) for x, a in zip(xs, units)] for xs, b in zip(gram.exact, units)]
    # Gram-Schmidt on the identity's columns, with the inner product that the matrix defines.
    columns: Columns = []
    for j, products in enumerate(scaled):
        shares = [dot(xs, products) for xs in columns]
        rest = [-x for x in times(columns, shares)][:j] + [ONE] + [ZERO] * (size - j - 1)
        norm = (products[j] - dot(shares, shares)).sqrt()
        columns.append([x / norm for x in rest])
    return Root(
        [list(map(truediv, xs, units)) for xs in columns],
        units,
        [max(sizes(xs)) for xs in columns],
        row_norm(scaled) * row_norm(inverse(scaled)),
    )


def factor_case(name: str, gram: Table, layouts: Sequence[str] = USUAL) -> Case:
    root = inverse_root(gram)
    share = 4 * gram.height * U * root.condition
    within = [
        [share * peak / unit if i <= j else ZERO for i, unit in enumerate(root.units)]
        for j, peak in enumerate(root.peaks)
    ]
    result = numbers(root.columns, within, gram.height)
    return case("factor", name, {"gram": gram}, {"result": result}, layouts)
