"""A chunk's usable rows, with the formula's variables and factors evaluated."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.data.chunk import Categories, Chunk, Kind
from purereg.data.convert import categorize, first_row
from purereg.data.names import suggestion
from purereg.design.design import Design, source_of
from purereg.design.levels import Levels
from purereg.design.tally import Tally
from purereg.errors import PureregError, listed, quoted
from purereg.formula.nodes import Node

FOLD = "\0fold"  # the name of a column that no table can have


class Batch(NamedTuple):
    size: int
    backend: Backend
    numbers: list[Matrix]  # panels that hold the variables in order
    factors: list[Categories]
    response: Any  # a Matrix, Categories for two classes, or None
    weights: Matrix | None
    cluster: Categories | None
    folds: Matrix | None
    kept: Matrix | None  # the rows' positions in the chunk, if some were left out

    def variable(self, position: int) -> Matrix:
        return self.numbers[position] if len(self.numbers) > 1 else self.numbers[0][:, position]

    def map(self, change: Callable[[Matrix], Matrix], **fields: Any) -> Batch:
        def changed(value: Any) -> Any:
            if isinstance(value, Categories):
                return value._replace(codes=change(value.codes))
            if isinstance(value, list):
                return list(map(changed, value))
            return change(value) if isinstance(value, Matrix) else value

        return Batch(*map(changed, self))._replace(**fields)

    def sliced(self, start: int, end: int) -> Batch:
        return self.map(lambda matrix: matrix[start:end], size=min(end, self.size) - start)

    def take(self, rows: Matrix) -> Batch:
        return self.map(lambda matrix: self.backend.take(matrix, rows), size=len(rows))


class Known(NamedTuple):
    """A fitted model's levels. Rows with others are an error, or are left out and counted."""

    levels: Sequence[Levels]
    strict: bool


def prepare(
    chunk: Chunk, design: Design, backend: Backend, known: Known | None = None
) -> tuple[Batch, Tally]:
    """The response, weights and cluster are evaluated if the chunk has their columns."""
    rows = _Rows(chunk, design, backend)
    rows.drop_incomplete()
    if design.weights in chunk.columns:
        rows.drop_weightless(design.weights)
    batch, tally = rows.evaluate(), rows.tally
    if known:
        batch = _without_unseen(batch, tally, design, known, rows.chunk.locate)
    elif design.factors or design.binary:
        counted = [_compacted(factor) for factor in batch.factors]
        batch = batch._replace(factors=[factor for factor, _ in counted])
        tally.levels = [counts for _, counts in counted]
        if design.binary:
            response, tally.classes = _compacted(batch.response)
            batch = batch._replace(response=response)
        tally.check_limits(design)
    tally.used = batch.size
    return batch, tally


def seen_rows(batch: Batch, design: Design, levels: Sequence[Levels]) -> tuple[Batch, Tally]:
    """Held-out rows less those with a level that training lacked, which are counted."""
    tally = Tally()
    batch = _without_unseen(batch, tally, design, Known(levels, False), str)
    return batch, tally


def outcomes(response: Categories, classes: Sequence[str]) -> Matrix:
    """1 for the positive class and 0 for the other."""
    backend, levels = response.codes.backend, Levels(classes)
    found = [levels.position(label) for label in response.labels]
    if found == [0, 1]:
        return response.codes
    by_code = Matrix.from_columns([[math.nan if p is None else float(p) for p in found]])
    values = backend.take(by_code, response.codes)
    if None in found and (row := first_row(1.0 - values.apply("equal", values))) is not None:
        raise PureregError(
            f"The response has the class {quoted(response.labels[int(response.codes[row, 0])])}, "
            f"and the model knows {quoted(classes[0])} and {quoted(classes[1])}."
        )
    return values


def _without_unseen(
    batch: Batch, tally: Tally, design: Design, known: Known, locate: Callable[[int], str]
) -> Batch:
    backend, unseen = batch.backend, {}
    for node, factor, levels in zip(design.factors, batch.factors, known.levels):
        flags = [levels.position(label) is None for label in factor.labels]
        mask = backend.take(Matrix(flags), factor.codes) if any(flags) else None
        if mask is not None and (row := first_row(mask)) is not None:
            name, label = source_of(node).spelled(), factor.labels[int(factor.codes[row, 0])]
            if known.strict:
                raise PureregError(
                    f"{locate(row)}, column {quoted(name)}: the model has not seen the category "
                    f"{quoted(label)}.{suggestion(label, levels.labels)}\nIt knows "
                    f"{listed(list(map(quoted, levels.labels)))}. "
                    "Pass --unknown empty to leave such rows without a prediction."
                )
            unseen[name] = mask
    if not unseen:
        return batch
    tally.unseen, rows = _counts(unseen), _rows_without(list(unseen.values()))
    tally.unseen_rows = batch.size - len(rows)
    batch = batch.take(rows)
    return batch if batch.kept is not None else batch._replace(kept=rows)


class _Rows:
    def __init__(self, chunk: Chunk, design: Design, backend: Backend) -> None:
        self.chunk, self._design, self._backend = chunk, design, backend
        self._kept: Matrix | None = None
        self.tally = Tally()
        self.tally.rows, self.tally.bare_rows = chunk.size, chunk.bare_rows

    def drop_incomplete(self) -> None:
        if not self.chunk.gaps:
            return
        missing, marked = {}, {}
        for name, markers in self.chunk.gaps.items():
            column = self.chunk.columns[name]
            if isinstance(column, Matrix):
                missing[name] = 1.0 - column.apply("equal", column)
                continue
            missing[name] = self._having(column, markers)
            if markers - {""} and self._design.request.kinds[name] is not Kind.CODE:
                marked[name] = self._having(column, markers - {""})
        self.tally.missing, self.tally.marked = _counts(missing), _counts(marked)
        if marked:
            self.tally.marked_rows = self.chunk.size - len(_rows_without(list(marked.values())))
        self.tally.incomplete = self._keep(_rows_without(list(missing.values())))

    def drop_weightless(self, name: str) -> None:
        weights = self.chunk.columns[name]
        if not self.chunk.size or self._backend.column_stats(weights)[0, 0] > 0:
            return
        row = first_row(weights.apply("less", 0.0))
        if row is not None:
            raise PureregError(
                f"{self.chunk.locate(row)}, column {quoted(name)}: the weight {weights[row, 0]:g} "
                "is negative. Weights are precisions: use 0 to leave a row out."
            )
        self.tally.weightless = self._keep(self._backend.nonzero(weights))

    def evaluate(self) -> Batch:
        chunk, design = self.chunk, self._design
        columns, node = chunk.columns, design.terms.response
        numbers = (
            list(map(self._numbers, design.variables)) if chunk.panel is None else [chunk.panel]
        )
        response = None
        if all(name in columns for name in design.response_columns):
            response = self._categories(node) if design.binary else self._numbers(node)
        weights = columns.get(design.weights or "")
        if weights is not None and chunk.size:
            self.tally.log_weights = weights.apply("log").sum()
        cluster = Node("column", design.cluster) if design.cluster in columns else None
        return Batch(
            chunk.size,
            self._backend,
            numbers or [Matrix.wrap([], (chunk.size, 0), self._backend)],
            list(map(self._categories, design.factors)),
            response,
            weights,
            cluster and self._categories(cluster),
            columns.get(FOLD),
            self._kept,
        )

    def _numbers(self, node: Node) -> Matrix:
        values = node.evaluate(self.chunk.columns.__getitem__)
        if node.kind == "column" or math.isfinite(values.sum()):
            return values
        row = first_row(1.0 - abs(values).apply("less", math.inf))
        if row is not None:
            given = [f"{name} is {self.chunk.columns[name][row, 0]:g}" for name in node.columns()]
            raise PureregError(
                f"{self.chunk.locate(row)}: {node.spelled()} has no finite value where "
                f"{listed(given)}.\nCorrect the row, mark the value as missing with --na, or use a "
                "term that suits it, as log1p does for zeros."
            )
        return values

    def _categories(self, factor: Node) -> Categories:
        node = source_of(factor)
        column = self.chunk.columns[node.text] if node.kind == "column" else self._numbers(node)
        return column if isinstance(column, Categories) else categorize(column)

    def _having(self, column: Categories, labels: frozenset[str]) -> Matrix:
        return self._backend.take(
            Matrix([label in labels for label in column.labels]), column.codes
        )

    def _keep(self, rows: Matrix) -> int:
        """Go on with these rows, and give the number of the others."""
        dropped = self.chunk.size - len(rows)
        if dropped:
            self._kept = rows if self._kept is None else self._backend.take(self._kept, rows)
            self.chunk = self.chunk.take(rows)
        return dropped


def _counts(masks: dict[str, Matrix]) -> Counter[str]:
    return +Counter({name: int(mask.sum()) for name, mask in masks.items()})


def _rows_without(masks: list[Matrix]) -> Matrix:
    flagged = sum(masks[1:], masks[0])
    return flagged.backend.nonzero(flagged.apply("equal", 0.0))


def _compacted(factor: Categories) -> tuple[Categories, Counter[str]]:
    """The factor with each label that occurs listed once, and the labels' counts."""
    backend, counts = factor.codes.backend, Counter[str]()
    sizes = backend.group_sums([], factor.codes, len(factor.labels), False)[0].column()
    for label, size in zip(factor.labels, sizes):
        if size:
            counts[label] += int(size)
    if len(counts) == len(factor.labels):
        return factor, counts
    positions = {label: position for position, label in enumerate(counts)}
    recoded = Matrix.from_columns([[positions.get(label, 0) for label in factor.labels]])
    return Categories(backend.take(recoded, factor.codes), list(counts)), counts
