"""Some rows as plain lists, and a model's results for them."""

from collections.abc import Callable
from typing import Any

from purereg.algebra import PYTHON, Backend, Matrix
from purereg.data.chunk import Chunk
from purereg.data.convert import encode
from purereg.design.batch import Batch
from purereg.model.predictor import Predictor, Results
from purereg.model.row_results import RowJob

Values = dict[str, list[Any]]  # by column: numbers, or labels


def evaluate(predictor: Predictor, values: Values, compute: Callable[[Batch], Results]) -> Values:
    """The results for some rows: NaN for a combination of levels that the model has not seen."""
    results = RowJob(predictor, compute).results(as_chunk(values, PYTHON), PYTHON)[0]
    return {name: column.column() for name, column in results.items()}


def as_chunk(values: Values, backend: Backend) -> Chunk:
    columns = {
        name: encode(column, backend) if isinstance(column[0], str) else Matrix(column).on(backend)
        for name, column in values.items()
    }
    return Chunk(len(next(iter(values.values()))), columns, lambda _: "In the plot")
