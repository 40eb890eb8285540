"""Learning the levels of the effects, and giving every row its codes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial

from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.indexes import Distinct, Grouping, ValueIndex, distinct, index_of
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.errors import PureregError, quoted
from purereg.formula.nodes import Node
from purereg.limits import FIRST_INEXACT


def groupings_of(stream: Stream, orders: Mapping[str, Sequence[str]]) -> list[Grouping]:
    """`orders` are the orders of levels that the table declares."""
    design, groupings = stream.design, []
    names = [node.spelled() for node in design.absorbed]
    found = zip(names, stream.reduce(_distinct))
    indexes = [index_of(name, keys, orders.get(name, ())) for name, keys in found]
    for term in design.terms.absorbed:
        grouping = Grouping.of(design.absorbed, term, indexes)
        groupings.append(grouping if len(term) == 1 else _combined(stream, grouping))
    return groupings


def coded(groupings: Sequence[Grouping], clusters: Mapping[Side, int], batch: Batch) -> Batch:
    """With a column of codes for each effect, in place of the absorbed columns.

    The `clusters` are those that are effects too, and they get the same codes.
    """
    keys = batch.sides[Side.ABSORBED]
    codes = [grouping.codes(keys, all_known=True).on(batch.backend) for grouping in groupings]
    same = {side: codes[effect] for side, effect in clusters.items()}
    return batch._replace(sides=batch.sides | same | {Side.ABSORBED: codes})


def absorbed_clusters(design: Design) -> dict[Side, int]:
    """For each column of clusters that is absorbed by itself, its effect."""
    effects = {term: effect for effect, term in enumerate(design.terms.absorbed)}
    terms = {side: (Node("column", n),) for side, n in design.sides.items() if side.holds_clusters}
    return {side: effects[term] for side, term in terms.items() if term in effects}


def _distinct(batch: Batch) -> tuple[Distinct, ...]:
    return tuple(map(distinct, batch.sides[Side.ABSORBED]))


def _combined(stream: Stream, grouping: Grouping) -> Grouping:
    if math.prod(len(index) + 1 for index in grouping.indexes) >= FIRST_INEXACT:
        raise PureregError(
            f"The columns of {quoted(grouping.name)} have too many levels to be combined. "
            "Absorb one column that names each combination."
        )
    return grouping._replace(combinations=stream.reduce(partial(_combinations, grouping)))


def _combinations(grouping: Grouping, batch: Batch) -> ValueIndex:
    return ValueIndex.of(grouping.joint_codes(batch.sides[Side.ABSORBED], all_known=True))
