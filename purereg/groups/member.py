"""One group's model by itself: an ordinary model, fitted under the condition of that group."""

from copy import copy
from functools import partial
from typing import Any

from purereg.design.where import Where
from purereg.formula.nodes import Node, number
from purereg.model.model import Model
from purereg.model.saved import Saved

_EXACT_INTEGERS = 2**53


class Member(Model):
    def __init__(self, model: Model, column: str, key: Any) -> None:
        super().__init__(partial(_within, model, column, key), model._backend, (), model._inputs)
        self._model = model  # which may know its coefficients without making its report

    @property
    def coefficients(self) -> dict[str, Any]:
        return self._model.coefficients

    @property
    def std_errors(self) -> dict[str, float | None]:
        return self._model.std_errors


def _within(model: Model, column: str, key: Any) -> Saved:
    saved, predictor = model._saved, model._saved.predictor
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
