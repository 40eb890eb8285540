"""Some usable rows, with the formula's variables and factors evaluated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories
from purereg.data.convert import first_row
from purereg.design.levels import Levels
from purereg.design.sides import Side
from purereg.errors import PureregError, listed, quoted
from purereg.families import Outcomes


class Batch(NamedTuple):
    size: int
    backend: Backend
    numbers: list[Matrix]  # panels that hold the variables in order
    factors: list[Categories]
    response: Any  # a Matrix, Categories for classes, or None
    sides: dict[Side, Any]  # each a Matrix, or Categories
    kept: Matrix | None  # the rows' positions in their chunk, if some were left out

    @property
    def weights(self) -> Matrix | None:
        return self.sides.get(Side.WEIGHTS)

    def variable(self, position: int) -> Matrix:
        return self.numbers[position] if len(self.numbers) > 1 else self.numbers[0][:, position]

    def outcomes(self, classes: Sequence[str]) -> Outcomes:
        y = _indicators(self.response, classes) if classes else self.response
        return Outcomes(y, self.weights, self.sides.get(Side.TRIALS))

    def without(self, side: Side) -> Batch:
        return self._replace(sides={s: values for s, values in self.sides.items() if s is not side})

    def map(self, change: Callable[[Matrix], Matrix], **fields: Any) -> Batch:
        """The batch with a change made to every matrix in it, and with some fields replaced."""

        def changed(value: Any) -> Any:
            if isinstance(value, Categories):
                return value._replace(codes=change(value.codes))
            if isinstance(value, list):
                return list(map(changed, value))
            if isinstance(value, dict):
                return {key: changed(item) for key, item in value.items()}
            return change(value) if isinstance(value, Matrix) else value

        return Batch(*map(changed, self))._replace(**fields)

    def on(self, backend: Backend) -> Batch:
        return self.map(lambda matrix: matrix.on(backend), backend=backend)

    def sliced(self, start: int, end: int) -> Batch:
        if start == 0 and end >= self.size:
            return self
        return self.map(lambda matrix: matrix[start:end], size=min(end, self.size) - start)

    def where(self, mask: Matrix) -> Batch:
        """The rows in which the mask is not 0."""
        rows = self.backend.nonzero(mask)
        if len(rows) == self.size:
            return self
        batch = self.map(lambda matrix: self.backend.take(matrix, rows), size=len(rows))
        return batch if self.kept is not None else batch._replace(kept=rows)


def by_label(column: Categories, values: Sequence[float]) -> Matrix:
    """For each row, the value that stands at its label's position."""
    table = Matrix.from_columns([list(map(float, values))])
    return column.codes.backend.take(table, column.codes)


def _indicators(response: Categories, classes: Sequence[str]) -> Matrix:
    """For each class but the first, a column with 1 in the rows that have it."""
    levels = Levels(classes)
    found = [levels.position(label) for label in response.labels]
    if found == [0, 1] and len(classes) == 2:
        return response.codes
    if None in found:
        row = first_row(by_label(response, [position is None for position in found]))
        if row is not None:
            label = response.labels[int(response.codes[row, 0])]
            known = listed(list(map(quoted, classes[:-1])))
            raise PureregError(
                f"The response has the class {quoted(label)}, and the model knows {known} and "
                f"{quoted(classes[-1])}."
            )
    table = [[float(position == c) for position in found] for c in range(1, len(classes))]
    return response.codes.backend.take(Matrix.from_columns(table), response.codes)
