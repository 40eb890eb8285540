"""The inverse of a cross-product matrix G, kept up to date as columns come and go."""

from __future__ import annotations

from typing import NamedTuple

from purereg.algebra.costs import Cost
from purereg.algebra.precision import AnyMatrix, Number
from purereg.algebra.pure.systems import dot, square_root

# In units of a sum's own error: what rounding may leave of a dependent column's square, or add to
# a pull beside the largest one.
ROUNDING = 1e3


class Projection(NamedTuple):
    """A new column, split into its fit on the present ones and what is left."""

    coefficients: list[Number]
    pivot: Number  # the square of what is left


class Root:
    """W with W Wᵀ = G⁻¹, in the precision of a cost. A change costs one pass over W."""

    def __init__(self, cost: Cost, root: AnyMatrix | None = None) -> None:
        self._cost = cost
        self.matrix: AnyMatrix = root  # None while there is no column

    def solve(self, right: list[Number]) -> list[Number]:
        """G⁻¹ right."""
        return self.project(right, 0).coefficients

    def project(self, products: list[Number], square: Number) -> Projection:
        """From a column's products with the present ones, and with itself."""
        if self.matrix is None:
            return Projection([], square)
        shares = (self._cost.column(products).T @ self.matrix).T
        lengths = shares.column()
        return Projection((self.matrix @ shares).column(), square - dot(lengths, lengths))

    def add(self, projection: Projection) -> None:
        cost, norm = self._cost, square_root(projection.pivot)
        last = cost.column([*(-b / norm for b in projection.coefficients), 1 / norm])
        if self.matrix is None:
            self.matrix = last
            return
        zeros = cost.column([norm * 0] * len(self.matrix))
        taller = cost.precision.beside([self.matrix.T, zeros]).T
        self.matrix = cost.precision.beside([taller, last])

    def drop(self, index: int) -> None:
        """Householder's reflection moves that row's weight into the last column. Both then go."""
        root, cost = self.matrix, self._cost
        assert root is not None
        others = [i for i in range(len(root)) if i != index]
        if not others:
            self.matrix = None
            return
        normal = root[[index], :].tolist()[0]
        length = square_root(dot(normal, normal))
        normal[-1] += length if normal[-1] > 0 else -length
        factor = 2 / dot(normal, normal)
        kept = root[others, :]
        along, across = kept @ cost.column(normal), cost.column([factor * x for x in normal[:-1]]).T
        self.matrix = kept[:, :-1] - (along @ across if cost.precision.extended else along * across)


def independent(cost: Cost, positions: list[int]) -> tuple[list[int], Root]:
    """The columns that do not depend on earlier ones, with their root."""
    if not positions:
        return [], Root(cost)
    gram, rounding = cost.products(positions, positions), ROUNDING * cost.precision.error
    whole, squares = cost.precision.factor(gram), gram.diagonal()
    if whole and all(w * w * s < 1 / rounding for w, s in zip(whole.diagonal(), squares)):
        return positions, Root(cost, whole)
    root, kept = Root(cost), list[int]()
    for i, products in enumerate(gram.columns()):
        projection = root.project([products[k] for k in kept], squares[i])
        if projection.pivot > rounding * float(squares[i]):
            root.add(projection)
            kept.append(i)
    return [positions[i] for i in kept], root
