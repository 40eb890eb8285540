"""The range of each input to draw over, and the typical value at which to hold it."""

import math
from collections import Counter
from statistics import median_low
from typing import Any, NamedTuple

from purereg.data.chunk import Kind
from purereg.data.convert import date_label
from purereg.design.design import source_of
from purereg.design.levels import Levels
from purereg.errors import PureregError, listed, quoted
from purereg.formula.nodes import Node
from purereg.model.saved import Saved
from purereg.plots.sample import Sample
from purereg.report.numbers import readable

# Evenly spread values reach this many standard deviations from their mean.
_REACH = math.sqrt(3)
_INVERSES: dict[str, Any] = {
    "log": math.exp,
    "log10": lambda x: 10**x,
    "log1p": math.expm1,
    "sqrt": lambda x: max(x, 0.0) ** 2,
}


class Input(NamedTuple):
    name: str
    kind: Kind
    typical: Any
    low: float = 0.0
    high: float = 0.0
    levels: Levels | None = None

    def grid(self, count: int) -> list[float]:
        return [self.low + (self.high - self.low) * i / (count - 1) for i in range(count)]

    def value_of(self, label: str) -> Any:
        return float(label) if self.kind.numeric else label

    def level_of(self, value: Any) -> int | None:
        label = repr(value) if self.kind.numeric else value
        return self.levels.position(label) if self.levels else None

    def spelled(self) -> str:
        if self.kind is Kind.DATE:
            return f"{self.name} = {date_label(str(self.typical))}"
        return f"{self.name} = {readable(self.typical, 4) if self.kind.numeric else self.typical}"


def factor_columns(saved: Saved) -> dict[str, Levels]:
    columns = saved.predictor.columns
    nodes = map(source_of, columns.design.factors)
    return {
        node.text: levels for node, levels in zip(nodes, columns.levels) if node.kind == "column"
    }


def describe_inputs(saved: Saved, sample: Sample | None) -> list[Input]:
    design, factors, inputs = saved.predictor.design, factor_columns(saved), []
    for name in design.inputs:
        kind, levels = design.request.kinds[name], factors.get(name)
        if levels:
            found = Input(name, kind, None, levels=levels)
            commonest = sample and Counter(sample.values[name]).most_common(1)[0][0]
            inputs.append(
                found._replace(typical=commonest if sample else found.value_of(levels.labels[0]))
            )
        elif sample:
            values = sample.values[name]
            inputs.append(Input(name, kind, median_low(values), min(values), max(values)))
        else:
            inputs.append(Input(name, kind, *_without_data(saved, name)))
    return inputs


def held(inputs: list[Input]) -> str:
    values = listed([i.spelled() for i in inputs], 10)
    return f"Held at typical values, in the fit but not in the points: {values}." if inputs else ""


def _without_data(saved: Saved, name: str) -> tuple[float, float, float]:
    column = Node("column", name)
    # A range taken on a logarithm or root stays where that is defined, so those come first.
    forms = [*((Node("call", f, (column,)), g) for f, g in _INVERSES.items()), (column, float)]
    for node, inverse in forms:
        if node.spelled() in saved.typical:
            mean, deviation = saved.typical[node.spelled()]
            return (
                inverse(mean),
                inverse(mean - _REACH * deviation),
                inverse(mean + _REACH * deviation),
            )
    raise PureregError(f"The model does not record the range of {quoted(name)}. Pass the data too.")
