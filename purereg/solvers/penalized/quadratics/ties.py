"""Choosing among the equally good solutions that the lasso has for dependent columns.

Left to rounding, the choice would differ by backend. Earlier columns take all that they can, as in
a fit without a penalty, where the later ones are dropped.
"""

from purereg.algebra.costs import Cost, Sparse
from purereg.algebra.precision import Number, Precision
from purereg.algebra.pure.systems import Factorization

# What rounding leaves of a dependent column's square, in units of a sum's own error.
_ROUNDING = 5e3
# A multiple this small, of columns of like length, is not part of a dependency.
_NEGLIGIBLE = 1e-7


def prefer_earlier(cost: Cost, signs: dict[int, int], beta: Sparse) -> dict[int, Number]:
    """The optimum that has the same fit as β, and as much as it can on earlier columns.

    `signs` has the columns that may have a coefficient, with the sign that it must have, or 0.
    """
    tied = sorted(signs, key=lambda j: (signs[j] != 0, j))
    gram = {j: dict(zip(tied, c)) for j, c in zip(tied, cost.products(tied, tied).columns())}
    values = {j: beta.get(j, cost.precision.number(0)) for j in tied}
    # No precision tells a copy from a multiple that was rounded to floats.
    rounding = cost.precision.number(_ROUNDING * max(cost.precision.error, Precision.PRECISE.error))
    while (spent := _hand_over(gram, signs, values, rounding)) is not None:
        del values[spent]
    return {j: value for j, value in values.items() if value}


def _hand_over(
    gram: dict[int, dict[int, Number]],
    signs: dict[int, int],
    values: dict[int, Number],
    rounding: Number,
) -> int | None:
    """Move each dependent column's coefficient to those that it depends on.

    If one of those would have to change its sign, stop with it at zero, and give its position.
    """
    factorization, kept = Factorization(), list[int]()
    for j in values:
        candidate = factorization.project([gram[j][i] for i in (*kept, j)])
        if candidate.pivot > rounding * gram[j][j]:
            factorization.accept(candidate)
            kept.append(j)
            continue
        moves = {
            i: multiple * values[j]
            for i, multiple in zip(kept, candidate.coefficients)
            if values[j] and multiple * multiple * gram[i][i] / gram[j][j] > _NEGLIGIBLE**2
        }
        limits = [(-values[i] / move, i) for i, move in moves.items() if move * signs[i] < 0]
        share, spent = min((limit for limit in limits if limit[0] < 1), default=(1, None))
        for i, move in moves.items():
            values[i] += share * move
        values[j] *= 1 - share
        if spent is not None:
            return spent
    return None
