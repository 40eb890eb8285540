"""Sums over the rows of arrays. The precise ones cut numbers into slices that add up exactly."""

from functools import partial, reduce
from operator import iadd
from typing import Any

from purereg.backend_kit import Matrix, Panels, Shift, two_product, two_sum
from purereg_arrays.additions import pairwise_sum
from purereg_arrays.library import Library

# Two slices multiply to 42 bits, so 2¹¹ such products add up within a float's 53.
_SLICE_BITS = 21
_SLICED_ROWS = 1 << 11
# A run's products take size² entries to hold and to add, so wide data gets longer runs.
_SHORT_RUN, _WIDEST_BATCHED = 64, 64
# The runs of a wide block are added one after another, so it may hold only a few.
_MOST_WIDE_RUNS = 16


def column_stats(library: Library, matrix: Matrix) -> Any:
    xp, least, most, totals = library.xp, [], [], []
    # Along a transposed block the reductions are contiguous.
    for _, block in library.shifted_blocks([matrix], [0.0] * matrix.shape[1]):
        least.append(xp.min(block, axis=1))
        most.append(xp.max(block, axis=1))
        totals.append(library.row_totals(block))
    minima, maxima = xp.min(xp.stack(least), axis=0), xp.max(xp.stack(most), axis=0)
    means = library.row_totals(xp.stack(totals, axis=1)) / len(matrix)
    return xp.stack([minima, maxima, means])[:, 1:]


def moments(library: Library, panels: Panels, shift: Shift, weights: Matrix | None) -> Any:
    xp, size = library.xp, len(shift) + 1
    roots = None if weights is None else xp.sqrt(library.array(weights).T)
    wide = size > _WIDEST_BATCHED
    run = library.summed_rows if wide else _SHORT_RUN
    most_rows = run * _MOST_WIDE_RUNS if wide else None
    total = lost = library.zeros(size, size)
    for rows, block in library.shifted_blocks(panels, shift, most_rows):
        if roots is not None:
            block *= roots[:, rows]
        if rows.start == 0:
            total = _products(xp, block, block, run)
        else:  # Kahan's sum, so that the error does not grow with the rows
            addend = _products(xp, block, block, run) + lost
            total, before = total + addend, total
            lost = addend - (total - before)
    return total


def _products(xp: Any, a: Any, b: Any, run: int) -> Any:
    """a bᵀ, from runs of so many rows: BLAS keeps one running sum, which drifts."""
    size, length = a.shape
    if length <= run:
        return a @ b.T
    if size > _WIDEST_BATCHED:
        runs = (slice(start, min(start + run, length)) for start in range(0, length, run))
        return reduce(iadd, (a[:, rows] @ b[:, rows].T for rows in runs))
    whole = length - length % run
    left = xp.permute_dims(xp.reshape(a[:, :whole], (size, -1, run)), (1, 0, 2))
    right = xp.permute_dims(xp.reshape(b[:, :whole], (size, -1, run)), (1, 2, 0))
    total = pairwise_sum(xp, left @ right)
    return total if whole == length else total + a[:, whole:] @ b[:, whole:].T


def precise_moments(
    library: Library, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
) -> tuple[Any, Any]:
    xp, size = library.xp, len(shift) + 1
    offsets = -library.floats([[centre] for centre in (0.0, *shift)])
    factors = None if roots is None else library.array(roots).T
    lows = None if low is None else library.array(low).T
    times = partial(_products, xp, run=library.exact_run(size) or _SLICED_ROWS)
    high_sum, low_sum = library.zeros(size, size), library.zeros(size, size)
    for rows, block in library.shifted_blocks(panels, [0.0] * len(shift), _SLICED_ROWS):
        block, tail = two_sum(block, offsets)
        if lows is not None:
            tail += xp.concat([library.zeros(1, block.shape[1]), lows[:, rows]])
            block, tail = two_sum(block, tail)
        if factors is not None:
            block, error = two_product(block, factors[:, rows])
            tail = tail * factors[:, rows] + error
        bound = library.power_above(xp.max(xp.abs(block), axis=1, keepdims=True))
        first, rest = _sliced(block, bound * 2.0**-_SLICE_BITS)
        second, rest = _sliced(rest, bound * 2.0 ** (-2 * _SLICE_BITS))
        small = rest + tail
        third, rest = _sliced(rest, bound * 2.0 ** (-3 * _SLICE_BITS))
        rest += tail
        # Each product of slices is exact, and what is left over is 2⁻⁵³ of the whole.
        inexact = times(first, rest) + times(second + 0.5 * small, small)
        near, far = times(first, second), times(first, third)
        errors = inexact + inexact.T
        for exact in (times(first, first), near + near.T, times(second, second), far + far.T):
            high_sum, error = two_sum(high_sum, exact)
            errors += error
        high_sum, low_sum = two_sum(high_sum, low_sum + errors)
    return high_sum, low_sum


def group_sums(
    library: Library, panels: Panels, codes: Matrix, count: int, precise: bool
) -> list[Any]:
    if not len(codes):
        return [library.zeros(count, 1 + sum(panel.shape[1] for panel in panels))]
    xp, groups = library.xp, library.positions(codes)
    add_up = library.group_adder(groups, count)
    sizes = library.group_sizes(groups, add_up, count)
    zeros = sizes * 0.0
    parts = [[sizes], [zeros], [zeros]] if precise else [[sizes], [zeros]]
    for rest in library.column_batches([library.array(panel) for panel in panels]):
        for part in parts[:-1]:
            # Multiples of one unit add up exactly while the group's sum stays under 2⁵³ units.
            bound = library.power_above(add_up(xp.abs(rest)))
            head, rest = _sliced(rest, library.rows_at(bound * 2.0**-51, groups))
            part.append(add_up(head))
        parts[-1].append(add_up(rest))
    sums = [library.from_batches(part) for part in parts]
    return sums if precise else [sums[0] + sums[1]]


def _sliced(values: Any, unit: Any) -> tuple[Any, Any]:
    """The nearest multiples of `unit`, and the exact remainders."""
    rounder = unit * (1.5 * 2.0**52)
    head = values + rounder
    head -= rounder
    return head, values - head
