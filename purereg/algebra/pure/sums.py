"""Sums over the rows of lists: cross-products, fast or exact, and sums by group."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise, repeat
from operator import add, mul

Vector = list[float]

_SCALE_SAMPLE = 64
_MOST_BITS = 400  # below a column's largest entry
_EXACT_PARTS = 4


def total(values: Sequence[float]) -> float:
    try:
        return math.fsum(values)
    except (OverflowError, ValueError):  # fsum raises where IEEE gives an infinity or NaN
        return sum(values)


def mean(values: Vector) -> float:
    return total(values) / len(values)


def moments(
    columns: list[Vector], shift: Sequence[float], roots: Vector | None, height: int
) -> list[Vector]:
    """Cross-products from a·b = (|a|² + |b|² − |a − b|²) / 2.

    `math.dist` is the fastest loop over two columns that Python has, and its sum is compensated.
    The identity keeps that accuracy only for columns of like length, so each is scaled first.
    """
    scaled = [_near_unit(c, s, roots) for c, s in zip([[1.0] * height, *columns], [0.0, *shift])]
    gram = [[0.0] * len(scaled) for _ in scaled]
    for i, (a, a_square, a_unit) in enumerate(scaled):
        for j, (b, b_square, b_unit) in enumerate(scaled[:i]):
            if a_square and b_square:
                distance = math.dist(a, b)
                product = (a_square + b_square - distance * distance) / 2
                gram[i][j] = gram[j][i] = product * a_unit * b_unit
        gram[i][i] = a_square * a_unit * a_unit
    return gram


def _near_unit(
    column: Vector, centre: float, roots: Vector | None
) -> tuple[tuple[float, ...], float, float]:
    """The centred, weighted column with a length near 1, its squared length, and its unit."""

    def scaled(unit: float, step: int) -> tuple[float, ...]:
        scale = 1.0 / unit
        if roots is None:
            return tuple([(x - centre) * scale for x in column[::step]])
        return tuple([(x - centre) * scale * r for x, r in zip(column[::step], roots[::step])])

    step = len(column) // _SCALE_SAMPLE or 1
    unit = math.hypot(*scaled(1.0, step)) * math.sqrt(step)
    if not 1e-300 < unit < math.inf:
        unit = 1.0
    values = scaled(unit, 1)
    length = math.hypot(*values)
    if 1e-300 < length * unit < math.inf and not 0.7 < length < 1.4:
        unit *= length
        values = scaled(unit, 1)
        length = math.hypot(*values)
    return values, length * length, unit


def exact_moments(
    columns: list[Vector],
    shift: Sequence[float],
    roots: Vector | None,
    lows: list[Vector] | None,
    height: int,
) -> list[list[Vector]]:
    """Cross-products in integers, without any rounding but that of the parts."""
    size = len(columns) + 1
    parts = [[[0.0] * size for _ in range(size)] for _ in range(_EXACT_PARTS)]
    if not height:
        return parts
    try:
        weights = None if roots is None else _fixed_point(roots, 0.0, [])
        fixed = [weights or ([1] * height, 0)]
        for j, column in enumerate(columns):
            values, bits = _fixed_point(column, shift[j], lows[j] if lows else [])
            if weights:
                values, bits = list(map(mul, values, weights[0])), bits + weights[1]
            fixed.append((values, bits))
        for i, (a, a_bits) in enumerate(fixed):
            for j, (b, b_bits) in enumerate(fixed[: i + 1]):
                rest = sum(map(mul, a, b))
                for part in parts:
                    excess = max(rest.bit_length() - 53, 0)
                    head = rest >> excess
                    rest -= head << excess
                    part[i][j] = part[j][i] = math.ldexp(head, excess - a_bits - b_bits)
    except (OverflowError, ValueError):  # an infinity or NaN has no integer
        return [[[math.nan] * size for _ in range(size)] for _ in parts]
    return parts


def _fixed_point(column: Vector, centre: float, low: Vector) -> tuple[list[int], int]:
    """(column − centre + low) · 2^bits as integers, and bits: enough for the smallest entry."""
    sizes = list(filter(None, map(abs, [centre, *column, *low]))) or [1.0]
    bits = min(53 - math.frexp(min(sizes))[1], _MOST_BITS - math.frexp(max(sizes))[1])
    offset = int(math.ldexp(centre, bits))
    values = [int(x) - offset for x in map(math.ldexp, column, repeat(bits))]
    if low:
        values = list(map(add, values, map(int, map(math.ldexp, low, repeat(bits)))))
    return values, bits


def group_sums(
    columns: list[Vector], codes: Vector, count: int, precise: bool
) -> list[list[Vector]]:
    sizes = Counter(codes)
    counts = [sizes.get(code, 0) for code in range(count)]
    high, low = [list(map(float, counts))], [[0.0] * count]
    order = sorted(range(len(codes)), key=codes.__getitem__) if columns else []
    bounds = list(pairwise(accumulate(counts, initial=0))) if columns else []
    for column in columns:
        ordered = list(map(column.__getitem__, order))
        groups = [ordered[start:end] for start, end in bounds]
        high.append(list(map(total, groups)))
        if precise:
            low.append([total([*group, -rounded]) for group, rounded in zip(groups, high[-1])])
    return [high, low] if precise else [high]
