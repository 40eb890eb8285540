"""What the response says by itself, before any term is fitted to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from purereg.data.cells import number_label
from purereg.design.batch import Batch
from purereg.design.design import source_of
from purereg.design.levels import Levels
from purereg.design.sides import Side
from purereg.design.stream import Largest, Stream
from purereg.errors import PureregError, listed, option, quoted
from purereg.families import Family


class Totals(NamedTuple):
    weight: float
    means: list[float]  # weighted, of each column of the response
    likelihood_sums: Sequence[float]
    offset_range: tuple[float, float]

    @classmethod
    def over(cls, stream: Stream, family: Family) -> Totals:
        totals = stream.reduce(partial(_sums, family))
        stream.tally.check_fit(stream.design)
        weight, sums, likelihood_sums, (below, above) = totals
        return cls(weight, [total / weight for total in sums], likelihood_sums, (-below, above))


def _sums(family: Family, batch: Batch) -> tuple[Any, ...]:
    outcomes = batch.outcomes(family.classes)
    shares = outcomes.shares
    sums = tuple(shares.total(shares.y[:, j]) for j in range(family.outputs))
    offset = batch.sides.get(Side.OFFSET)
    reach = (Largest(0.0),) * 2 if offset is None else (Largest.of(-offset), Largest.of(offset))
    return shares.weight, sums, family.likelihood_sums(outcomes), reach


def with_classes(stream: Stream, orders: Mapping[str, Sequence[str]], positive: Any) -> Family:
    """The design's family, with the response's classes if it has any. The first is the baseline."""
    design = stream.design
    if not design.family.categorical:
        return design.family
    stream.tally.check_fit(design)
    declared = orders.get(source_of(design.terms.response).text, ())
    levels = Levels.of(stream.tally.classes, declared)
    classes = list(levels.labels)
    if positive is not None:
        label = number_label(positive) if isinstance(positive, float) else str(positive).strip()
        position = levels.position(label)
        if position is None:
            known = f"{listed(list(map(quoted, classes[:-1])))} and {quoted(classes[-1])}"
            raise PureregError(f"{option('positive', label)} is not a class. They are {known}.")
        classes.append(classes.pop(position))
    return design.family.replace(classes=classes)
