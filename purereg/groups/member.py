"""One group's model by itself: an ordinary model, fitted under the condition of that group."""

from copy import copy
from typing import Any

from purereg.design.where import Where
from purereg.formula.nodes import Node, number
from purereg.model.saved import Saved

_EXACT_INTEGERS = 2**53


def within_group(column: str, key: Any, saved: Saved) -> Saved:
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
