"""Cases past the usual sizes of tiles, for products, linear systems and descent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from operator import mul, truediv

from .arithmetic import ZERO, Columns, U, Vector, inverse, row_norm, sizes, times, total
from .cases import EVERY, LARGE, OWN, Case, case
from .descent import Problem, descend_case, sweep_case
from .outputs import Entry, Projection, equals, numbers, sampled
from .systems import factor_case, inverse_root, matmul_case, solve_case
from .tables import (
    NAN,
    Table,
    column,
    drawn,
    from_rows,
    integers,
    kronecker,
    patched,
    symmetric,
    whole,
)

# Two such numbers multiply exactly in float64, and not in float32.
_BITS = 2.0**18


def cases() -> Iterator[Case]:
    yield from _products()
    yield from _systems()
    yield from _descent()


def _products() -> Iterator[Case]:
    for height, inner, width, layouts in (
        (131, 139, 149, LARGE), (128, 256, 64, OWN), (263, 271, 277, OWN), (523, 37, 541, OWN),
        (37, 1031, 19, LARGE), (1, 140_009, 2, OWN), (3, 70_001, 3, LARGE), (1, 523, 523, OWN),
        (140_009, 2, 2, OWN), (2, 2, 70_001, OWN), (523, 523, 1, LARGE),
    ):  # fmt: skip
        a, b = drawn(height, inner, 40), drawn(inner, width, 70)
        yield matmul_case(f"{height}-by-{inner}-by-{width}", a, b, layouts)
    yield matmul_case("whole-tiles", integers(67, 131, 71), integers(131, 71, 72), EVERY)
    holes = drawn(67, 131, 40, patches=[(66, 130, NAN)])
    yield matmul_case("wide-nan-times-zero", holes, whole(131, 37, 73, 0, 1.1), LARGE)


def _systems() -> Iterator[Case]:
    yield solve_case("whole-67", integers(67, 67, 74), integers(67, 3, 75), EVERY)
    yield solve_case("1031-right-sides", drawn(5, 5, 76), drawn(5, 1031, 77), LARGE)
    yield factor_case("whole-67", positive_definite(67), EVERY)
    yield factor_case("nearly-singular-131", symmetric(drawn(131, 131, 78, 1, 1e-12), 2e-11), LARGE)
    for outer, inner, width in ((5, 7, 37), (8, 16, 1), (11, 13, 149), (17, 17, 3), (23, 23, 2)):
        layouts = LARGE if outer * inner < 200 else OWN
        name, q = f"{outer * inner}-rows", positive_definite(inner)
        yield kronecker_solve_case(name, pivoted(outer), q, width, layouts)
        yield kronecker_factor_case(name, positive_definite(outer), q, layouts)
    nearly_singular, q = symmetric(whole(17, 17, 78, 2.0**25, 20), 90), positive_definite(16)
    yield kronecker_solve_case("nearly-singular-272", nearly_singular, q, 1, OWN)
    yield kronecker_factor_case("nearly-singular-272", nearly_singular, q, OWN)
    for size in (67, 263):
        gram, last = positive_definite(size), size - 1
        for name, pivot in (("negative", -1.0), ("nan", NAN)):
            arguments = {"gram": patched(gram, [(last, last, pivot)])}
            yield case("factor", f"{name}-pivot-{size}", arguments, {"result": equals(None)}, LARGE)
    hollow = patched(pivoted(13), [(i, 12, 0) for i in range(13)])
    arguments = {"a": kronecker(hollow, pivoted(11)), "b": drawn(143, 1, 79)}
    yield case("solve", "singular-143", arguments, {"result": equals(None)}, LARGE)


def _descent() -> Iterator[Case]:
    for size in (37, 128, 263, 523):
        yield from descent_cases(size, LARGE if size < 200 else OWN)
    gram = symmetric(whole(67, 67, 87, -_BITS, 2 * _BITS), 50 * _BITS)
    wide = Problem(gram, integers(67, 1, 80), whole(67, 1, 81, 0, 2.0**23))
    yield descend_case("whole-67", wide, 5e-8, 3, anchor=whole(67, 1, 82, -1, 3), layouts=EVERY)
    yield sweep_case("whole-67", wide, 2, 0.0, whole(67, 1, 82, -1, 3), EVERY)
    yield descend_case("tolerance-131", dominant(131), 0.002, 100, 0.5, layouts=LARGE)
    yield sweep_case("settles-131", dominant(131), 100, 1e-12, None, LARGE)

    yield from _hard_descent(dominant(131))

    # So nearly singular that every step, up to the last, moves β by far more than its error.
    slow = Problem(from_rows([1, 0.999], [0.999, 1]), column(0.3, -0.7), column(0, 0))
    lasso = replace(slow, l1=column(0.01, 0.1))
    yield descend_case("70001-steps", slow, 0.02, 70_001, anchor=column(1, -2), layouts=OWN)
    yield descend_case("lasso-5003-steps", lasso, 0.3, 5003, layouts=OWN)
    yield descend_case("tolerance-after-4096-steps", slow, 0.9, 10**7, 0.01, layouts=OWN)
    yield sweep_case("1031-sweeps", lasso, 1031, 0.0, None, OWN)
    yield sweep_case("settles-after-4096-sweeps", lasso, 10**6, 1e-9, None, OWN)


def _hard_descent(problem: Problem) -> Iterator[Case]:
    size = problem.gram.height
    plain = replace(problem, l1=drawn(size, 1, 0, 0, 0))
    optimum = column(*map(float, times(inverse(plain.gram.exact), plain.target.vector)))
    yield descend_case(f"anchored-{size}", plain, 0.01, 15, anchor=optimum, layouts=OWN)
    yield descend_case(f"overflow-{size}", plain, 1e45, 600, layouts=OWN)
    yield sweep_case(f"no-penalty-{size}", plain, 3, 0.0, None, OWN)
    mostly_zero = drawn(size, 1, 86, 0, 0.013, step=0.01)
    yield sweep_case(f"sparse-start-{size}", problem, 2, 0.0, mostly_zero, OWN)
    hollow = replace(problem, gram=patched(problem.gram, [(size - 2, size - 2, 0)]))
    yield sweep_case(f"zero-diagonal-{size}", hollow, 2, 0.0, mostly_zero, OWN)


def dominant(size: int) -> Problem:
    """A problem whose penalty removes about a third of the coefficients."""
    gram = symmetric(drawn(size, size, 83), 0.7 * size + 2)
    l1 = drawn(size, 1, 85, 0, 0.7, patches=[(size - 1, 0, 0.01)])
    return Problem(gram, drawn(size, 1, 84, patches=[(size - 1, 0, 0.9)]), l1)


def descent_cases(size: int, layouts: Sequence[str]) -> Iterator[Case]:
    lasso, name, start = dominant(size), f"{size}-coefficients", drawn(size, 1, 86, -0.01, 0.02)
    plain = replace(lasso, l1=drawn(size, 1, 0, 0, 0))
    yield descend_case(name, plain, 0.5 / size, 3, anchor=start, layouts=layouts)
    yield descend_case(f"lasso-{name}", lasso, 0.5 / size, 3, anchor=start, layouts=layouts)
    yield sweep_case(name, lasso, 2, 0.0, start, layouts)


def positive_definite(size: int) -> Table:
    """Well conditioned, for a tight tolerance: the draws' own eigenvalues end near ±1.2 √size."""
    return symmetric(whole(size, size, 87, -_BITS, 2 * _BITS), _BITS * int(3 * size**0.5))


def pivoted(size: int) -> Table:
    """Well conditioned too, but with its large entries off the diagonal: it needs pivots."""
    peaks = [((j + size // 2) % size, j, _BITS * int(3 * size**0.5)) for j in range(size)]
    return drawn(size, size, 88, -_BITS, 2 * _BITS, step=1, patches=[(0, 0, 0), *peaks])


def kronecker_solve_case(name: str, p: Table, q: Table, width: int, layouts: Sequence[str]) -> Case:
    """(P ⊗ Q)⁻¹ = P⁻¹ ⊗ Q⁻¹, and the norms multiply."""
    size = p.height * q.height
    inverses, b = (inverse(p.exact), inverse(q.exact)), drawn(size, width, 89)
    share = 4 * size * U * row_norm(p.exact) * row_norm(q.exact)
    share *= row_norm(inverses[0]) * row_norm(inverses[1])
    values = [_kronecker_times(*inverses, xs) for xs in b.exact]
    result = numbers(values, [[share * max(sizes(xs))] * size for xs in values], size)
    return case("solve", name, {"a": kronecker(p, q), "b": b}, {"result": result}, layouts)


def kronecker_factor_case(name: str, p: Table, q: Table, layouts: Sequence[str]) -> Case:
    """The factor of P ⊗ Q is the Kronecker product of their factors."""
    inner, size = q.height, p.height * q.height
    left, right = inverse_root(p), inverse_root(q)
    share = 4 * size * U * left.condition * right.condition
    units = [a * b for a in left.units for b in right.units]
    peaks = [a * b for a in left.peaks for b in right.peaks]

    def entry(i: int, j: int) -> Entry:
        value = left.columns[j // inner][i // inner] * right.columns[j % inner][i % inner]
        return value, share * peaks[j] / units[i] if i <= j else ZERO

    def project(r: list[int], c: list[int]) -> Projection:
        value = total(
            map(mul, _kronecker_times(left.columns, right.columns, [*map(Decimal, c)]), r)
        )
        size = total(map(truediv, r, units)) * total(map(mul, c, peaks))
        # The entries cannot all have the worst error, whose factor n would hide a wrong tile.
        return Projection(value, share / len(r) * size, size)

    result = sampled(size, size, entry, project)
    return case("factor", name, {"gram": kronecker(p, q)}, {"result": result}, layouts)


def _kronecker_times(outer: Columns, inner: Columns, vector: Vector) -> Vector:
    size = len(inner)
    blocks = [times(inner, vector[start : start + size]) for start in range(0, len(vector), size)]
    return [x for row in zip(*outer) for x in times(blocks, list(row))]
