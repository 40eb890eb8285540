"""Sums over the rows of arrays. The precise ones cut numbers into slices that add up exactly."""

from __future__ import annotations

from functools import partial, reduce
from operator import iadd
from typing import TYPE_CHECKING, Any

from purereg.backend_kit import Matrix, Panels, Shift, two_product, two_sum
from purereg_arrays.blocks import shifted_blocks

if TYPE_CHECKING:
    from purereg_arrays.backend import ArrayBackend

# Two slices multiply to 42 bits, so 2¹¹ such products add up within a float's 53.
_SLICE_BITS = 21
_SLICED_ROWS = 1 << 11
# A run's products take size² entries to hold and to add, so wide data gets longer runs.
_SHORT_RUN, _WIDEST_BATCHED = 64, 64


def moments(backend: ArrayBackend, panels: Panels, shift: Shift, weights: Matrix | None) -> Any:
    roots = None if weights is None else backend.xp.sqrt(backend.array(weights)[:, 0])
    run = backend.summed_rows if len(shift) >= _WIDEST_BATCHED else _SHORT_RUN
    total = lost = backend.zeros(len(shift) + 1, len(shift) + 1)
    for rows, block in shifted_blocks(backend, panels, shift):
        if roots is not None:
            block *= roots[rows]
        if rows.start == 0:
            total = _products(block, block, run)
        else:  # Kahan's sum, so that the error does not grow with the rows
            addend = _products(block, block, run) + lost
            total, before = total + addend, total
            lost = addend - (total - before)
    return total


def _products(a: Any, b: Any, run: int) -> Any:
    """a bᵀ, from runs of so many rows: BLAS keeps one running sum, which drifts."""
    size, length = a.shape
    if size > _WIDEST_BATCHED:
        runs = (slice(start, start + run) for start in range(0, length, run))
        return reduce(iadd, (a[:, rows] @ b[:, rows].T for rows in runs))
    whole = length - length % run
    total = a[:, whole:] @ b[:, whole:].T
    if whole:
        left, right = (x[:, :whole].reshape(size, -1, run).swapaxes(0, 1) for x in (a, b))
        sums = left @ right.swapaxes(1, 2)
        while (count := len(sums)) > 4:
            sums[: count // 2] += sums[count - count // 2 :]
            sums = sums[: count - count // 2]
        total += sums.sum(0)
    return total


def precise_moments(
    backend: ArrayBackend, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
) -> tuple[Any, Any]:
    xp, size = backend.xp, len(shift) + 1
    offsets = -backend.vector([0.0, *shift])[:, None]
    factors = None if roots is None else backend.array(roots)[:, 0]
    lows = None if low is None else backend.array(low).T
    # Products this small keep BLAS from starting threads beside those of the pass.
    times = partial(_products, run=256 if size <= 32 else _SLICED_ROWS)
    high_sum, low_sum = backend.zeros(size, size), backend.zeros(size, size)
    for rows, block in shifted_blocks(backend, panels, [0.0] * len(shift), _SLICED_ROWS):
        block, tail = two_sum(block, offsets)
        if lows is not None:
            tail[1:] += lows[:, rows]
            block, tail = two_sum(block, tail)
        if factors is not None:
            block, error = two_product(block, factors[rows])
            tail = tail * factors[rows] + error
        bound = _power_above(xp, xp.amax(xp.abs(block), 1))[:, None]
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
    backend: ArrayBackend, panels: Panels, codes: Matrix, count: int, precise: bool
) -> list[Any]:
    xp, groups = backend.xp, backend.positions(codes)
    columns = [column for panel in panels for column in backend.array(panel).T]
    parts = [backend.zeros(count, len(columns) + 1) for _ in range(3 if precise else 2)]
    if not len(groups):
        return parts[:1]
    parts[0][:, 0] = xp.bincount(groups, minlength=count)
    for j, rest in enumerate(columns, 1):
        for part in parts[:-1]:
            # Multiples of one unit add up exactly while the group's sum stays under 2⁵³ units.
            bound = _power_above(xp, xp.bincount(groups, xp.abs(rest), minlength=count))
            head, rest = _sliced(rest, (bound * 2.0**-51)[groups])
            part[:, j] = xp.bincount(groups, head, minlength=count)
        parts[-1][:, j] = xp.bincount(groups, rest, minlength=count)
    return parts if precise else [parts[0] + parts[1]]


def _power_above(xp: Any, magnitudes: Any) -> Any:
    """The next power of two. Dividing a number by its mantissa leaves just that."""
    mantissas = xp.frexp(magnitudes)[0]
    return xp.where(mantissas == 0, magnitudes, magnitudes / mantissas)


def _sliced(values: Any, unit: Any) -> tuple[Any, Any]:
    """The nearest multiples of `unit`, and the exact remainders."""
    rounder = unit * (1.5 * 2.0**52)
    head = values + rounder
    head -= rounder
    return head, values - head
