"""R's cubic spline bases, as one polynomial for each column between each pair of knots."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from purereg.algebra import Matrix

if TYPE_CHECKING:
    from purereg.formula.learned import TrainingValues

_ORDER = 4  # the coefficients of a cubic
# R moves inner knots off an outer one by this share of the way to the next knot.
_SHOVE = 1 / 8

_Polynomial = list[Fraction]  # coefficients by rising power


class Piece(NamedTuple):
    """Polynomials in t = (x − origin) / width. `coefficients[p][j]` is that of tᵖ in column j."""

    origin: float
    width: float
    coefficients: list[list[float]]


class PiecewiseCubic(NamedTuple):
    """Each piece holds from its origin on, except the first, which holds below it."""

    pieces: list[Piece]

    def at(self, x: Matrix) -> Matrix:
        origins, widths, coefficients = zip(*self.pieces)
        above = [x.apply("less", origin) for origin in origins[1:]]
        own_piece = float(len(above)) - sum(above[1:], above[0])

        def by_row(table: Sequence[object]) -> Matrix:
            return x.backend.take(Matrix(list(table)), own_piece)

        t = (x - by_row(origins)) / by_row(widths)
        *lower, highest = zip(*coefficients)
        values = by_row(highest)
        for table in reversed(lower):  # Horner's rule
            values = values * t + by_row(table)
        return values

    def derivative(self) -> PiecewiseCubic:
        pieces = []
        for origin, width, coefficients in self.pieces:
            rows = [[power * c / width for c in row] for power, row in enumerate(coefficients)]
            pieces.append(Piece(origin, width, rows[1:]))
        return PiecewiseCubic(pieces)


def knots_at_quantiles(values: TrainingValues, intervals: int) -> list[float]:
    least, *inner, most = values.quantiles([Fraction(i, intervals) for i in range(intervals + 1)])
    for outer in (least, most):
        if others := [knot for knot in inner if knot != outer]:
            nearest = min(others) if outer == least else max(others)
            moved = outer + (nearest - outer) * _SHOVE
            inner = [moved if knot == outer else knot for knot in inner]
    return [least, *inner, most]


def check_knots(knots: list[float], intervals: int) -> None:
    """Three knots in one place make a corner, as in R. More would break the curve."""
    if len(knots) != intervals + 1 or knots != sorted(knots):
        raise ValueError("its knots are invalid")
    if not math.isfinite(knots[-1] - knots[0]):
        raise ValueError("the range of its values is too large for a float")
    for knot, count in Counter(knots).items():
        if count > (1 if knot in (knots[0], knots[-1]) else _ORDER - 1):
            raise ValueError(f"so many rows have the value {knot:g} that {count} knots fall on it")


def b_splines(knots: list[float]) -> PiecewiseCubic:
    """All but the first, which the intercept stands for. The outer cubics go on past the knots."""
    padded = list(map(Fraction, knots[:1] * (_ORDER - 1) + knots + knots[-1:] * (_ORDER - 1)))
    count = len(padded) - _ORDER
    pieces = []
    for origin in dict.fromkeys(knots):
        interval = min(bisect_right(padded, origin), count) - 1
        width = padded[interval + 1] - padded[interval]
        splines = _cox_de_boor(padded, interval, Fraction(origin), width)
        columns = [splines.get(j, [Fraction(0)] * _ORDER) for j in range(1, count)]
        pieces.append(Piece(origin, float(width), [list(map(float, r)) for r in zip(*columns)]))
    return PiecewiseCubic([pieces[0], *pieces])


def natural_splines(knots: list[float]) -> PiecewiseCubic:
    """R takes the B-splines' combinations without curvature at either end from a QR factorization.

    The same Householder reflections give the same basis, and so the same coefficients.
    """
    pieces = b_splines(knots).pieces
    left, right = pieces[0].coefficients[2], pieces[-1].coefficients[2]
    first = _householder(left)
    second = _householder(_reflected(first, right)[1:])

    def combined(row: list[float]) -> list[float]:
        return _reflected(second, _reflected(first, row)[1:])[1:]

    pieces = [p._replace(coefficients=list(map(combined, p.coefficients))) for p in pieces]
    for outer in (0, -1):
        value, slope, *curved = pieces[outer].coefficients
        line = [value, slope, *([0.0] * len(row) for row in curved)]
        pieces[outer] = pieces[outer]._replace(coefficients=line)
    return PiecewiseCubic(pieces)


def _cox_de_boor(
    knots: list[Fraction], interval: int, origin: Fraction, width: Fraction
) -> dict[int, _Polynomial]:
    """The B-splines that are not zero in an interval, by their numbers, as polynomials in t."""
    splines = {interval: [Fraction(1)]}
    for degree in range(1, _ORDER):
        raised = {j: [Fraction(0)] * (degree + 1) for j in range(interval - degree, interval + 1)}
        for j, spline in splines.items():
            # It goes into spline j times w = (x − knot j) / span, and into j − 1 times 1 − w.
            span = knots[j + degree] - knots[j]
            start, rise = (origin - knots[j]) / span, width / span
            for power, coefficient in enumerate(spline):
                raised[j][power] += coefficient * start
                raised[j][power + 1] += coefficient * rise
                raised[j - 1][power] += coefficient * (1 - start)
                raised[j - 1][power + 1] -= coefficient * rise
        splines = raised
    return splines


def _householder(vector: list[float]) -> list[float]:
    """The normal of the mirror that takes a vector onto the first axis, scaled as in LINPACK."""
    length = math.hypot(*vector)
    first, *rest = (value / (-length if vector[0] < 0 else length) for value in vector)
    return [first + 1, *rest]


def _reflected(normal: list[float], vector: list[float]) -> list[float]:
    multiple = math.fsum(map(mul, normal, vector)) / normal[0]
    return [value - multiple * direction for value, direction in zip(vector, normal)]
