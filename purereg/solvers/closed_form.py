"""The closed form of least squares, β = (XᵀX)⁻¹ Xᵀy, on floats or on decimals."""

from typing import NamedTuple

from purereg.algebra.precision import Number
from purereg.solvers.inverse import refined
from purereg.solvers.settle import Settled


class Solution(NamedTuple):
    coefficients: list[Number]
    explained: list[Number]  # the sum of squares that each column adds to those before it
    rss: Number
    magnitude: float  # Σ |βⱼ xⱼ|² + |y|², which rounding errors in the sums are relative to


def closed_form(settled: Settled) -> Solution:
    gram, inverse = settled.gram, settled.inverse  # XᵀX beside y, and (XᵀX)⁻¹
    xty = gram.products_with(-1)
    yty = gram.matrix.diagonal()[-1]
    beta, explained = inverse.solve_with_squares(xty)
    if settled.rough:  # the inverse has fewer digits than the sums, so β is corrected against those
        beta = refined(gram.times, xty, inverse.solve)
        rss = yty - sum(b * product for b, product in zip(beta, xty))  # yᵀy − βᵀXᵀy
    else:
        rss = yty - sum(explained)  # the same, as a sum of positive parts
    magnitude = sum([b * b * xtx for b, xtx in zip(beta, gram.squares())], yty)
    return Solution(beta, explained, rss, float(magnitude))
