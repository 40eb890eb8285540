"""Average marginal effects: what each input does to the prediction, averaged over some rows."""

from collections.abc import Iterator, Sequence

from purereg.errors import PureregError, listed, option
from purereg.execution.dataset import Dataset
from purereg.model.predictor import needs_absorbed_errors
from purereg.model.saved import Saved
from purereg.questions.averages import Average, Averaging, Entry, strata
from purereg.questions.inputs import Input, Value
from purereg.questions.sample import Total
from purereg.questions.totals import Key, Wanted, totals_of
from purereg.report.tables import Column, Table

SLOPE = "slope"
_ZERO_AND_ONE = (0.0, 1.0)


def average_effects(
    saved: Saved,
    data: Dataset,
    of: Sequence[str] = (),
    by: str | None = None,
    level: float | None = None,
) -> Table:
    """A slope for a number, and differences from the baseline for a category or a 0/1 column."""
    inputs = [Input.of(saved, name) for name in _names(saved, of)]
    if not inputs:
        raise PureregError("The model has no inputs, so there are no effects.")
    groups, tally = totals_of(saved.predictor, data, list(map(_wanted, inputs)), by)
    entries, jumping = [], []
    for input in inputs:
        contrasts = _contrasts(input, list(groups.values()), tally.used)
        if not contrasts and input.has_slope and input.steps:
            jumping.append(input.name)
        for contrast, ends in contrasts.items() or [(SLOPE, None)]:
            for group, outcome, labels in strata(saved, list(groups), by):
                average = _effect(saved, input, ends, groups[group], outcome)
                entries.append(Entry({"term": input.name, "contrast": contrast} | labels, average))
    columns = [Column("term", "Input"), Column("contrast", "Contrast", is_label=True)]
    averaging = Averaging(saved, data, tally, by, level or saved.report.level)
    table = averaging.table(entries, columns, "The average change in")
    table.notes += _notes_on_jumps(jumping)
    return table


def _names(saved: Saved, of: Sequence[str]) -> list[str]:
    """Under the identity link, absorbed effects cancel from the change in any other input."""
    design = saved.predictor.design
    absorbed = {name for node in design.absorbed for name in node.columns()}
    if absorbed and not saved.predictor.family.least_squares:
        raise needs_absorbed_errors("Marginal effects under this link")
    if not absorbed.isdisjoint(of):
        raise needs_absorbed_errors("Marginal effects of an absorbed column")
    return [name for name in dict.fromkeys(of or design.inputs) if name not in absorbed]


def _wanted(input: Input) -> Wanted:
    if input.levels:
        return Wanted(input, list(map(input.value, input.levels)))
    if input.is_binary is False or not input.kind.numeric:
        return Wanted(input, slope=input.has_slope)
    # Only the end of the pass tells which of the two is needed.
    return Wanted(input, _ZERO_AND_ONE, input.has_slope, if_binary=True)


def _contrasts(
    input: Input, groups: Sequence[dict[Key, Total]], rows: int
) -> dict[str, tuple[Value, Value]]:
    """By name, each with the value that is compared and the baseline."""
    if input.levels:
        baseline, *others = input.levels
        return {f"{n} - {baseline}": (input.value(n), input.value(baseline)) for n in others}
    binary = (totals[input.name, 0.0] for totals in groups if (input.name, 0.0) in totals)
    return {"1 - 0": (1.0, 0.0)} if sum(total.rows for total in binary) == rows else {}


def _effect(
    saved: Saved,
    input: Input,
    ends: tuple[Value, Value] | None,
    totals: dict[Key, Total],
    outcome: int,
) -> Average:
    if ends is not None:
        to, start = (Average.of(saved.predictor, totals[input.name, v], outcome) for v in ends)
        return to.minus(start)
    if input.levels:
        return Average(problem="it has only one level")
    if not input.has_slope:
        return Average(problem=f"it acts in steps, so compare its means with {option('at')}")
    return Average.of(saved.predictor, totals[input.name, None], outcome)


def _notes_on_jumps(names: list[str]) -> Iterator[str]:
    if names:
        yield (
            f"The prediction also jumps with {listed(names)}, which a slope does not count. "
            "The means at chosen values show that."
        )
