"""One group's model by itself: an ordinary model, fitted under the condition of that group."""

from copy import copy
from functools import cached_property
from typing import Any

from purereg.design.where import Where
from purereg.formula.nodes import Node, number
from purereg.model.applied import Applied
from purereg.model.model import Model
from purereg.model.saved import Draft, Saved

_EXACT_INTEGERS = 2**53


class Member(Model):
    """There may be thousands, so it takes as few steps to make as it can."""

    def __init__(self, draft: Draft, groups: Applied, column: str, key: Any) -> None:
        self._draft, self._backend, self._inputs = draft, groups._backend, groups._inputs
        self._column, self._key = column, key

    @cached_property
    def _saved(self) -> Saved:
        return _within(self._column, self._key, self._draft.saved)


def _within(column: str, key: Any, saved: Saved) -> Saved:
    predictor = saved.predictor
    if predictor.design.by_position:  # an array has no column of groups
        return saved
    design, columns = copy(predictor.design), copy(predictor.columns)
    membership = Where(Node("==", "", (Node("column", column), _literal(key))))
    design.request = design.request._replace(where=membership.both(design.request.where))
    columns.design = design
    matrix = predictor.matrix._replace(columns=columns)
    return saved._replace(predictor=predictor._replace(matrix=matrix))


def _literal(key: Any) -> Node:
    """A number matches however it is spelled, unless a float cannot hold it."""
    is_number = type(key) is float or (type(key) is int and abs(key) < _EXACT_INTEGERS)
    return number(key) if is_number else Node("text", str(key))
