"""Absorbed effects as plain values for the model file, and back."""

from itertools import pairwise
from typing import Any

from purereg.algebra import Matrix
from purereg.design.absorbed import Absorbed, OneWayLinks
from purereg.design.design import Design
from purereg.design.indexes import Grouping, Index, LabelIndex, ValueIndex
from purereg.model.plain import (
    Content,
    double_content,
    read_double,
    read_floats,
    read_matrix,
    read_texts,
    require,
    trimmed,
)


def absorbed_content(absorbed: Absorbed) -> Content:
    indexes = {c: index for g in absorbed.groupings for c, index in zip(g.columns, g.indexes)}
    return {
        "levels": [_index_content(indexes[column]) for column in sorted(indexes)],
        "effects": [
            {
                "combinations": grouping.combinations and _index_content(grouping.combinations),
                "values": double_content(values),
                "rows": list(map(int, sizes.column())),
                "freedom": trimmed(freedom),
            }
            for grouping, values, sizes, freedom in zip(*absorbed[:4])
        ],
        "rank": absorbed.rank,
        "links": [
            {
                "effects": [first, second],
                "pairs": pairs.values.column(),
                "directions": signs.column(),
            }
            for first, second, _, pairs, signs in absorbed.links
        ],
    }


def restored_absorbed(saved: Content, design: Design, dropped: int) -> Absorbed:
    """`dropped` counts the terms that were dropped."""
    fits = (len(saved["levels"]), len(saved["effects"]))
    require(fits == (len(design.absorbed), len(design.terms.absorbed)), "its effects are invalid")
    indexes = [
        LabelIndex(read_texts(levels)) if design.holds_labels(node) else _value_index(levels)
        for node, levels in zip(design.absorbed, saved["levels"])
    ]
    groupings, values, sizes, freedom = [], [], [], []
    for term, effect in zip(design.terms.absorbed, saved["effects"]):
        grouping = Grouping.of(design.absorbed, term, indexes)
        if len(term) > 1:
            grouping = grouping._replace(combinations=_value_index(effect["combinations"]))
        require(grouping.count > 0, "an effect has no levels")
        groupings.append(grouping)
        values.append(read_double(effect["values"], grouping.count, 1 + dropped))
        sizes.append(read_matrix([effect["rows"]], grouping.count, 1))
        width = len(saved["effects"][0]["freedom"])
        require(width in (1, 2), "its effects are invalid")
        freedom.append(read_matrix(effect["freedom"], grouping.count, width))
    links = [_links(content, groupings) for content in saved["links"]]
    return Absorbed(groupings, values, sizes, freedom, int(saved["rank"]), links)


def _links(saved: Content, groupings: list[Grouping]) -> OneWayLinks:
    (first, second), pairs = map(int, saved["effects"]), _value_index(saved["pairs"])
    require({first, second} <= set(range(len(groupings))), "its effects are invalid")
    directions = read_matrix([saved["directions"]], len(pairs), 1)
    return OneWayLinks(first, second, groupings[second].count, pairs, directions)


def _index_content(index: Index) -> list[Any]:
    return index.values.column() if isinstance(index, ValueIndex) else index.labels


def _value_index(saved: list[Any]) -> ValueIndex:
    values = read_floats(saved)
    require(all(a < b for a, b in pairwise(values)), "an effect's levels are out of order")
    return ValueIndex(Matrix.from_columns([values]))
