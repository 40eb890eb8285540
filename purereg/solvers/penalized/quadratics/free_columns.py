"""Projecting the unpenalized columns out of a dense quadratic."""

import math

from purereg.algebra import Matrix
from purereg.algebra.costs import GramCost
from purereg.algebra.root import independent
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.lasso import largest_inflation
from purereg.solvers.penalized.vectors import Subset, flags_at


class FreeColumns:
    """Their fit to the loss and to the penalized columns. Any that depend on others stay put."""

    def __init__(self, gram: Matrix, gradient: Matrix, penalty: Penalty) -> None:
        self._free = wanted = penalty.of_free
        kept, root = independent(GramCost(gram, gradient), wanted.positions)
        if len(kept) < len(wanted):
            self._free = Subset(flags_at(kept, len(gram), gram.backend))
        self._root, self._gram, self._is_whole = root.matrix, gram, len(kept) == len(wanted)
        self.taken: Matrix | float = 0.0  # of the others' pulls
        self.fall = 0.0  # twice that of the loss
        if kept:
            self._border = penalty.of_penalized.picked(self._free.picked(gram).T) @ self._root
            self._own = self._root.T @ self._free.picked(gradient)
            self.taken, self.fall = self._border @ self._own, (self._own * self._own).sum()

    @property
    def inflation(self) -> float:
        if not self._is_whole:
            return math.inf
        squares = self._gram.diagonal()
        own = [squares[position] for position in self._free.positions]
        return largest_inflation(self._root, own) if own else 1.0

    def remainder(self, products: Matrix) -> Matrix:
        return products - self._border @ self._border.T if self._free else products

    def move(self, way: Matrix | None = None) -> Matrix | float:
        """Theirs, by position, for each column of moves of the penalized coefficients."""
        if not self._free:
            return 0.0
        left = self._own if way is None else self._own - self._border.T @ way
        return self._free.placed(self._root @ left)
