"""Average predictions with one input set to each of some values, and their differences."""

from collections.abc import Iterator
from itertools import combinations
from numbers import Real
from typing import Any

from purereg.data.cells import number_label
from purereg.data.chunk import Kind
from purereg.data.names import suggestion
from purereg.design.levels import Levels
from purereg.errors import PureregError, UsageError, listed, option, quoted
from purereg.execution.dataset import Dataset
from purereg.model.saved import Saved
from purereg.questions.averages import Average, Averaging, Entry, strata
from purereg.questions.estimates import holm
from purereg.questions.inputs import Input, Value
from purereg.questions.totals import Wanted, totals_of
from purereg.report.tables import Column, Table

# So many values make about 20,000 pairs, which is more than anyone reads.
_MOST_PAIRED = 200


def average_predictions(
    saved: Saved,
    data: Dataset,
    of: str,
    values: Any = None,
    by: str | None = None,
    level: float | None = None,
    pairwise: bool = False,
) -> Table:
    """Without `values`, at each level. The other inputs stay as they are in each row."""
    predictor, input = saved.predictor, Input.of(saved, of)
    settings = dict(_settings(input, values))
    if pairwise and not 2 <= len(settings) <= _MOST_PAIRED:
        raise UsageError(
            f"{option('pairwise')} compares from 2 to {_MOST_PAIRED} values, and there are "
            f"{len(settings):,}. Choose them with {option('at')}."
        )
    groups, tally = totals_of(predictor, data, [Wanted(input, list(settings))], by)
    averaging = Averaging(saved, data, tally, by, level or saved.report.level)
    layers = list(strata(saved, list(groups), by))
    averages = {
        value: [Average.of(predictor, groups[g][of, value], outcome) for g, outcome, _ in layers]
        for value in settings
    }
    entries = []
    if not pairwise:
        shift = predictor.matrix.basis.shift[-1] * predictor.unit
        for value, shown in settings.items():
            for (_, _, labels), average in zip(layers, averages[value]):
                mean = average._replace(value=average.value + shift)
                entries.append(Entry({"term": of, "value": shown} | labels, mean))
        return averaging.table(entries, [Column("value", of, _label)], "The average of", False)

    for first, second in combinations(settings, 2):
        contrast = f"{_label(settings[second])} - {_label(settings[first])}"
        for (_, _, labels), a, b in zip(layers, averages[first], averages[second]):
            entries.append(Entry({"term": of, "contrast": contrast} | labels, b.minus(a)))
    table = averaging.table(entries, [Column("contrast", of)], "Differences in the average of")
    for row, adjusted in zip(table.rows, holm(table.column("p_value"))):
        row["p_value"] = adjusted
    if predictor.covariance is not None:
        table.footer += "\nThe p-values are adjusted by Holm's method, and the intervals are not."
    return table


def _settings(input: Input, given: Any) -> Iterator[tuple[Value, Value]]:
    """Each value as the column holds it, and as the table shows it."""
    if given is None and not input.levels and not input.is_binary:
        raise UsageError(
            f"{quoted(input.name)} has no levels. Give the values to set it to with {option('at')}."
        )
    items = input.listed_in((input.levels or [0, 1]) if given is None else given)
    if not items:
        raise UsageError(f"{option('at')} takes at least one value.")
    for item in items:
        value = input.value(item)
        if input.is_closed:
            level = _level(input, _label(value))
            yield input.value(level), level
        else:
            is_spelled = input.kind in (Kind.DATE, Kind.BOOLEAN) and not isinstance(item, Real)
            yield value, str(item) if is_spelled else value


def _level(input: Input, label: str) -> str:
    position = Levels(input.levels).position(label)
    if position is None:
        known = listed(list(map(quoted, input.levels)))
        raise PureregError(
            f"The model has not seen the category {quoted(label)} of {quoted(input.name)}."
            f"{suggestion(label, input.levels)}\nIt knows {known}."
        )
    return input.levels[position]


def _label(value: Value) -> str:
    return value if isinstance(value, str) else number_label(value)
