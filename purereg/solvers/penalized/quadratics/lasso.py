"""The least of cost(β − origin) + Σ l1 |β| to all its digits, in whichever precision the cost has.

Once it is known which coefficients are zero, and the others' signs, a linear solve gives the rest.
That solves for the way from the origin, so a short way is found to all its digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from operator import mul
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.active_set import ActiveSet, sign
from purereg.algebra.costs import Cost, GramCost, Sparse, difference, filled, not_zero
from purereg.algebra.optional import kernel
from purereg.algebra.precision import WIDE, AnyMatrix, Number, Precision
from purereg.algebra.pure.systems import square_root
from purereg.algebra.root import ROUNDING
from purereg.solvers.inverse import refined, row_squares
from purereg.solvers.penalized.quadratics.ties import prefer_earlier

# A pull within this share of its penalty could as well have moved its coefficient off zero.
_TIED = 1e-9
# One within this share may prove to be so, once it is known to all its digits.
NEARLY_TIED = 1e-6
# Ties are settled in floats only if rounding moves a pull by less than this share of its penalty.
_CLEAR_TIE = 1e-6
# Times a sum's error, an inflation that leaves a solve four or five digits. More is singular.
_LEAST_DIGITS = 3e-5
# A search stops within the rounding of the steepest pull, so columns of other units need another.
_SEARCHES = 3
# For the same reason, a path starts afresh once its penalty has fallen to this share.
_DEEPEST_FALL = 1e-5

Solver = Callable[[list[Number]], list[Number]]


class Optimum(NamedTuple):
    beta: dict[int, Number]
    inflation: float  # by which errors in the sums grow in β. Infinite if it is only a guess.


class Lasso:
    """The cost holds any squared part of the penalty, and if it has one, `is_strict`.

    Its errors are relative to the `squares` that its columns had before any were projected out.
    """

    def __init__(
        self,
        cost: GramCost,
        l1: list[Number],
        origin: Sparse,
        is_strict: bool,
        helper: Backend,
        squares: list[Number],
    ) -> None:
        self._cost, self._l1, self._origin, self._squares = cost, l1, origin, squares
        self._is_strict = is_strict
        self._helper = helper  # does what it can of a solve in decimals
        self._free = {j: 0 for j, amount in enumerate(l1) if not amount}
        self._slack = _rounding_of_pulls(cost, l1, squares)

    def optimum(self, guess: Sparse) -> Optimum:
        found = self._with_signs_of(guess)
        pulls = self._pulls(found.beta)
        for _ in range(_SEARCHES):
            if not self._is_optimal(found, pulls):
                guess = self._searched(guess)
                found = self._with_signs_of(guess)
                pulls = self._pulls(found.beta)
        if not self._is_optimal(found, pulls):
            return found._replace(inflation=math.inf)
        return self._among_ties(found, pulls)

    def _pulls(self, beta: Sparse) -> list[Number]:
        return list(self._cost.pulls(difference(beta, self._origin)).column())

    def _signs(self, beta: Sparse) -> dict[int, int]:
        return dict(sorted(({j: sign(b) for j, b in beta.items() if b} | self._free).items()))

    def _with_signs_of(self, guess: Sparse) -> Optimum:
        """The optimum with just these coefficients, if it has their signs."""
        signs = self._signs(guess)
        if not signs:
            return Optimum({}, 1.0)
        solve, inflation = self._solver(list(signs))
        if solve is None:
            return Optimum(dict(guess), math.inf)
        start = {j: self._origin.get(j, 0) for j in signs}
        pulls = self._pulls(start)
        way = solve([pulls[j] - side * self._l1[j] for j, side in signs.items()])
        beta = {j: start[j] + move for j, move in zip(signs, way)}
        if any(beta[j] * side < 0 for j, side in signs.items()):
            return Optimum(dict(guess), math.inf)
        return Optimum(beta, inflation)

    def _is_optimal(self, found: Optimum, pulls: list[Number]) -> bool:
        """Twice the slack, as the search may stop anywhere within its own."""
        bounds = zip(pulls, self._l1, self._slack)
        strong = (j for j, (pull, l1, slack) in enumerate(bounds) if abs(pull) > l1 + 2 * slack)
        return found.inflation < math.inf and all(j in found.beta for j in strong)

    def _searched(self, guess: Sparse) -> dict[int, Number]:
        cost = self._cost.moved(difference(guess, self._origin))
        if cost.precision.extended:
            return ActiveSet(cost, self._l1, guess).solve(Decimal(1))
        start = cost.column(filled(guess, cost.size))
        return not_zero(lasso_path(cost, cost.column(self._l1), start, [1.0]).column())

    def _among_ties(self, found: Optimum, pulls: list[Number]) -> Optimum:
        """A coefficient that is on the point of moving must be told from the others too."""
        share, bounds = 1 - self._cost.precision.number(_TIED), zip(pulls, self._l1, self._slack)
        near = [j for j, (pull, l1, slack) in enumerate(bounds) if abs(pull) > share * l1 - slack]
        tied = {j: sign(pulls[j]) for j in near} | self._signs(found.beta)
        if len(tied) == len(found.beta):
            return found
        inflation = self._solver(sorted(tied))[1]
        is_unclear = any(self._slack[j] > _CLEAR_TIE * float(self._l1[j]) > 0 for j in tied)
        if inflation < math.inf or self._is_strict or is_unclear:
            return found._replace(inflation=inflation)
        return self._with_signs_of(prefer_earlier(self._cost, tied, found.beta))

    def _solver(self, positions: list[int]) -> tuple[Solver | None, float]:
        gram, precision = self._cost.products(positions, positions), self._cost.precision
        squares = [self._squares[position] for position in positions]
        if precision.extended and len(positions) >= WIDE:
            return _refining_solver(gram, squares, precision, self._helper)
        return solver_of(gram, squares, precision)


def _rounding_of_pulls(cost: GramCost, l1: list[Number], squares: list[Number]) -> list[Number]:
    """Each is in proportion to its column's length, however small the penalty on another is."""
    lengths = [square_root(square) for square in squares]
    pulls = zip(cost.target.column(), lengths, l1)
    largest = max((abs(pull) / length for pull, length, own in pulls if length and own), default=0)
    rounding = cost.precision.number(ROUNDING * cost.precision.error)
    return [rounding * max(own, largest * length) for own, length in zip(l1, lengths)]


def lasso_path(cost: Cost, l1: Matrix, start: Matrix, alphas: list[float]) -> Matrix:
    """A column of coefficients for each α, where the cost is of a move from the start."""
    count = sum(alpha >= _DEEPEST_FALL * alphas[0] for alpha in alphas)
    if count < len(alphas):
        head = lasso_path(cost, l1, start, alphas[:count])
        rest = cost.moved(not_zero((head[:, -1] - start).column()))
        return cost.backend.stack([head, lasso_path(rest, l1, head[:, -1], alphas[count:])])
    if isinstance(cost.matrix, Matrix):
        path = kernel(cost.backend, "lasso_path")
        betas: Matrix = path(cost.matrix, cost.weights, cost.target, l1, start, alphas)
        return betas
    return ActiveSet(cost, l1.column(), not_zero(start.column())).path(alphas)


def solver_of(
    gram: AnyMatrix, squares: list[Number], precision: Precision = Precision.FAST
) -> tuple[Solver | None, float]:
    """A solve with the matrix and its largest variance inflation factor, unless it is singular."""
    return _solver(precision.factor(gram), squares, precision)


def largest_inflation(root: AnyMatrix, squares: list[Number]) -> float:
    return float(max(map(mul, row_squares(root), squares)))


def _solver(
    root: AnyMatrix | None, squares: list[Number], precision: Precision
) -> tuple[Solver | None, float]:
    inflation = math.inf if root is None else largest_inflation(root, squares)
    if not inflation * precision.error < _LEAST_DIGITS:
        return None, math.inf
    return partial(_through, root, precision), inflation


def _through(root: AnyMatrix, precision: Precision, right: list[Number]) -> list[Number]:
    column = precision.matrix([list(map(precision.number, right))])
    return list((root @ (column.T @ root).T).column())


def _refining_solver(
    gram: AnyMatrix, squares: list[Number], precision: Precision, helper: Backend
) -> tuple[Solver | None, float]:
    """Factoring many columns in decimals is slow, so floats do all of it that they can."""
    from purereg.solvers.mixed_precision import Split

    floats = precision.rounded(gram).on(helper)
    solve, inflation = solver_of(floats, list(map(float, squares)))
    if solve is None:
        split = Split.of(gram, helper)
        rest = precision.factor(precision.matrix(split.remainder))
        root = rest and split.whole_root(list(range(len(rest))), rest.columns())
        solve, inflation = _solver(root or None, squares, precision)
    if solve is None:
        return None, math.inf
    return partial(refined, gram.times, solve=partial(_in_decimals, solve)), inflation


def _in_decimals(solve: Solver, right: list[Number]) -> list[Number]:
    return list(map(Decimal, solve(right)))
