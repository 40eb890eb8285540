"""Textbook regressions in decimals. A design with an intercept has it as its first column."""

from decimal import Decimal
from operator import mul, sub
from typing import NamedTuple

from .arithmetic import (
    ONE,
    ZERO,
    Columns,
    Vector,
    cross_products,
    dot,
    inverse,
    shrunk,
    times,
    total,
)

_SETTLED = Decimal("1e-40")


class Estimate(NamedTuple):
    coefficients: Vector
    errors: Vector
    residual_sd: Decimal = ZERO


def least_squares(x: Columns, y: Vector, weights: Vector, rows: int, hc1: bool = False) -> Estimate:
    unscaled = inverse(cross_products(x, weights))
    beta = times(unscaled, _products(x, y, weights))
    residuals, freedom = list(map(sub, y, times(x, beta))), rows - len(x)
    variance = dot(weights, [e * e for e in residuals]) / freedom
    variances = [variance * column[j] for j, column in enumerate(unscaled)]
    if hc1:
        middle = cross_products(x, [(w * e) ** 2 for w, e in zip(weights, residuals)])
        variances = [dot(column, times(middle, column)) * rows / freedom for column in unscaled]
    return Estimate(beta, [v.sqrt() for v in variances], variance.sqrt())


def logistic(x: Columns, y: Vector, weights: Vector, alpha: Decimal = ZERO) -> Estimate:
    """Newton's method. `alpha` is a ridge penalty on standardized columns."""
    ridge = [alpha * total(weights) * s * s for s in deviations(x, weights)]
    beta, step = [ZERO] * len(x), [ONE]
    while max(map(abs, step)) > _SETTLED:
        p = probabilities(x, beta)
        hessian = cross_products(x, [w * q * (1 - q) for w, q in zip(weights, p)])
        for j, amount in enumerate(ridge):
            hessian[j][j] += amount
        pull = map(sub, _products(x, list(map(sub, y, p)), weights), map(mul, ridge, beta))
        covariance = inverse(hessian)
        step = times(covariance, list(pull))
        beta = [b + s for b, s in zip(beta, step)]
    return Estimate(beta, [column[j].sqrt() for j, column in enumerate(covariance)])


def probabilities(x: Columns, beta: Vector) -> Vector:
    return [1 / (1 + (-logit).exp()) for logit in times(x, beta)]


def elastic_net(x: Columns, y: Vector, l1: Decimal, l2: Decimal, standardize: bool) -> Vector:
    """Coordinate descent, until nothing moves."""
    weights = [ONE / len(y)] * len(y)
    scales = deviations(x, weights)[1:] if standardize else [ONE] * (len(x) - 1)
    z, means = _normalized(x, scales)
    gram, target = cross_products(z, weights), _products(z, y, weights)
    beta, before = [target[0]] + [ZERO] * len(scales), [ONE] * len(z)
    while max(map(abs, map(sub, beta, before))) > _SETTLED:
        before = list(beta)
        for j in range(1, len(z)):
            pull = target[j] - dot(gram[j], beta) + gram[j][j] * beta[j]
            beta[j] = shrunk(pull, l1) / (gram[j][j] + l2)
    return _in_own_units(beta, means, scales)


def descent(x: Columns, y: Vector, rate: Decimal, steps: int, binary: bool) -> list[Vector]:
    """The coefficients, and the cost after each step, on mean-normalized columns."""
    ranges = [max(column) - min(column) for column in x[1:]]
    z, means = _normalized(x, ranges)
    predict, beta, costs = probabilities if binary else times, [ZERO] * len(z), []
    for _ in range(steps):
        errors = list(map(sub, predict(z, beta), y))
        beta = [b - rate * dot(column, errors) / len(y) for b, column in zip(beta, z)]
        errors = list(map(sub, predict(z, beta), y))
        losses = (-(1 - abs(e)).ln() if binary else e * e / 2 for e in errors)
        costs.append(total(losses) / len(y))
    return [_in_own_units(beta, means, ranges), costs]


def deviations(x: Columns, weights: Vector) -> Vector:
    weight = total(weights)
    means = [dot(column, weights) / weight for column in x]
    squares = [dot(weights, [(v - m) ** 2 for v in column]) for column, m in zip(x, means)]
    return [(square / weight).sqrt() for square in squares]


def _products(x: Columns, y: Vector, weights: Vector) -> Vector:
    weighted = list(map(mul, y, weights))
    return [dot(column, weighted) for column in x]


def _normalized(x: Columns, scales: Vector) -> tuple[Columns, Vector]:
    means = [total(column) / len(column) for column in x[1:]]
    return [x[0], *([(v - m) / s for v in c] for c, m, s in zip(x[1:], means, scales))], means


def _in_own_units(beta: Vector, means: Vector, scales: Vector) -> Vector:
    slopes = [b / scale for b, scale in zip(beta[1:], scales)]
    return [beta[0] - dot(slopes, means), *slopes]
