"""Expected matrix products. By rᵀ(A B)c = (rᵀA)(B c), a checksum needs no more than the inputs."""

from decimal import Decimal
from functools import cache
from operator import mul

from .arithmetic import total
from .fixed import Counts, dot, number, sizes, times
from .outputs import Entry, Output, Projection, sampled

_OVERFLOWING_LENGTH = Decimal("1e155")


def product(
    a: list[Counts], b: list[Counts], height: int, share: Decimal, any_nonfinite: bool = False
) -> Output:
    """A B, each entry within a share of Σ |a b|."""

    def entry(i: int, j: int) -> Entry:
        terms = [xs[i] * factor for xs, factor in zip(a, b[j])]
        return number(sum(terms), 2), share * number(sum(sizes(terms)), 2)

    def project(r: list[int], c: list[int]) -> Projection:
        value = dot([dot(xs, r) for xs in a], times(b, c))
        size = number(dot([dot(sizes(xs), r) for xs in a], times(list(map(sizes, b)), c)), 2)
        return Projection(number(value, 2), share * size, size)

    return sampled(height, len(b), entry, project, any_nonfinite=any_nonfinite)


def gram(
    z: list[Counts], weights: list[Counts], degree: int, share: Decimal, precise: bool
) -> Output:
    """Zᵀ diag(w) Z for each of the weights, side by side. A term has `degree` counts.

    Each entry is within a share of ‖zᵢ‖ ‖zⱼ‖, under its own weights.
    """
    size = len(z)
    weighted = [[list(map(mul, xs, w)) for xs in z] for w in weights]

    @cache
    def cross_product(block: int, i: int, j: int) -> Decimal:
        return number(dot(weighted[block][i], z[j]), degree)

    lengths = [[cross_product(b, j, j).sqrt() for j in range(size)] for b in range(len(weights))]
    overflowing = [{j for j in range(size) if not own[j] < _OVERFLOWING_LENGTH} for own in lengths]

    def entry(i: int, column: int) -> Entry:
        block, j = divmod(column, size)
        bad = overflowing[block]
        specified = (i == j and i in bad) or not (bad if precise else bad & {i, j})
        value = cross_product(block, min(i, j), max(i, j)) if specified else None
        return value, share * lengths[block][i] * lengths[block][j]

    def project(r: list[int], c: list[int]) -> Projection:
        parts = [c[start : start + size] for start in range(0, len(c), size)]
        gross = total(
            total(map(mul, own, r)) * total(map(mul, own, part))
            for own, part in zip(lengths, parts)
        )
        value = sum(dot(times(wz, r), times(z, part)) for wz, part in zip(weighted, parts))
        return Projection(number(value, degree), share * gross, gross)

    return sampled(size, size * len(weights), entry, project, long=precise, any_nonfinite=True)
