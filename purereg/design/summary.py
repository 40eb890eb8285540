"""The moments of some rows: all that linear regression needs of them. Two summaries add up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from functools import reduce
from itertools import combinations
from operator import add
from typing import Any, TypeVar

from purereg.algebra import PYTHON, Matrix
from purereg.algebra.double import Double
from purereg.design.rows import Block, Rows, joint_codes

K = TypeVar("K")
Cell = tuple[int, tuple[str, ...]]  # an effect, and a label for each of its factors
Cells = dict[Cell, list[Any]]
Pairs = dict[tuple[Cell, Cell], list[Any]]

_DECIMALS = Context(prec=76, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])

# The error of a sum of products, relative to the lengths of its two columns.
FAST, PRECISE, EXACT = 2.3e-16, 2e-30, 1e-60


def many_digits() -> AbstractContextManager[Any]:
    return localcontext(_DECIMALS)


class Summary:
    """Entries are floats after a fast pass, and decimals after the others.

    `dense` is Zᵀ W Z for Z = [1, dense columns, response]. `cells` has each cell's column times
    each column of Z, and last times itself. `pairs` has the products of two cells' columns.
    """

    def __init__(self, sums: Matrix | Double, cells: Cells, pairs: Pairs, error: float) -> None:
        self._sums, self.cells, self.pairs, self.error = sums, cells, pairs, error

    @property
    def dense(self) -> Matrix:
        if isinstance(self._sums, Double):  # kept so while chunks merge, as decimals are slow
            self._sums = _in_decimals([part for part in self._sums[:2] if part is not None])
        return self._sums

    def __add__(self, other: Summary) -> Summary:
        with many_digits():
            cells = _merged([*self.cells.items(), *other.cells.items()])
            pairs = _merged([*self.pairs.items(), *other.pairs.items()])
            if isinstance(self._sums, Double) and isinstance(other._sums, Double):
                return Summary(self._sums.plus(other._sums), cells, pairs, self.error)
            return Summary(self.dense + other.dense, cells, pairs, self.error)


def summarize(rows: Rows, weights: Matrix | None) -> Summary:
    """The last dense column of `rows` is the response."""
    backend, weight = rows.backend, None if weights is None else Double(weights, None, False)
    dense: Matrix | Double
    if not rows.precise:
        dense, error = backend.moments(rows.panels, rows.shift, weights), FAST
    else:
        # Rounding a weight's root moves the fit by a rounding error of its standard errors.
        roots, low = None if weights is None else weights.apply("sqrt"), None
        if roots is not None and rows.blocks:
            weight = Double(roots, None, True).times(Double(roots, None, True))
        if any(part is not None for part in rows.lows):
            low = backend.stack(
                [p * 0.0 if x is None else x for p, x in zip(rows.panels, rows.lows)]
            )
        parts = backend.precise_moments(rows.panels, rows.shift, roots, low)
        if backend is PYTHON and not rows.blocks:
            dense, error = _in_decimals(parts), EXACT
        else:
            dense, error = (
                reduce(Double.plus, (Double(part, None, True) for part in parts)),
                PRECISE,
            )
    return Summary(
        dense, *cell_sums(rows, weight, rows.blocks, combinations(rows.blocks, 2)), error
    )


def cell_sums(
    rows: Rows, weight: Double | None, blocks: Sequence[Block], pairs: Iterable[tuple[Block, Block]]
) -> tuple[Cells, Pairs]:
    """`Summary.cells` for the blocks, and `Summary.pairs` for the pairs."""
    if not blocks:
        return {}, {}
    dense, cells, crossed = rows.shifted(), [], []
    for block in blocks:
        left = _product(weight, block.values)
        columns = dense
        if left is not None:
            columns = [
                left,
                *map(left.times, dense),
                left.times(block.values) if block.values else left,
            ]
        for cell, sums in zip(block.cells, _sums(rows, columns, block.codes, len(block.cells))):
            if sums[0]:
                cells.append(((block.effect, cell), [*sums, sums[0]] if left is None else sums[1:]))
    for a, b in pairs:
        codes, found = joint_codes(a.codes, len(a.cells), b.codes, len(b.cells))
        product = _product(_product(weight, a.values), b.values)
        for (i, j), sums in zip(
            found, _sums(rows, [product] if product else [], codes, len(found))
        ):
            if sums[0]:
                crossed.append((((a.effect, a.cells[i]), (b.effect, b.cells[j])), sums[-1:]))
    with many_digits():
        return _merged(cells), _merged(crossed)


def _product(a: Double | None, b: Double | None) -> Double | None:
    return a.times(b) if a and b else a or b


def _sums(rows: Rows, columns: list[Double], codes: Matrix, count: int) -> list[list[Any]]:
    """For each code: its number of rows, and the sum of each column."""
    parts = rows.backend.group_sums([column.high for column in columns], codes, count, rows.precise)
    if not rows.precise:
        return parts[0].tolist()
    if columns:
        lows = [high * 0.0 if low is None else low for high, low, _ in columns]
        low_sums = rows.backend.group_sums(lows, codes, count, False)[0]
        parts.append(PYTHON.stack([Matrix.zeros(count), low_sums[:, 1:]]))
    return _in_decimals(parts).tolist()


def _in_decimals(parts: list[Matrix]) -> Matrix:
    with many_digits():
        columns = zip(*(part.columns() for part in parts))
        totals = [[sum(map(Decimal, entry)) for entry in zip(*column)] for column in columns]
    return Matrix.wrap(totals, parts[0].shape, PYTHON)


def _merged(items: list[tuple[K, list[Any]]]) -> dict[K, list[Any]]:
    merged: dict[K, list[Any]] = {}
    for key, sums in items:
        known = merged.get(key)
        merged[key] = sums if known is None else list(map(add, known, sums))
    return merged
