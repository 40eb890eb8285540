"""A penalized solve in decimals, for columns so nearly dependent that floats lose its digits."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from purereg.algebra import Backend
from purereg.algebra.costs import GramCost, filled, not_zero
from purereg.algebra.decimals import DecimalMatrix
from purereg.algebra.precision import FEW_PRODUCTS, Number, Precision
from purereg.design.gram import Gram
from purereg.solvers.normalization import Normalization
from purereg.solvers.optimum import Lasso
from purereg.solvers.penalty import Penalty


class PreciseSolution(NamedTuple):
    coefficients: list[Decimal]  # in the basis
    inflation: float  # infinite if the precision was not enough


class PreciseScales(NamedTuple):
    """What leads from a penalty on the normalized columns to one on the basis's own."""

    weight: Decimal
    spreads: dict[int, Decimal]  # by position, of the columns that are used
    response_unit: Decimal

    @classmethod
    def of(cls, gram: Gram, normalization: Normalization, standardized: bool) -> PreciseScales:
        """Near dependence magnifies the rounding of a standard deviation too."""
        sums, squares = gram.products_with(0), gram.squares()
        weight, spreads = sums[0], list(map(Decimal, normalization.scaling.spreads))
        for slot in range(1, len(spreads)) if standardized else ():
            variance = squares[slot] / weight - (sums[slot] / weight) ** 2
            if variance > spreads[slot] ** 2 / 2:  # which that of a constant is not
                spreads[slot] = variance.sqrt()
        scales = enumerate(normalization.scales)
        used = {position: spreads[position % len(spreads)] for position, scale in scales if scale}
        return cls(weight, used, Decimal(normalization.response_unit))


def minimize_precisely(
    gram: Gram,
    gradient: Sequence[Number],
    origin: Sequence[Number],
    penalty: Penalty,
    scales: PreciseScales,
    helper: Backend,
) -> PreciseSolution:
    """The β with the least (½ ΔᵀG Δ − gᵀΔ) / weight + penalty, where Δ = β − origin.

    The origin's zeros and signs are the first guess at those of β.
    """
    weight, spreads, unit = scales
    used, start = list(spreads), [Decimal(origin[position]) for position in spreads]
    l1 = [Decimal(penalty.l1[position]) * weight * s / unit for position, s in spreads.items()]
    l2 = [Decimal(penalty.l2[position]) * weight * s * s for position, s in spreads.items()]
    products = gram.matrix[used, used].columns()
    for i, amount in enumerate(l2):
        products[i][i] += amount
    pulls = [Decimal(gradient[p]) - amount * b for p, amount, b in zip(used, l2, start)]
    cost = GramCost(DecimalMatrix(products), DecimalMatrix([pulls]), gram.precision)
    beta, inflation = Lasso(cost, l1, not_zero(start), any(l2), helper).optimum(not_zero(start))
    by_position = {used[i]: value for i, value in beta.items()}
    return PreciseSolution(filled(by_position, len(origin), Decimal(0)), inflation)


def finer_precision(precision: Precision, products: int) -> Precision | None:
    """Exact sums are taken of only so many products."""
    finer = precision.finer
    return None if finer is Precision.EXACT and products >= FEW_PRODUCTS else finer
