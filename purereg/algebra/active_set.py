"""The lasso, solved exactly by an active-set method (Osborne, Presnell and Turlach).

It minimizes cost(β − origin) + α Σ l1 |β|. At the optimum each active coefficient's pull equals
α l1 times its sign, and no other's pull exceeds α l1. Unlike coordinate descent, the method takes
no longer where columns are strongly correlated.
"""

from __future__ import annotations

from heapq import nlargest

from purereg.algebra.costs import Cost, Sparse, difference, filled
from purereg.algebra.matrix import Matrix
from purereg.algebra.precision import Number
from purereg.algebra.pure.systems import dot
from purereg.algebra.root import ROUNDING, independent

# Columns that may enter between two looks at all the pulls.
_ENTERING = 32
# Only rounding can keep columns coming and going for this many looks.
_MOST_LOOKS = 1_000


class ActiveSet:
    """Coefficients whose l1 is 0 are always active, unless they depend on earlier such ones."""

    def __init__(self, cost: Cost, l1: list[Number], origin: Sparse) -> None:
        self._cost, self._l1, self._origin = cost, l1, origin
        self._rounding = cost.precision.number(ROUNDING * cost.precision.error)
        self._zero = cost.precision.number(0)
        free = [j for j, amount in enumerate(l1) if not amount]
        active, self._root = independent(cost, free + [j for j in origin if l1[j]])
        self._values = {j: origin.get(j, self._zero) for j in active}  # in the root's order
        self._signs = {j: sign(origin[j]) if l1[j] else 0 for j in active}
        self._pulls = self._current_pulls()
        # The α from which no coefficient at zero is pulled harder than it is held back.
        waiting = [j for j, amount in enumerate(l1) if amount and j not in origin]
        self._steepest = max((abs(self._pulls[j]) / l1[j] for j in waiting), default=0)

    def path(self, alphas: list[float]) -> Matrix:
        """A column of coefficients for each α."""
        cost = self._cost
        return cost.backend.stack([cost.column(filled(self.solve(a), cost.size)) for a in alphas])

    def solve(self, alpha: Number) -> dict[int, Number]:
        """The optimum for this α, from the one for the last."""
        bound = alpha + self._rounding * max(alpha, self._steepest)
        self._settle(alpha)
        for _ in range(_MOST_LOOKS):
            self._pulls = self._current_pulls()
            excesses = [
                (abs(pull) / amount, -j)
                for j, (pull, amount) in enumerate(zip(self._pulls, self._l1))
                if abs(pull) > bound * amount > 0 and j not in self._values
            ]
            entering = [-j for _, j in nlargest(_ENTERING, excesses)]
            if not entering or not self._enter_all(entering, alpha, bound):
                break
        return {j: value for j, value in self._values.items() if value}

    def _current_pulls(self) -> list[Number]:
        return list(self._cost.pulls(difference(self._values, self._origin)).column())

    def _settle(self, alpha: Number) -> None:
        """Head for the optimum with these signs, and drop each coefficient that reaches zero."""
        excess = {j: self._pulls[j] - alpha * s * self._l1[j] for j, s in self._signs.items()}
        while self._values:
            direction = self._root.solve([excess[j] for j in self._values])
            length, blocking = self._first_zero(direction, self._zero + 1)
            self._move(direction, length, blocking)
            if blocking is None:
                break
            excess = {j: (1 - length) * excess[j] for j in self._values}

    def _enter_all(self, entering: list[int], alpha: Number, bound: Number) -> bool:
        """Let each enter whose pull is still too strong. False if none could."""
        before, involved = dict(self._values), [*self._values, *entering]
        for j, column in zip(entering, self._cost.products(involved, entering).columns()):
            moves = [self._values.get(i, 0) - before.get(i, 0) for i in involved]
            pull = self._pulls[j] - dot(column, moves)
            if abs(pull) > bound * self._l1[j]:
                excess = abs(pull) - alpha * self._l1[j]
                self._enter(j, dict(zip(involved, column)), sign(pull), excess)
        return self._values != before

    def _enter(self, j: int, products: dict[int, Number], side: int, excess: Number) -> None:
        """Move β_j off zero, and the active ones so that their pulls stay, until its excess goes.

        A column that depends on the active ones can only take the place of one of them.
        """
        value, least_pivot = self._zero, self._rounding * products[j]
        while least_pivot > 0:
            projection = self._root.project([products[i] for i in self._values], products[j])
            pivot = max(projection.pivot, least_pivot)
            direction = [-side * b for b in projection.coefficients]
            length, blocking = self._first_zero(direction, excess / pivot)
            if blocking is None and projection.pivot < least_pivot and not value:
                return
            self._move(direction, length, blocking)
            value += side * length
            excess -= length * pivot
            if blocking is None:
                self._root.add(projection._replace(pivot=pivot))
                self._values[j], self._signs[j] = value, side
                return

    def _first_zero(self, direction: list[Number], reach: Number) -> tuple[Number, int | None]:
        """How far the active coefficients can go with their signs, and which one stops them."""
        crossings = [
            (max(-value / change, self._zero), j)
            for (j, value), change, side in zip(
                self._values.items(), direction, self._signs.values()
            )
            if side * change < 0
        ]
        length, blocking = min(crossings, default=(reach, None))
        return (length, blocking) if length < reach else (reach, None)

    def _move(self, direction: list[Number], length: Number, blocking: int | None) -> None:
        pairs = zip(self._values.items(), direction)
        self._values = {j: value + length * change for (j, value), change in pairs}
        if blocking is not None:
            self._root.drop(list(self._values).index(blocking))
            del self._values[blocking], self._signs[blocking]


def sign(value: Number) -> int:
    return int(value > 0) - int(value < 0)
