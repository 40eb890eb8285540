"""Compiled, vectorized and threaded kernels. What BLAS does better stays with NumPy."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from purereg.backend_kit import Matrix, Panels, Shift, available_threads, map_in_threads
from purereg_numba import (
    distinct,
    group_sums,
    groups,
    lasso,
    logistic,
    moments,
    precise,
    rowwise,
    small,
    sparse,
)
from purereg_numba.lanes import WIDTH
from purereg_numba.table import column_table
from purereg_numpy.backend import NUMPY, NumpyBackend

# Past this many columns BLAS and LAPACK take over. Below it they gain little, and their threads,
# which spin on after a call, would take the cores from the next kernel.
_WIDEST = 256
# Factors and products with a vector keep up further, and cross-products until the caches are full.
_WIDEST_SQUARE, _WIDEST_MOMENTS = 640, 1024
# Up to so many terms of a product, and rows of a system, they start no threads.
_UNTHREADED_TERMS, _UNTHREADED_SOLVE = 1 << 18, 99
# Within these sizes a plain loop is about as quick as their product, and as accurate.
_MOST_TERMS, _LONGEST_SUM, _NARROW = 1 << 25, 1 << 15, 64
# Up to this many columns, rows that are looked up in a table are written column by column.
_WIDEST_TABLE = 8
# A thread pays for itself from about this many entries.
_ENTRIES_PER_THREAD = 1 << 20
_ROWS_PER_LEVEL = 8


class NumbaBackend(NumpyBackend):
    name = "numba"

    def moments(self, panels: Panels, shift: Shift, weights: Matrix | None) -> Matrix:
        if len(shift) > _WIDEST_MOMENTS:
            return super().moments(panels, shift, weights)
        factors = _NO_ROWS if weights is None else self._rows(weights.T)
        shares = self._over_rows(moments.moments, panels, shift, factors, _NO_ROWS)
        return reduce(add, [self.wrap(hessians[0]) for hessians, _ in shares])

    def derivatives(
        self, panels: Panels, shift: Shift, scores: Matrix, curvatures: Matrix
    ) -> tuple[Matrix, Matrix]:
        weights, values = self._rows(curvatures.T), self._rows(scores.T)
        shares = self._over_rows(moments.moments, panels, shift, weights, values)
        with self.library():
            hessians, gradients = (reduce(add, parts) for parts in zip(*shares))
        return self.wrap(gradients.T), self.wrap(hessians.reshape(-1, len(shift) + 1).T)

    def precise_moments(
        self, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
    ) -> list[Matrix]:
        factors = _NONE if roots is None else self._flat(roots)
        lows = _NO_ROWS if low is None else np.require(NUMPY.array(low).T, None, ("C", "W"))
        sums = self._over_rows(precise.moments, panels, shift, factors, lows)
        return [self.wrap(part) for pair in sums for part in pair]

    def linear(self, panels: Panels, shift: Shift, coefficients: Matrix) -> Matrix:
        if coefficients.shape[1] > _WIDEST // 4:
            return super().linear(panels, shift, coefficients)
        if coefficients.shape[1] != 1:
            results = np.empty((coefficients.shape[1], len(panels[0])))
            self._over_rows(rowwise.linear_many, panels, shift, self._rows(coefficients.T), results)
            return self.wrap(results.T)
        result = np.empty(len(panels[0]))
        self._over_rows(rowwise.linear, panels, shift, self._flat(coefficients), result)
        return self.wrap(result)

    def transposed_linear(self, panels: Panels, shift: Shift, values: Matrix) -> Matrix:
        if values.shape[1] > _WIDEST // 16:
            return super().transposed_linear(panels, shift, values)
        shares = self._over_rows(rowwise.transposed_linear, panels, shift, self._rows(values.T))
        return self.wrap(reduce(add, shares).T)

    def column_stats(self, matrix: Matrix) -> Matrix:
        held = [NUMPY.source(matrix)]
        table = column_table(held, [0.0] * matrix.shape[1])
        return self.wrap(rowwise.column_stats(table, len(matrix)))

    def group_sums(self, panels: Panels, codes: Matrix, count: int, precise: bool) -> list[Matrix]:
        held = [NUMPY.source(panel) for panel in (codes, *panels)]
        table = column_table(held, [0.0] * sum(array.shape[1] for array in held))
        if precise:
            return list(map(self.wrap, group_sums.in_pairs(table, len(codes), count)))
        return [self.wrap(group_sums.in_floats(table, len(codes), count))]

    def group_moments(
        self, panels: Panels, codes: Matrix, centres: Matrix, weights: Matrix | None
    ) -> Matrix:
        held = [NUMPY.source(panel) for panel in panels]
        table = column_table(held, [0.0] * centres.shape[1])
        positions = np.require(NUMPY.positions(codes), None, ("C", "W"))
        factors = _NONE if weights is None else self._flat(weights)
        return self.wrap(groups.moments(table, positions, self._rows(centres), factors))

    def logistic(
        self, logits: Matrix, outcomes: Matrix, weights: Matrix | None
    ) -> tuple[float, Matrix, Matrix]:
        losses, errors, curvatures = logistic.logistic(self._flat(logits), self._flat(outcomes))
        with self.library():
            if weights is not None:
                losses *= self._flat(weights)
            return float(losses.sum()), self.wrap(errors), self.wrap(curvatures)

    def matmul(self, a: Matrix, b: Matrix) -> Matrix:
        if len(a) == 1 and b.shape[1] <= _WIDEST < len(b):
            return self.transposed_linear([b], [0.0] * b.shape[1], a.T)[1:, :].T
        if len(b) == 1:
            return self.elementwise("multiply", a, b)
        if b.shape[1] == 1 and len(b) <= _WIDEST_SQUARE and len(a) * len(b) > _ENTRIES_PER_THREAD:
            return self.linear([a], [0.0] * len(b), self.wrap(np.append(0.0, self._flat(b))))
        if _suits_blas(len(a), *b.shape):
            return super().matmul(a, b)
        if len(a) < b.shape[1]:
            return self.matmul(b.T, a.T).T
        if NUMPY.array(a).flags.f_contiguous:
            return self.wrap(small.transposed_times(self._rows(a.T), self._rows(b.T)).T)
        return self.wrap(small.times(self._rows(a), self._rows(b.T)).T)

    def solve(self, a: Matrix, b: Matrix) -> Matrix | None:
        if not _UNTHREADED_SOLVE < len(a) <= _WIDEST:
            return super().solve(a, b)
        rows = np.ascontiguousarray(np.hstack([NUMPY.array(a), NUMPY.array(b)]))
        return self.wrap(rows[:, len(a) :]) if small.solve(rows) else None

    def factor(self, gram: Matrix) -> Matrix | None:
        if len(gram) > _WIDEST_SQUARE:
            return super().factor(gram)
        root, definite = small.factor(self._rows(gram))
        return self.wrap(root) if definite else None

    def descend(
        self, gram: Matrix, target: Matrix, l1: Matrix, anchor: Matrix,
        rate: float, steps: int, tolerance: float,
    ) -> tuple[Matrix, list[float]]:  # fmt: skip
        c, shrinkage, origin = map(self._flat, (target, l1, anchor))
        beta, costs = small.descend(
            self._rows(gram), c, shrinkage, origin, float(rate), steps, float(tolerance)
        )
        return self.wrap(beta), costs.tolist()

    def sweep(
        self, gram: Matrix, target: Matrix, l1: Matrix, start: Matrix, sweeps: int, tolerance: float
    ) -> tuple[Matrix, bool]:
        c, shrinkage, first = map(self._flat, (target, l1, start))
        beta, settled = small.sweep(self._rows(gram), c, shrinkage, first, sweeps, float(tolerance))
        return self.wrap(beta), settled

    def take(self, matrix: Matrix, rows: Matrix) -> Matrix:
        is_table = len(matrix) <= len(rows) and 0 < matrix.shape[1] <= _WIDEST_TABLE
        if not is_table:
            return super().take(matrix, rows)
        return self.wrap(sparse.take(self._rows(matrix), self._flat(rows)).T)

    def unique(self, column: Matrix) -> tuple[Matrix, Matrix]:
        found = distinct.of_whole_numbers(self._flat(column))
        return (
            super().unique(column) if found is None else (self.wrap(found[0]), self.wrap(found[1]))
        )

    def within_levels(self, panels: Panels, shift: Shift, codes: Panels, tables: Panels) -> Matrix:
        held = [list(map(self._aligned, matrices)) for matrices in (panels, codes, tables)]
        columns, levels = sparse.places_of(held[0]), sparse.places_of(held[1])
        effects = np.array([sparse.places_of([table]) for table in held[2]])
        counts = np.array(list(map(len, tables)), np.int64)
        centres = np.array(sparse.padded(list(shift)), dtype=float)
        result = np.empty((len(panels[0]), len(centres)))
        work = partial(sparse.within_levels, columns, centres, levels, effects, counts, result)
        _in_shares(work, *result.shape)
        return self.wrap(result[:, : len(shift)])

    def level_sums(
        self, panels: Panels, weights: Matrix | None, scores: Matrix | None,
        codes: Matrix, count: int,
    ) -> Matrix:  # fmt: skip
        held = list(map(self._aligned, panels if scores is None else [scores, *panels]))
        levels, width = self._flat(codes), sum(array.shape[1] for array in held)
        if width == len(held) == 1 and weights is None:
            return self.wrap(sparse.column_by_level(self._flat(self.wrap(held[0])), levels, count))
        factors = _NONE if weights is None else self._flat(weights)
        columns = sparse.places_of(held)
        work = partial(sparse.add_by_level, columns, scores is not None, factors, levels)
        return self._table_of(work, len(codes), count, width)

    def sparse_times(
        self, rows: Matrix, columns: Matrix, values: Matrix, count: int, matrix: Matrix
    ) -> Matrix:
        factors, width = NUMPY.array(matrix), matrix.shape[1]
        if width % WIDTH:
            factors = factors.take(sparse.padded(list(range(width))), axis=1)
        i, j, entries = map(self._flat, (rows, columns, values))
        work = partial(sparse.add_product, i, j, entries, self._rows(self.wrap(factors)))
        return self._table_of(work, len(entries), count, width)

    def components(self, starts: Matrix, ends: Matrix, count: int) -> Matrix:
        return self.wrap(sparse.components(self._flat(starts), self._flat(ends), count))

    def lasso_path(
        self, matrix: Matrix, weights: Matrix | None, target: Matrix, l1: Matrix,
        start: Matrix, alphas: Sequence[float],
    ) -> Matrix:  # fmt: skip
        factors = _NONE if weights is None else self._flat(weights)
        scores, amounts, first = map(self._flat, (target, l1, start))
        columns, penalties = self._rows(matrix.T), np.array(alphas, dtype=float)
        return self.wrap(lasso.path(columns, factors, scores, amounts, first, penalties).T)

    def _table_of(self, work: Callable[..., None], rows: int, count: int, width: int) -> Matrix:
        """What `work(table, start, end)` adds to a padded table, for each thread's share."""
        blocks = math.ceil(width / WIDTH)

        def share(start: int, end: int) -> Any:
            table = np.zeros((count, blocks * WIDTH))  # NumPy asks for large pages, unlike numba
            work(table, start, end)
            return table

        # A thread's table has to be added to the others, which takes many rows to pay for.
        shares = _in_shares(share, rows, blocks if rows > _ROWS_PER_LEVEL * count else 0)
        return self.wrap(reduce(add, shares)[:, :width])

    def _over_rows(
        self, kernel: Callable[..., Any], panels: Panels, shift: Shift, *arguments: Any
    ) -> list[Any]:
        """Run `kernel(table, start, end, ...)` on each thread's share of the rows."""
        held = [NUMPY.source(panel) for panel in panels]
        table, height = column_table(held, shift), len(panels[0])
        # A row's products outweigh its reading from about this many columns on.
        width = len(shift) * (max(len(shift) // 64, 1) if kernel is moments.moments else 1)
        return _in_shares(lambda *rows: kernel(table, *rows, *arguments), height, width)

    # Each layout, and each read-only array, would be compiled for anew.
    def _flat(self, column: Matrix) -> Any:
        array = NUMPY.array(column)[:, 0]
        return array if array.flags.carray else array.copy()

    def _aligned(self, matrix: Matrix) -> Any:
        array = NUMPY.array(matrix)
        return array if array.flags.aligned else array.copy()

    def _rows(self, matrix: Matrix) -> Any:
        array = NUMPY.array(matrix)
        return array if array.flags.carray else array.copy()


def _suits_blas(height: int, inner: int, width: int) -> bool:
    """It should not start its threads for a product that takes a millisecond without them."""
    terms, narrow = height * inner * width, min(height, width)
    if terms > _MOST_TERMS or inner > _LONGEST_SUM:
        return True
    return narrow > 1 and not (narrow <= _NARROW < inner and terms > _UNTHREADED_TERMS)


def _in_shares(work: Callable[[int, int], Any], height: int, width: int) -> list[Any]:
    """`work(start, end)` for each thread's share of the rows."""
    threads = height * width // _ENTRIES_PER_THREAD
    if threads < 2 or (threads := min(threads, available_threads())) < 2:
        return [work(0, height)]

    def share(i: int) -> Any:
        return work(height * i // threads, height * (i + 1) // threads)

    return list(map_in_threads(share, range(threads), threads))


_NONE, _NO_ROWS = np.empty(0), np.empty((0, 0))
