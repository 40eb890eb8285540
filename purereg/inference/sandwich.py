"""Robust covariances B (Σ u uᵀ) B, where B = (ZᵀWZ)⁻¹ and u is a row's or a cluster's score.

Where groups of rows differ in scale, a small group's variance is a difference of large terms. So
the error is estimated, and a sandwich in floats is kept only if it has its 10 digits.
"""

from __future__ import annotations

import math
from decimal import Decimal
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra import precision as tiers
from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.algebra.pure.systems import dot
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.errors import PureregError, listed, option, quoted
from purereg.inference.covariance import Covariance
from purereg.inference.score_sums import Scores, summed_by_cluster, summed_squares
from purereg.solvers.estimate import Estimate
from purereg.solvers.inverse import Inverse, row_squares

# The power of 1 − leverage that each kind of error divides a score by.
_LEVERAGE_POWERS = {"hc1": 0.0, "hc2": 0.5, "hc3": 1.0}
_CLUSTERS_AT_ONCE = 4096


class Sandwich(NamedTuple):
    covariance: Covariance
    clusters: int | None
    is_accurate: bool
    notes: list[str]


class _Meat(NamedTuple):
    """Σ u uᵀ, or if there are few u, those as columns."""

    matrix: AnyMatrix
    backend: Backend
    is_factor: bool
    correction: float  # for a small sample
    error: float  # relative, of its entries
    clusters: int | None = None
    notes: tuple[str, ...] = ()


def sandwich(stream: Stream, estimate: Estimate, errors: str, precision: Precision) -> Sandwich:
    """`errors` is hc1, hc3 or cluster. An extended precision needs an estimate that has it too."""
    assert estimate.inverse is not None
    scores = Scores.of(estimate, precision)
    bread = estimate.inverse if precision.extended else _in_floats(estimate.inverse, stream.backend)
    with many_digits():
        if errors == "cluster":
            meat = _cluster_meat(stream, estimate, scores)
        else:
            meat = _row_meat(stream, estimate, scores, errors)
        covariance = _assembled(bread, meat, meat.correction * scores.unit**2)
    if precision.extended:
        lost = _lost_in_rounding(estimate, bread, meat, covariance)
        notes = [*meat.notes, *_notes_on_rounding(estimate, lost)]
        return Sandwich(covariance, meat.clusters, not lost or errors == "cluster", notes)
    is_accurate = _has_its_digits(estimate, bread, meat, covariance)
    return Sandwich(covariance, meat.clusters, is_accurate, list(meat.notes))


def _row_meat(stream: Stream, estimate: Estimate, scores: Scores, errors: str) -> _Meat:
    assert estimate.inverse is not None
    power, leverage, precise = _LEVERAGE_POWERS[errors], None, scores.precision.extended
    if power:
        leverage = Covariance.of_inverse(estimate.inverse, precise or estimate.cancels)
        leverage = leverage.on(stream.backend)
    matrix, cancellation = summed_squares(stream, scores, leverage, power)
    correction = 1.0 if power else estimate.rows / (estimate.rows - estimate.rank)
    return _Meat(matrix, stream.backend, False, correction, scores.precision.error * cancellation)


def _cluster_meat(stream: Stream, estimate: Estimate, scores: Scores) -> _Meat:
    sums, levels = summed_by_cluster(stream, scores)
    name, count = stream.design.sides[Side.CLUSTER], len(sums)
    if count < 2:
        raise PureregError(f"{option('cluster')} needs two clusters or more in {quoted(name)}.")
    precision, size = scores.precision, estimate.matrix.size
    zero = precision.number(0)

    def as_columns(clusters: list[dict[int, Number]]) -> AnyMatrix:
        columns = [
            [entries.get(position, zero) for position in range(size)] for entries in clusters
        ]
        return precision.matrix(columns, stream.backend)

    is_factor = count <= size
    if is_factor:
        matrix = as_columns(sums)
    else:
        starts = range(0, count, _CLUSTERS_AT_ONCE)
        products = [u @ u.T for u in (as_columns(sums[i : i + _CLUSTERS_AT_ONCE]) for i in starts)]
        matrix = sum(products[1:], products[0])
    correction = count / (count - 1) * (estimate.rows - 1) / (estimate.rows - estimate.rank)
    # Products of decimals add no error, so what is left is that of the sums, squared.
    error = (
        precision.error**2 / tiers.TOLERANCE if is_factor or precision.extended else precision.error
    )
    return _Meat(
        matrix, stream.backend, is_factor, correction, error, count, tuple(levels.notes(name))
    )


def _assembled(bread: Inverse, meat: _Meat, scale: float) -> Covariance:
    half = bread.times(meat.matrix)
    if meat.is_factor:
        return Covariance(scale, bread.precision.double(half))
    whole = bread.times(half.T)
    if not bread.precision.extended:
        return Covariance(scale, None, whole)
    return Covariance(scale, bread.precision.double(_root_of(whole, bread.variances, meat.error)))


def _root_of(square: DecimalMatrix, sizes: list[Decimal], error: float) -> DecimalMatrix:
    """F with F Fᵀ = square, which may be singular: Cholesky's method, with pivoting."""
    rows: list[list[Decimal]] = [[] for _ in sizes]
    left = {j: variance for j, variance in enumerate(square.diagonal()) if sizes[j]}
    floor = Decimal(error) * max(left[j] / sizes[j] for j in left)
    while left:
        pivot = max(left, key=lambda j: left[j] / sizes[j])
        if left[pivot] <= floor * sizes[pivot]:
            break
        length, known = left[pivot].sqrt(), list(rows[pivot])
        for j, (row, product) in enumerate(zip(rows, square.column(pivot))):
            row.append((product - dot(row, known)) / length if j in left else Decimal(0))
            if j in left:
                left[j] -= row[-1] * row[-1]
        del left[pivot]
    return DecimalMatrix([row or [Decimal(0)] for row in rows]).T


def _has_its_digits(
    estimate: Estimate, bread: Inverse, meat: _Meat, covariance: Covariance
) -> bool:
    """For a sandwich in floats. If a precise one is cheap, every combination must have them."""
    if estimate.matrix.size <= tiers.NARROW:
        return (
            not meat.is_factor
            and meat.error * bread.inflation * _spread(bread, meat) <= tiers.TOLERANCE
        )
    if not Precision.FAST.withstands(bread.inflation):
        return False
    return not _lost_in_rounding(estimate, bread, meat, covariance)


def _spread(bread: Inverse, meat: _Meat) -> float:
    """About the most that combinations differ in their ratio of robust to classical variance."""
    whitened: Matrix = bread.root.T @ (meat.matrix @ bread.root)
    root = whitened.backend.factor(whitened)
    if root is None:
        return math.inf
    return float(max(1.0, *whitened.diagonal()) * max(row_squares(root)))


def _lost_in_rounding(
    estimate: Estimate, bread: Inverse, meat: _Meat, covariance: Covariance
) -> list[int]:
    """The positions whose variance is too small beside the terms that it is the sum of."""
    gross = list(map(float, bread.variances))  # the classical ones, in the scores' unit
    if not meat.is_factor:
        floats = _in_floats(bread, meat.backend)
        whole = floats.times(Matrix.identity(len(gross)))
        terms = (whole * whole) @ Matrix(meat.matrix.diagonal())
        gross = list(map(max, gross, terms.column()))
    for position, mixture in estimate.matrix.mixtures(Precision.FAST).items():
        gross[position] = sum(multiple * multiple * gross[p] for p, multiple in mixture.items())
    variances = covariance.formula_variances(estimate.matrix)
    return [p for p in estimate.positions if meat.error * gross[p] > tiers.TOLERANCE * variances[p]]


def _notes_on_rounding(estimate: Estimate, lost: list[int]) -> list[str]:
    if not lost or not estimate.deviance:
        return []
    columns = estimate.matrix.columns
    names = listed(list(dict.fromkeys(columns.names[position % columns.size] for position in lost)))
    return [
        f"The robust errors of {names} are zero but for rounding, as when the terms fit every "
        "cluster's mean exactly. Their tests mean nothing."
    ]


def _in_floats(inverse: Inverse, backend: Backend) -> Inverse:
    if not inverse.precision.extended:
        return inverse
    root = inverse.precision.rounded(inverse.root).on(backend)
    diagonal = inverse.diagonal and list(map(float, inverse.diagonal))
    return Inverse(
        root, diagonal, Precision.FAST, list(map(float, inverse.variances)), inverse.inflation
    )
