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


def gram(z: list[Counts], weights: Counts, degree: int, share: Decimal, precise: bool) -> Output:
    """Zᵀ diag(weights) Z, each entry within a share of ‖zᵢ‖ ‖zⱼ‖. A term has `degree` counts."""
    weighted = [list(map(mul, xs, weights)) for xs in z]

    @cache
    def cross_product(i: int, j: int) -> Decimal:
        return number(dot(weighted[i], z[j]), degree)

    lengths = [cross_product(j, j).sqrt() for j in range(len(z))]
    bad = {j for j, length in enumerate(lengths) if not length < _OVERFLOWING_LENGTH}

    def entry(i: int, j: int) -> Entry:
        specified = (i == j and i in bad) or not (bad if precise else bad & {i, j})
        value = cross_product(min(i, j), max(i, j)) if specified else None
        return value, share * lengths[i] * lengths[j]

    def project(r: list[int], c: list[int]) -> Projection:
        size = total(map(mul, lengths, r)) * total(map(mul, lengths, c))
        return Projection(number(dot(times(weighted, r), times(z, c)), degree), share * size, size)

    return sampled(len(z), len(z), entry, project, long=precise, any_nonfinite=True)
