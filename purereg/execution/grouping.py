"""Dealing whole groups of rows into the parts of a split and into folds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from purereg.algebra import Matrix
from purereg.data.cells import TRUTH_VALUES, exact_value, number_label
from purereg.data.chunk import Categories
from purereg.data.convert import categorize
from purereg.data.folds import deal_groups
from purereg.design.batch import by_label
from purereg.design.cells import sizes_of
from purereg.design.sides import Side
from purereg.errors import PureregError, counted, option, quoted
from purereg.execution.shard import Holdout, Shard


def group_sizes(shard: Shard) -> Iterator[Counter[str]]:
    """The usable rows of each group."""
    for ((batch, _),) in shard.prepared():
        groups, sizes = batch.sides[Side.FOLD_BY], Counter[str]()
        for label, size in zip(groups.labels, sizes_of(groups.codes, len(groups.labels))):
            if size:
                sizes[_key(label)] += int(size)
        yield sizes


def with_groups(holdout: Holdout, counts: Iterable[Counter[str]], column: str) -> Holdout:
    shares, folds, seed, *_ = holdout
    sizes = Counter[str]()
    for more in counts:
        sizes.update(more)
    if not sizes:  # which the fit will explain
        return holdout
    held_out: dict[str, int] = {}
    if shares:
        _check_enough(
            len(sizes), len(shares), column, f"the {len(shares)} parts of the split", "split"
        )
        parts = deal_groups(sizes, shares, f"{seed} split")
        held_out = {group: part for group, part in parts.items() if part}
    if not folds:
        return holdout._replace(group_parts=held_out)
    training = {group: size for group, size in sizes.items() if group not in held_out}
    _check_enough(len(training), folds, column, f"{folds} folds", "folds")
    by_fold = deal_groups(training, [1] * folds, f"{seed} folds")
    return holdout._replace(group_parts=held_out, group_folds=by_fold)


def by_group(column: Any, numbers: Mapping[str, int]) -> Matrix:
    """For each row its group's number, or else 0."""
    groups = column if isinstance(column, Categories) else categorize(column)
    return by_label(groups, [numbers.get(_key(label), 0) for label in groups.labels])


def group_keys(groups: Categories) -> list[str]:
    """Each row's group."""
    keys = list(map(_key, groups.labels))
    return [keys[int(code)] for code in groups.codes.column()]


def _key(label: str) -> str:
    """One spelling for a value, as files and frames write numbers and truth in different ways."""
    value = exact_value(label)
    if value is None:
        return number_label(TRUTH_VALUES[label]) if label in TRUTH_VALUES else label
    plain = number_label(float(value))
    return plain if exact_value(plain) == value else label


def _check_enough(groups: int, needed: int, column: str, places: str, setting: str) -> None:
    if groups < needed:
        raise PureregError(
            f"Column {quoted(column)} has {counted(groups, 'group')} to deal, which cannot fill "
            f"{places}. Change {option(setting)}, or give {option('fold_by')} a column with more."
        )
