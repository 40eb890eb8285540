"""The cross-products of every group of a load, each about the group's own means."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.optional import kernel
from purereg.data.chunk import Chunk
from purereg.design.design import Design
from purereg.design.preparation import prepare
from purereg.design.sides import Side
from purereg.design.tally import Tally
from purereg.execution.merging import merged
from purereg.groups.chunks import rows_by_code, taken
from purereg.groups.loads import GROUP
from purereg.threads import available_threads, map_in_threads


class GroupSums(NamedTuple):
    """Each matrix is a column with a row for each group. Z is [1, variables and y − centres]."""

    rows: Matrix
    sizes: list[float]  # the same, as a list
    log_weights: list[float]
    centres: list[Matrix]
    products: list[list[Matrix]]  # ZᵀWZ
    left_out: dict[int, Tally]  # for the groups that have rows which cannot be used

    @classmethod
    def of(cls, chunks: Sequence[Chunk], count: int, design: Design, backend: Backend) -> GroupSums:
        threads = min(available_threads(), len(chunks)) if backend.vectorized else 1
        mapped = partial(map_in_threads, threads=threads) if threads > 1 else map
        pieces = list(mapped(partial(_Rows.of, count, design, backend), chunks))
        totals = merged(piece.totals for piece in pieces)[:count]
        width = len(design.variables) + 1
        rows, *sums = (totals[:, j] for j in range(totals.shape[1]))
        weight, log_weights = sums[width:] or (rows, rows * 0.0)
        centres = [total / weight if design.intercept else rows * 0.0 for total in sums[:width]]

        padded = Matrix.vstack([backend.stack(centres), Matrix.zeros(1, width)])
        found = merged(mapped(partial(_Rows.products, centres=padded), pieces))[:count]
        products = [[weight] * (width + 1) for _ in range(width + 1)]
        for position, (i, j) in enumerate(combinations_with_replacement(range(width + 1), 2)):
            products[i][j] = products[j][i] = found[:, position]
        left_out: dict[int, Tally] = {}
        for piece in pieces:
            for group, tally in piece.left_out.items():
                left_out[group] = left_out.get(group, Tally()) + tally
        return cls(rows, rows.column(), log_weights.column(), centres, products, left_out)

    def tally(self, group: int) -> Tally:
        tally = Tally()
        tally.rows = tally.used = int(self.sizes[group])
        tally.log_weights = self.log_weights[group]
        return tally + self.left_out[group] if group in self.left_out else tally


class _Rows(NamedTuple):
    """A chunk's usable rows."""

    groups: Matrix
    columns: list[Matrix]  # the variables, and the response less any offset
    weights: Matrix | None
    totals: Matrix  # the rows and each column's weighted sum; with weights, theirs and their logs'
    left_out: dict[int, Tally]

    @classmethod
    def of(cls, count: int, design: Design, backend: Backend, chunk: Chunk) -> _Rows:
        batch, groups, left_out = prepare(chunk, design, backend)[0], chunk.columns[GROUP], {}
        assert batch.sides.keys() <= {Side.GROUP, Side.WEIGHTS, Side.OFFSET}  # no other is heeded
        if batch.kept is not None:
            is_kept = backend.group_sums([], batch.kept, chunk.size, False)[0]
            others = chunk.take(backend.nonzero(1.0 - is_kept))
            for group, rows in rows_by_code(others.columns[GROUP], range(count)):
                left_out[group] = prepare(taken(others, rows), design, backend)[1]
            groups = backend.take(groups, batch.kept)
        offset = batch.sides.get(Side.OFFSET)
        y = batch.response if offset is None else batch.response - offset
        columns = [*map(batch.variable, range(len(design.variables))), y]
        summed, weights = columns, batch.weights
        if weights is not None:
            summed = [*(weights * column for column in columns), weights, weights.apply("log")]
        totals = backend.group_sums(summed, groups, count + 1, False)[0]  # the last has no group
        return cls(groups, columns, weights, totals, left_out)

    def products(self, centres: Matrix) -> Matrix:
        group_moments = kernel(self.groups.backend, "group_moments")
        products: Matrix = group_moments(self.columns, self.groups, centres, self.weights)
        return products
