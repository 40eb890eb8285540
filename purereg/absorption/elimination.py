"""Gaussian elimination on a weighted graph, for levels that few rows connect.

Between two effects, DᵀWD is a graph's Laplacian up to signs. Eliminating a node joins its
neighbours to each other, which adds little if it has few. Nodes that are not neighbours go at once,
so a chain or a tree is gone in a number of rounds that grows with the log of its size. Nothing is
subtracted, so no digit is lost however weak a link is.
"""

from __future__ import annotations

from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.sparse import Sparse, counting, reciprocals, summed_by_combination, sums_by

# A node with more neighbours would add too many edges.
_MOST_NEIGHBOURS = 12
# A round that removes a smaller share of the nodes costs more than it saves.
_LEAST_PROGRESS = 0.01


class _Round(NamedTuple):
    """x = inverses ∘ b + spread x′, where x′ solves the next round's system for spreadᵀ b."""

    inverses: Matrix
    spread: Sparse


class Elimination:
    """Solves L x = b exactly if every node can be eliminated. The others keep just a diagonal."""

    def __init__(self, edges: Sparse) -> None:
        """Each edge is listed in both directions."""
        self._rounds: list[_Round] = []
        while True:
            edges = _merged(edges)
            sums = sums_by(edges.rows, edges.shape[0], [edges.values])
            self._inverses = reciprocals(sums[:, 1])
            chosen = _independent_nodes(edges, sums[:, 0])
            if not len(edges.rows) or chosen.sum() <= _LEAST_PROGRESS * len(chosen):
                return
            edges = self._eliminate(edges, chosen)

    def solve(self, right: Matrix) -> Matrix:
        own_parts = []
        for inverses, spread in self._rounds:
            own_parts.append(right * inverses)
            right = spread.T @ right
        solution = right * self._inverses
        for (_, spread), own in zip(reversed(self._rounds), reversed(own_parts)):
            solution = own + spread @ solution
        return solution

    def _eliminate(self, edges: Sparse, chosen: Matrix) -> Sparse:
        """Add a round, and give the graph of the remaining nodes, numbered anew."""
        backend = chosen.backend
        take, kept = backend.take, backend.nonzero(1.0 - chosen)
        numbers = counting(backend, len(kept))
        renumbered = sums_by(kept, len(chosen), [numbers])[:, 1]

        leaving = take(chosen, edges.rows)
        nodes, neighbours, weights = _selected(edges, leaving)
        neighbours = take(renumbered, neighbours)
        shares = weights * take(self._inverses, nodes)
        spread = _joined([[nodes, neighbours, shares], [kept, numbers, numbers * 0.0 + 1.0]])
        shape = (len(chosen), len(kept))
        self._rounds.append(_Round(self._inverses * chosen, Sparse(*spread, shape)))

        untouched = (leaving + take(chosen, edges.columns)).apply("equal", 0.0)
        starts, ends, values = _selected(edges, untouched)
        pieces = [[take(renumbered, starts), take(renumbered, ends), values]]
        for gap in range(1, min(_MOST_NEIGHBOURS, len(nodes))):  # a node's edges stand together
            first = backend.nonzero(nodes[:-gap].apply("equal", nodes[gap:]))
            if not len(first):
                break
            starts, ends = take(neighbours, first), take(neighbours, first + gap)
            values = take(weights, first) * take(shares, first + gap)
            pieces += [[starts, ends, values], [ends, starts, values]]
        return Sparse(*_joined(pieces), (len(kept), len(kept)))


def _merged(edges: Sparse) -> Sparse:
    """Each edge once in each direction, in the order of the nodes that they start at."""
    if not len(edges.rows):
        return edges
    (rows, columns), values = summed_by_combination(edges[:2], edges.shape, edges.values)
    return Sparse(rows, columns, values, edges.shape)


def _independent_nodes(edges: Sparse, degrees: Matrix) -> Matrix:
    """1 for each node that has few neighbours, and fewer than any of them has (Luby's method)."""
    backend = degrees.backend
    scrambled = (counting(backend, len(degrees)) ** 2.0).apply("sin")
    order = degrees + scrambled / 3.0  # which breaks the ties
    is_ahead = backend.take(order, edges.rows).apply("less", backend.take(order, edges.columns))
    is_first = sums_by(edges.rows, len(degrees), [is_ahead])[:, 1].apply("equal", degrees)
    return is_first * degrees.apply("less", _MOST_NEIGHBOURS + 1)


def _selected(edges: Sparse, mask: Matrix) -> list[Matrix]:
    rows = mask.backend.nonzero(mask)
    return [mask.backend.take(part, rows) for part in edges[:3]]


def _joined(pieces: list[list[Matrix]]) -> tuple[Matrix, Matrix, Matrix]:
    rows, columns, values = map(Matrix.vstack, zip(*pieces))
    return rows, columns, values
