"""Setting aside the levels whose rows all have one extreme outcome, such as one class or only 0.

Such a level's coefficient is infinite. In the limit its rows are fitted exactly, and the other
coefficients are the fit of the remaining rows.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from operator import sub

from purereg.design.batch import Batch, by_label
from purereg.design.columns import SeparatedLevel
from purereg.design.levels import Levels
from purereg.design.preparation import in_none
from purereg.design.stream import Stream
from purereg.families import Family


def set_aside(stream: Stream, family: Family) -> tuple[Stream, list[SeparatedLevel]]:
    """The remaining rows, and the levels. Leaving one out may leave another with one outcome."""
    design = stream.design
    # A term of categories alone can move all the rows of any of their levels, and no others.
    alone = sorted({factor for e in design.effects if not e.powers for factor in e.factors})
    remaining, separated = stream, list[SeparatedLevel]()
    if not (alone and family.limits):
        return remaining, separated
    counts = stream.reduce(partial(_rows_off_limits, family, alone))
    stream.tally.check_fit(design)
    levels = list(map(Levels.of, stream.tally.levels))
    while found := _at_a_limit(counts, levels, len(family.limits)):
        separated += found
        remaining = stream.where(partial(_without, levels, tuple(separated)))
        counts = remaining.reduce(partial(_rows_off_limits, family, alone))
        if counts is None or (family.categorical and _lacks_a_class(counts, family)):
            from purereg.solvers.separation import separated_by

            factors = dict.fromkeys(level.factor for level in separated)
            raise separated_by([design.factors[factor].spelled() for factor in factors], family)
    return remaining, separated


def levels_at_a_limit(stream: Stream, family: Family, factors: list[int]) -> list[SeparatedLevel]:
    """Of these factors."""
    if not (factors and family.limits):
        return []
    counts = stream.reduce(partial(_rows_off_limits, family, factors))
    return _at_a_limit(counts, list(map(Levels.of, stream.tally.levels)), len(family.limits))


def _rows_off_limits(family: Family, factors: list[int], batch: Batch) -> Counter[SeparatedLevel]:
    """For each level and each limit, how many rows have another outcome. Past those, all rows."""
    distances = family.distances(batch.outcomes(family.classes))
    at_limits = [distance.apply("equal", 0.0) for distance in distances]
    counts = Counter[SeparatedLevel]()
    for factor in factors:
        codes, labels = batch.factors[factor][:2]
        sizes, *at = batch.backend.group_sums(at_limits, codes, len(labels), False)[0].columns()
        for limit, there in enumerate([*at, [0.0] * len(labels)]):
            for label, rows in zip(labels, map(sub, sizes, there)):
                if rows:
                    counts[SeparatedLevel(factor, label, limit)] += int(rows)
    return counts


def _lacks_a_class(counts: Counter[SeparatedLevel], family: Family) -> bool:
    """Whether every row that remains has another outcome than some class."""
    totals = Counter[int]()
    for level, rows in counts.items():
        totals[level.limit] += rows
    classes = len(family.limits)
    return any(totals[limit] == totals[classes] for limit in range(classes))


def _at_a_limit(
    counts: Counter[SeparatedLevel], levels: list[Levels], limits: int
) -> list[SeparatedLevel]:
    """The levels that have rows, and none but at one limit."""
    off: dict[tuple[int, int], set[int]] = {}
    for factor, label, limit in counts:
        off.setdefault((factor, levels[factor].position(label) or 0), set()).add(limit)
    return [
        SeparatedLevel(factor, levels[factor].labels[level], limit)
        for (factor, level), missed in sorted(off.items())
        for limit in range(limits)
        if limit not in missed
    ]


def _without(levels: list[Levels], separated: Sequence[SeparatedLevel], batch: Batch) -> Batch:
    masks = []
    for factor in {level.factor for level in separated}:
        known, column = levels[factor], batch.factors[factor]
        aside = {known.position(level.label) for level in separated if level.factor == factor}
        masks.append(by_label(column, [known.position(label) in aside for label in column.labels]))
    return batch.where(in_none(masks))
