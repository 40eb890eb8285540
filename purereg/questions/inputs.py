"""The columns that a model's predictions depend on, and the values that they can be set to."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

from purereg.data.cells import number_label
from purereg.data.chunk import Kind
from purereg.data.dates import to_days
from purereg.data.names import suggestion
from purereg.design.design import source_of
from purereg.design.evaluation import is_smooth, meaning_of
from purereg.errors import PureregError, UsageError, listed, option, quoted
from purereg.formula.nodes import LOGIC, Node
from purereg.model.saved import Saved

Value = float | str  # a number, a date in days, or a label
# For a column of text that only conditions use: any label that they do not name.
OTHER = "(other)"
# A column of zeros and ones has the variance p (1 − p), to this rounding.
_BINARY_VARIANCE = 1e-9


class Input(NamedTuple):
    name: str
    kind: Kind
    levels: list[str]  # if it is a category, with the baseline first
    is_closed: bool  # whether the model knows no other levels
    is_binary: bool | None  # whether it held only 0 and 1. None if the model does not tell.
    smooth: list[Node]  # the variables and the offset that have a slope in it
    steps: list[Node]  # those that only jump
    has_slope: bool

    @classmethod
    def of(cls, saved: Saved, name: Any) -> "Input":
        design = saved.predictor.design
        if (
            not isinstance(name, str)
            or name not in design.request.kinds
            or name not in design.inputs
        ):
            raise PureregError(
                f"The model has no input {quoted(str(name))}.{suggestion(str(name), design.inputs)}"
                f"\nIts inputs are: {listed(list(map(quoted, design.inputs)), 12) or 'none'}."
            )
        kind = design.request.kinds[name]
        sources = list(map(source_of, design.factors))
        numbers = filter(None, [*design.variables, design.terms.offset])
        own = [node for node in numbers if name in node.columns()]
        steps = [node for node in own if _only_jumps(node, name)]
        smooth = [node for node in own if is_smooth(node, name)]
        has_slope = bool(smooth) and len(smooth) + len(steps) == len(own)
        steps += [node for node in design.factors if name in node.columns()]
        is_truth = _stands_as_condition(name, steps)
        if is_closed := Node("column", name) in sources:
            factor, columns = sources.index(Node("column", name)), saved.predictor.columns
            separated = [level.label for level in columns.separated if level.factor == factor]
            levels = [*columns.levels[factor].labels, *separated]
        elif kind is Kind.BOOLEAN or (is_truth and not kind.numeric):
            levels = ["False", "True"]
        else:
            levels = [] if kind.numeric else _compared_with(name, steps)
        is_binary = is_truth or _is_binary(saved, name)
        return cls(name, kind, levels, is_closed, is_binary, smooth, steps, has_slope)

    def value(self, given: Any) -> Value:
        """What the column holds where it is the given number, date or label."""
        is_number = isinstance(given, Real) and not isinstance(given, bool)
        if not self.kind.numeric:
            return number_label(float(given)) if is_number else str(given)
        read = to_days if self.kind is Kind.DATE else meaning_of
        number = float(given) if is_number else read(str(given))
        if number is None or not math.isfinite(number):
            wanted = "ISO dates, such as 2024-01-31" if self.kind is Kind.DATE else "numbers"
            raise UsageError(
                f"For {quoted(self.name)}, {option('at')} takes {wanted}, not {quoted(str(given))}."
            )
        return number

    def listed_in(self, given: Any) -> list[Any]:
        """One value or several, of which a text may list some with commas, unless it is a level."""
        several = isinstance(given, Iterable) and not isinstance(given, str)
        found = []
        for item in given if several else [given]:
            is_list = isinstance(item, str) and item not in self.levels
            found += [part.strip() for part in item.split(",")] if is_list else [item]
        return found


def _only_jumps(node: Node, name: str) -> bool:
    """Whether the column reaches the node only through conditions and parts of dates."""
    if is_smooth(node, name):
        return name not in node.columns()
    is_the_step = all(is_smooth(child, name) for child in node.children)
    return is_the_step or all(_only_jumps(child, name) for child in node.children)


def _stands_as_condition(name: str, steps: Sequence[Node]) -> bool:
    """As in `!a` or `a & b`, where it can only be true or false."""
    nodes = (node for step in steps for node in step.walk())
    return any(node.kind in LOGIC and Node("column", name) in node.children for node in nodes)


def _compared_with(name: str, conditions: Sequence[Node]) -> list[str]:
    """The labels that conditions tell apart."""
    texts = [
        operand.text
        for condition in conditions
        for node in condition.walk()
        if node.kind in ("==", "!=") and Node("column", name) in node.children
        for operand in node.children
        if operand.kind == "text"
    ]
    return [OTHER, *dict.fromkeys(texts)] if texts else []


def _is_binary(saved: Saved, name: str) -> bool | None:
    if name not in saved.typical:
        return None
    mean, deviation = saved.typical[name]
    return abs(deviation * deviation - mean * (1 - mean)) < _BINARY_VARIANCE
