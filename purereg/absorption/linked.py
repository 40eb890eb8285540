"""Finding the rows that two effects fit perfectly together, as a zero that alone joins two parts.

Give each level of one effect a height, and each level of the other minus a height. A row's linear
predictor then moves by the difference of its two levels' heights. A count above 0 can move neither
way, a zero only down, and a success only up. Each way that is barred is an edge of a directed
graph, and just the rows within its strongly connected parts are held to finite values.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from purereg.absorption.cells import Cells
from purereg.absorption.system import by_size
from purereg.algebra import Matrix
from purereg.algebra.optional import kernel
from purereg.algebra.sparse import Sparse, counting, level_sums, summed_by_combination
from purereg.design.absorbed import OneWayLinks
from purereg.design.indexes import ValueIndex
from purereg.design.stream import Largest

Graph = defaultdict[int, list[int]]  # for each node, those that its edges lead to

# Where levels are well connected, nearly all are this many rounds from the busiest.
_MOST_ROUNDS = 3


def one_way_links(cells: Cells) -> Iterator[OneWayLinks]:
    """The cells' sums count their rows, and then those off each limit."""
    for larger, smaller in combinations(by_size(cells.counts), 2):
        if links := _links(cells, larger, smaller):
            yield links


def _links(cells: Cells, larger: int, smaller: int) -> OneWayLinks | None:
    """Whole arrays find most of the parts, and a search of what lies between those the rest."""
    counts, backend = (cells.counts[larger], cells.counts[smaller]), cells.sums.backend
    starts, ends = cells.codes[larger], cells.codes[smaller]
    if cells.sums.shape[1] == 2:  # one limit: a row that is off it bars both ways
        is_two_way = 1.0 - cells.sums[:, 1].apply("equal", 0.0)
        targets = starts + is_two_way * (ends + counts[0] - starts)
        parts = kernel(backend, "components")(starts, targets, sum(counts))
    else:
        down, up = (Sparse(starts, ends, cells.sums[:, j] * 1.0, counts) for j in (1, 2))
        parts = _around_the_busiest(down, up, cells.by_level[smaller][:, 0])
    sizes = Matrix.vstack([cells.by_level[effect][:, 0] for effect in (larger, smaller)])
    if len(backend.nonzero(level_sums(sizes, parts, len(parts)))) == 1:
        return None
    apart = backend.nonzero(backend.take(parts, starts) - backend.take(parts, ends + counts[0]))
    if not len(apart):
        return None
    starts, ends, sums = (backend.take(m, apart) for m in (starts, ends, cells.sums))
    (starts, ends), sums = summed_by_combination([starts, ends], counts, sums)
    nodes = [backend.take(parts, codes) for codes in (starts, ends + counts[0])]
    loose = backend.nonzero(Matrix(_are_loose(nodes[0], nodes[1], sums)).on(backend))
    if not len(loose):
        return None
    combined = ValueIndex(backend.take(starts * counts[1] + ends, loose))
    directions = 1.0 - 2.0 * backend.take(sums[:, 1], loose).apply("equal", 0.0)
    return OneWayLinks(larger, smaller, counts[1], combined, directions)


def _around_the_busiest(down: Sparse, up: Sparse, sizes: Matrix) -> Matrix:
    """One part for the nodes that soon lead to the busiest level and back, and one each else."""
    busiest: float = sizes.backend.nonzero(sizes.apply("equal", Largest.of(sizes)))[0, 0]
    start = counting(sizes.backend, len(sizes)).apply("equal", busiest)
    is_joined = _reached(start, up, down) * _reached(start, down, up)
    nodes = counting(sizes.backend, len(is_joined))
    return nodes + is_joined * (down.shape[0] + busiest - nodes)


def _reached(own: Matrix, outward: Sparse, back: Sparse) -> Matrix:
    """1 for the levels of both effects that some of the smaller one's lead to."""
    other = 1.0 - (outward @ own).apply("equal", 0.0)
    for _ in range(_MOST_ROUNDS - 1):
        known, own = own.sum(), 1.0 - (own + back.T @ other).apply("equal", 0.0)
        if own.sum() == known:
            break
        other = 1.0 - (outward @ own).apply("equal", 0.0)
    return Matrix.vstack([other, own])


def _are_loose(starts: Matrix, ends: Matrix, sums: Matrix) -> list[float]:
    """1 for each cell whose nodes are in different strongly connected parts."""
    pairs = list(zip(map(int, starts.column()), map(int, ends.column())))
    off_least, off_most = sums.column(1), sums.column(2 if sums.shape[1] > 2 else 0)
    edges = [pair for pair, bars in zip(pairs, off_least) if bars]
    edges += [(end, start) for (start, end), bars in zip(pairs, off_most) if bars]
    parts = _strong_components(edges)
    return [float(parts[start] != parts[end]) for start, end in pairs]


def _strong_components(edges: Iterable[tuple[int, int]]) -> dict[int, int]:
    """For each node, a number that it shares with those that it reaches and is reached by.

    This is Kosaraju's algorithm: search the reversed graph in the order opposite to that in which
    a search of the graph itself leaves the nodes.
    """
    forward, backward, seen = Graph(list), Graph(list), set[int]()
    for start, end in edges:
        forward[start].append(end)
        backward[end].append(start)
    order = [node for root in list(forward) for node in _search(forward, root, seen)]
    seen.clear()
    return {node: root for root in reversed(order) for node in _search(backward, root, seen)}


def _search(graph: Graph, root: int, seen: set[int]) -> Iterator[int]:
    """The unseen nodes that the root reaches, in the order that a depth-first walk leaves them."""
    path = [] if root in seen else [(root, iter(graph[root]))]
    seen.add(root)
    while path:
        node, onward = path[-1]
        following = next((other for other in onward if other not in seen), None)
        if following is None:
            path.pop()
            yield node
        else:
            seen.add(following)
            path.append((following, iter(graph[following])))
