"""Leaving out rows that two effects fit perfectly together, as a zero that alone joins two parts.

Give each level of one effect a height, and each level of the other minus a height. A row's linear
predictor then moves by the difference of its two levels' heights. A count above 0 can move neither
way, a zero only down, and a success only up. Each way that is barred is an edge of a directed
graph, and just the rows within its strongly connected parts are held to finite values.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from purereg.absorption.cells import Cells
from purereg.absorption.perfect import all_fitted, rows_off_limits
from purereg.absorption.streams import held
from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.families import Family

Graph = list[list[int]]  # for each node, those that its edges lead to


def without_loose_links(stream: Stream, family: Family, counts: Sequence[int]) -> Stream:
    cells: Cells = stream.reduce(partial(rows_off_limits, family, counts)).distinct()
    for first, second in combinations(range(len(counts)), 2):
        edges = _edges(cells, first, second)
        parts = Matrix(_strong_components(counts[first] + counts[second], edges))
        by_effect = {first: parts[: counts[first]], second: parts[counts[first] :]}
        stream = stream.where(partial(_within_a_part, by_effect))
    if not stream.tally.used:
        raise all_fitted()
    return held(stream, stream.tally)


def _edges(cells: Cells, first: int, second: int) -> Iterator[tuple[int, int]]:
    starts, ends = cells.codes[first], cells.codes[second] + cells.counts[first]
    _, off_least, *off_most = cells.sums.columns()
    for row, (start, end) in enumerate(zip(map(int, starts.column()), map(int, ends.column()))):
        if off_least[row]:
            yield start, end
        if not off_most or off_most[0][row]:
            yield end, start


def _strong_components(count: int, edges: Iterator[tuple[int, int]]) -> list[int]:
    """For each node, a number that it shares with those that it reaches and is reached by.

    This is Kosaraju's algorithm: search the reversed graph in the order opposite to that in which
    a search of the graph itself leaves the nodes.
    """
    forward: Graph = [[] for _ in range(count)]
    backward: Graph = [[] for _ in range(count)]
    for start, end in edges:
        forward[start].append(end)
        backward[end].append(start)
    seen, parts = set[int](), [0] * count
    order = [node for root in range(count) for node in _search(forward, root, seen)]
    seen.clear()
    for root in reversed(order):
        for node in _search(backward, root, seen):
            parts[node] = root
    return parts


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


def _within_a_part(parts: dict[int, Matrix], batch: Batch) -> Batch:
    codes = batch.sides[Side.ABSORBED]
    one, other = (batch.backend.take(own, codes[effect]) for effect, own in parts.items())
    return batch.where(one.apply("equal", other))
