"""From a chunk to a batch: leaving out the rows that cannot be used, and evaluating the rest."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection
from copy import copy
from typing import TYPE_CHECKING, Any

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories, Chunk, Kind
from purereg.data.convert import categorize, first_row
from purereg.design.batch import Batch, by_label
from purereg.design.design import Design, source_of
from purereg.design.evaluation import Evaluator
from purereg.design.sides import Side
from purereg.design.tally import Tally, count_levels
from purereg.errors import PureregError, listed, option, quoted
from purereg.families import Outcomes
from purereg.formula.nodes import Node, as_typed

if TYPE_CHECKING:
    from purereg.design.where import Where


def prepare(chunk: Chunk, design: Design, backend: Backend) -> tuple[Batch, Tally]:
    """The response and the side columns are evaluated if the chunk has their columns."""
    rows = _UsableRows(chunk, design, backend)
    return rows.batch(), rows.tally


def prepare_for_fit(chunk: Chunk, design: Design, backend: Backend) -> tuple[Batch, Tally]:
    """With the levels and classes counted too, as a fit has yet to learn them."""
    rows = _UsableRows(chunk, design, backend)
    batch, tally = rows.batch(), rows.tally
    tally.chunks = 1
    tally.count_matches(rows.evaluator.matches)
    return count_levels(batch, design, tally), tally


def counts_of(masks: dict[str, Matrix]) -> Counter[str]:
    return +Counter({name: int(mask.sum()) for name, mask in masks.items()})


def in_none(masks: list[Matrix]) -> Matrix:
    """1 for the rows that no mask flags."""
    return sum(masks[1:], masks[0]).apply("equal", 0.0)


class _UsableRows:
    def __init__(self, chunk: Chunk, design: Design, backend: Backend) -> None:
        self._chunk, self._design, self._backend = chunk, design, backend
        self._kept: Matrix | None = None
        self.tally = Tally()
        self.tally.rows = chunk.size
        self.tally.bare_rows = chunk.bare_rows
        if chunk.where is not None:
            self._drop_outside(chunk.where)
        self._drop_incomplete(self._chunk.gaps)
        self._drop_weightless()
        self.tally.used = self._chunk.size
        self.evaluator = Evaluator(self._chunk.columns, design.terms.learned)

    def _drop_outside(self, where: Where) -> None:
        """This comes first, so that the other rows can cause no error."""
        condition = where.condition
        self._drop_incomplete([name for name in condition.columns() if name in self._chunk.gaps])
        if self._chunk.size:
            evaluator = Evaluator(self._chunk.columns, {})
            holds = self._checked(condition, evaluator.holds(condition))
            self.tally.count_matches(evaluator.matches)
            self.tally.outside = +Counter({condition.written(as_typed): self._keep(holds)})
        self._chunk = chunk = copy(self._chunk)
        chunk.columns = {n: column for n, column in chunk.columns.items() if n not in where.own}
        chunk.gaps = {n: markers for n, markers in chunk.gaps.items() if n not in where.own}

    def _drop_incomplete(self, names: Collection[str]) -> None:
        if not names:
            return
        missing, marked = {}, {}
        for name in names:
            column, markers = self._chunk.columns[name], self._chunk.gaps[name]
            if isinstance(column, Matrix):
                missing[name] = 1.0 - column.apply("equal", column)  # NaN is not equal to itself
                continue
            missing[name] = _having(column, markers)
            if markers - {""} and self._design.request.kinds[name] is not Kind.CODE:
                marked[name] = _having(column, markers - {""})
        self.tally.missing = self.tally.missing + counts_of(missing)
        self.tally.marked = self.tally.marked + counts_of(marked)
        if marked:
            self.tally.marked_rows += self._chunk.size - int(in_none(list(marked.values())).sum())
        self.tally.incomplete += self._keep(in_none(list(missing.values())))

    def _drop_weightless(self) -> None:
        """A row of weight 0, or of no trials, says nothing."""
        for side, name in self._design.sides.items():
            weights = self._chunk.columns.get(name) if side in (Side.WEIGHTS, Side.TRIALS) else None
            if weights is None or not len(weights) or self._backend.column_stats(weights)[0, 0] > 0:
                continue
            row = first_row(weights.apply("less", 0.0))
            if row is not None:
                what = "weight" if side is Side.WEIGHTS else "number of trials"
                raise PureregError(
                    f"{self._chunk.locate(row)}, column {quoted(name)}: the {what} "
                    f"{weights[row, 0]:g} is negative. Use 0 to leave a row out."
                )
            if side is Side.WEIGHTS:
                self.tally.weightless += self._keep(weights)
            else:
                self.tally.untried += self._keep(weights)

    def batch(self) -> Batch:
        chunk, design = self._chunk, self._design
        if chunk.panel is not None:
            numbers = [chunk.panel]
        else:
            numbers = list(map(self._numbers, design.variables))
        numbers = numbers or [Matrix.zeros(chunk.size, 0, self._backend)]
        factors = list(map(self._categories, design.factors))
        sides = self._sides()
        response = self._response(sides.get(Side.TRIALS))
        return Batch(chunk.size, self._backend, numbers, factors, response, sides, self._kept)

    def _sides(self) -> dict[Side, Any]:
        columns, design = self._chunk.columns, self._design
        sides = {side: columns[name] for side, name in design.side_columns if name in columns}
        if design.terms.offset is not None:
            sides[Side.OFFSET] = self._numbers(design.terms.offset)
        if Side.WEIGHTS in sides and self._chunk.size:
            self.tally.log_weights = sides[Side.WEIGHTS].apply("log").sum()
        for side, column in sides.items():
            if side.holds_labels and not side.holds_clusters and isinstance(column, Matrix):
                sides[side] = categorize(column)
        if design.absorbed:
            sides[Side.ABSORBED] = list(map(self._values, design.absorbed))
        return sides

    def _response(self, trials: Matrix | None) -> Matrix | Categories | None:
        node, family = self._design.terms.response, self._design.family
        if not all(name in self._chunk.columns for name in self._design.response_columns):
            return None
        if family.categorical:
            return self._categories(node)
        y = self._numbers(node)
        outside = family.outside(Outcomes(y, None, trials))
        if outside is not None and (row := first_row(outside)) is not None:
            raise PureregError(
                f"{self._chunk.locate(row)}: {node.spelled()} is {y[row, 0]:g}, and "
                f"{option('family', family.name)} needs {family.domain}.\n"
                "Correct the row, or choose a family that allows it."
            )
        return y

    def _numbers(self, node: Node) -> Matrix:
        values = self.evaluator.values(node)
        return values if node.kind == "column" else self._checked(node, values)

    def _checked(self, node: Node, values: Matrix) -> Matrix:
        if math.isfinite(values.sum()):
            return values
        row = first_row(1.0 - abs(values).apply("less", math.inf))
        if row is not None:
            given = [
                f"{name} is {_shown(self._chunk.columns[name], row)}" for name in node.columns()
            ]
            raise PureregError(
                f"{self._chunk.locate(row)}: {node.spelled()} has no finite value where "
                f"{listed(given)}.\nCorrect the row, mark the value as missing with "
                f"{option('na')}, or use a term that suits it, as log1p does for zeros."
            )
        return values

    def _categories(self, factor: Node) -> Categories:
        column = self._values(source_of(factor))
        return column if isinstance(column, Categories) else categorize(column)

    def _values(self, node: Node) -> Matrix | Categories:
        return self._chunk.columns[node.text] if node.kind == "column" else self._numbers(node)

    def _keep(self, mask: Matrix) -> int:
        """Go on with the rows where the mask is not 0, and give the number of the others."""
        rows = self._backend.nonzero(mask)
        dropped = self._chunk.size - len(rows)
        if dropped:
            self._kept = rows if self._kept is None else self._backend.take(self._kept, rows)
            self._chunk = self._chunk.take(rows)
        return dropped


def _shown(column: Matrix | Categories, row: int) -> str:
    if isinstance(column, Matrix):
        return f"{column[row, 0]:g}"
    return quoted(column.label_at(row))


def _having(column: Categories, labels: frozenset[str]) -> Matrix:
    return by_label(column, [label in labels for label in column.labels])
