"""The range of each input to draw over, and the typical value at which to hold it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median_low
from typing import Any, NamedTuple

from purereg.data.chunk import Kind
from purereg.data.convert import date_label
from purereg.design.design import Design, source_of
from purereg.design.levels import Levels
from purereg.errors import PureregError, UsageError, listed, option, quoted
from purereg.formula.nodes import Node
from purereg.model.saved import Saved
from purereg.plots.means import predicted
from purereg.plots.sample import Sample
from purereg.plots.values import Values
from purereg.report.numbers import readable

# Evenly spread values reach this many standard deviations from their mean.
_REACH = math.sqrt(3)
_INVERSES: dict[str, Any] = {
    "log": math.exp,
    "log2": lambda x: 2**x,
    "log10": lambda x: 10**x,
    "log1p": math.expm1,
    "sqrt": lambda x: max(x, 0.0) ** 2,
}
_TRUTHS = Levels(["False", "True"])


class Input(NamedTuple):
    name: str
    kind: Kind
    typical: Any
    low: float = 0.0
    high: float = 0.0
    levels: Levels | None = None

    @property
    def labels(self) -> list[str]:
        return self.levels.labels if self.levels else []

    def grid(self, count: int) -> list[float]:
        return [self.low + (self.high - self.low) * i / (count - 1) for i in range(count)]

    def value_of(self, label: str) -> Any:
        if self.levels is _TRUTHS:
            return float(self.labels.index(label))
        return float(label) if self.kind.numeric else label

    def level_of(self, value: Any) -> int | None:
        if self.levels is _TRUTHS:
            return int(value)
        label = repr(value) if self.kind.numeric else value
        return self.levels.position(label) if self.levels else None

    def spelled(self) -> str:
        if self.levels is _TRUTHS:
            return f"{self.name} = {bool(self.typical)}"
        if self.kind is Kind.DATE:
            return f"{self.name} = {date_label(str(self.typical))}"
        return f"{self.name} = {readable(self.typical, 4) if self.kind.numeric else self.typical}"


def term_inputs(design: Design) -> list[str]:
    """The inputs, without those that stand only in the offset."""
    parts = (part for term in design.terms.terms for part in term)
    return list(dict.fromkeys(name for part in parts for name in part.columns()))


def is_category(design: Design, name: str) -> bool:
    is_number = design.request.kinds[name] in (Kind.NUMBER, Kind.DATE)
    return not is_number or Node("column", name) in map(source_of, design.factors)


def describe_inputs(saved: Saved, sample: Sample | None, first: Sequence[str]) -> list[Input]:
    """Those named `first`, then numbers, then categories, and last what is only in the offset."""
    design = saved.predictor.design
    in_terms = sorted(term_inputs(design), key=lambda name: is_category(design, name))
    commonest = _commonest_levels(design, sample) if sample else {}
    inputs = []
    for name in dict.fromkeys([*first, *in_terms, *design.inputs]):
        kind = design.request.kinds[name]
        if is_category(design, name):
            found = Input(name, kind, None, levels=_levels(saved, sample, name))
            baseline = found.value_of(found.labels[0])
            inputs.append(found._replace(typical=commonest.get(name, baseline)))
        elif sample:
            values = sample.values[name]
            inputs.append(Input(name, kind, median_low(values), min(values), max(values)))
        else:
            inputs.append(Input(name, kind, *_without_data(saved, name)))
    return [_middle_of_ties(saved, sample, found, inputs) for found in inputs] if sample else inputs


def check_shown(named: Sequence[str], shown: Sequence[Input | None]) -> None:
    names = [found.name for found in shown if found]
    if unused := [name for name in named if name not in names]:
        raise UsageError(
            f"This plot has no place for {quoted(unused[0])}. Name one input, with or without a "
            "small category, or for a surface two numbers, with "
            f"{option('input', keyword='inputs')}."
        )


def holding(inputs: Sequence[Input], varied: Values) -> Values:
    """Rows with the varied values, in which these inputs have their typical ones."""
    size = len(next(iter(varied.values())))
    return varied | {held.name: [held.typical] * size for held in inputs}


def held_remark(inputs: Sequence[Input]) -> str:
    return f"Held at typical values: {listed([i.spelled() for i in inputs])}." if inputs else ""


def source_remarks(sample: Sample | None, along: Input) -> list[str]:
    if sample:
        return sample.remarks
    if along.levels:
        return []
    return ["Drawn without the data, over the range that its spread suggests."]


def _levels(saved: Saved, sample: Sample | None, name: str) -> Levels:
    columns = saved.predictor.columns
    for factor, levels in zip(columns.design.factors, columns.levels):
        if source_of(factor) == Node("column", name):
            return levels
    if columns.design.request.kinds[name] is Kind.BOOLEAN:
        return _TRUTHS
    if sample is None:  # text that only a condition reads
        raise PureregError(
            f"The model does not record the values of {quoted(name)}. Pass the data too."
        )
    return Levels.of(sample.values[name])


def _interacting(design: Design) -> set[str]:
    factors = (design.factors[factor] for factors in design.interacting for factor in factors)
    return {name for factor in factors for name in factor.columns()}


def _commonest_levels(design: Design, sample: Sample) -> dict[str, Any]:
    """Categories that interact take their commonest combination, as not every one occurs."""
    categories = [name for name in design.inputs if is_category(design, name)]
    interacting = _interacting(design)
    groups = [[name] for name in categories if name not in interacting]
    if together := [name for name in categories if name in interacting]:
        groups.append(together)
    commonest: dict[str, Any] = {}
    for group in groups:
        counts = Counter(zip(*(sample.values[name] for name in group)))
        commonest.update(zip(group, counts.most_common(1)[0][0]))
    return commonest


def _middle_of_ties(saved: Saved, sample: Sample, own: Input, inputs: list[Input]) -> Input:
    """Of equally common levels, as a panel's are, the typical one has the median prediction."""
    if not own.levels or own.name in _interacting(saved.predictor.design):
        return own
    counts = Counter(sample.values[own.name])
    tied = sorted(value for value, count in counts.items() if count == counts[own.typical])
    if len(tied) == 1:
        return own
    others = [other for other in inputs if other is not own]
    means = predicted(saved, holding(others, {own.name: tied})).mean[:, 0]
    return own._replace(typical=tied[means.argsort(kind="stable")[(len(tied) - 1) // 2]])


def _without_data(saved: Saved, name: str) -> tuple[float, float, float]:
    """A number's typical, lowest and highest value, from what the model keeps of it."""
    column = Node("column", name)
    for part, spline in saved.predictor.design.terms.learned.items():
        if part.children[0] == column:  # its first and last knot are the ends of the range
            return median_low(spline.state), spline.state[0], spline.state[-1]
    # A range taken on a logarithm or root stays where that is defined, so those come first.
    forms = [*((Node("call", f, (column,)), g) for f, g in _INVERSES.items()), (column, float)]
    for node, inverse in forms:
        if node.spelled() in saved.typical:
            mean, deviation = saved.typical[node.spelled()]
            reach = _REACH * deviation
            return inverse(mean), inverse(mean - reach), inverse(mean + reach)
    if name not in term_inputs(saved.predictor.design):
        return 1.0, 0.5, 2.0  # an offset is held at one unit of exposure
    raise PureregError(f"The model does not record the range of {quoted(name)}. Pass the data too.")
