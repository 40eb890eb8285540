"""Choosing among the equally good solutions that the lasso has for dependent columns.

Left to rounding, the choice would differ by backend. Earlier columns take all that they can, as in
a fit without a penalty, where the later ones are dropped.
"""

import math

from purereg.algebra import Matrix
from purereg.algebra.pure.systems import Factorization

# A pull within this share of its penalty could as well have moved its coefficient off zero.
_TIED = 1e-9
# What rounding leaves of a dependent column's square, or adds to a pull, relative to the largest.
_ROUNDING = 1e-12
# A multiple this small, of columns of like length, is not part of a dependency.
_NEGLIGIBLE = 1e-7


def prefer_earlier(gram: Matrix, target: Matrix, l1: list[float], beta: Matrix) -> Matrix | None:
    """Another optimum of ½ βᵀG β − cᵀβ + Σ l1 |β|, or None if β is the only one."""
    values, pulls = list(beta.column()), (target - gram @ beta).column()
    noise = _ROUNDING * max(abs(c) for c, amount in zip(target.column(), l1) if amount)
    tied = [
        j for j, pull in enumerate(pulls) if values[j] or abs(pull) >= l1[j] * (1 - _TIED) - noise
    ]
    if not tied or _are_independent(gram[tied, tied]):
        return None
    signs = [math.copysign(bool(a), value or pull) for a, value, pull in zip(l1, values, pulls)]
    products = gram.columns()
    while (spent := _hand_over(products, tied, signs, values)) is not None:
        tied.remove(spent)
    return Matrix(values)


def _are_independent(gram: Matrix) -> bool:
    root = gram.backend.factor(gram)
    if root is None:
        return False
    return all(
        w * w * square * _ROUNDING < 1 for w, square in zip(root.diagonal(), gram.diagonal())
    )


def _hand_over(
    gram: list[list[float]], tied: list[int], signs: list[float], values: list[float]
) -> int | None:
    """Move each dependent column's coefficient to those that it depends on.

    If one of those would have to change its sign, stop with it at zero, and give its position.
    """
    factorization, kept = Factorization(), list[int]()
    for j in tied:
        candidate = factorization.project([gram[j][i] for i in (*kept, j)])
        if candidate.pivot > _ROUNDING * gram[j][j]:
            factorization.accept(candidate)
            kept.append(j)
            continue
        moves = {
            i: multiple * values[j]
            for i, multiple in zip(kept, candidate.coefficients)
            if abs(multiple) * math.sqrt(gram[i][i] / gram[j][j]) > _NEGLIGIBLE
        }
        limits = [(-values[i] / move, i) for i, move in moves.items() if move * signs[i] < 0]
        share, spent = min((limit for limit in limits if limit[0] < 1), default=(1.0, None))
        for i, move in moves.items():
            values[i] += share * move
        values[j] *= 1 - share
        if spent is not None:
            values[spent] = 0.0
            return spent
    return None
