"""The small operations that the kernels are built from, in the Array API standard's terms."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar

from purereg.backend_kit import Matrix, Panels, Shift, float64_enabled, on_host
from purereg_arrays import additions, devices

L = TypeVar("L", bound="Library")
Adjustment = Callable[[Any], Any] | None
Walk = Callable[[Any, int], Any]

# Wide data leaves the cache anyway, and BLAS needs this many rows to reach its speed.
_FEWEST_ROWS = 1024


class Library:
    """An array namespace on one device. A subclass overrides what its library does faster.

    Each kernel runs inside `with library:`, where arithmetic is in float64 and warns of nothing.
    """

    block_entries = 1 << 21  # rows are read in blocks of about this many entries
    summed_rows = 256  # the most rows that one product may add up, for wide data

    def __init__(self, xp: Any, device: Any) -> None:
        self.xp, self.device = xp, device

    def __enter__(self: L) -> L:
        import numpy

        self._settings = ExitStack()
        self._settings.enter_context(float64_enabled())
        self._settings.enter_context(numpy.errstate(all="ignore"))  # for libraries built on it
        return self

    def __exit__(self, *_: object) -> None:
        self._settings.close()

    def source(self, matrix: Matrix) -> Any:
        """The matrix as an array on the device, of any type that mixes with float64."""
        data = matrix.data
        if not devices.is_native(self.xp, data):
            import numpy

            # A copy, as a library may go on computing after the caller has changed its array.
            return self.floats(numpy.array(matrix, dtype=float, order="C"))
        if data.device != self.device:
            data = data.to_device(self.device)
        return self.xp.astype(data, self.xp.float64, copy=False)

    def array(self, matrix: Matrix) -> Any:
        """The matrix in float64."""
        return self.source(matrix)

    def positions(self, column: Matrix) -> Any:
        return self.xp.astype(self.source(column)[:, 0], self.xp.int64, copy=False)

    def floats(self, values: Any) -> Any:
        """Numbers or lists of them as an array."""
        return self.xp.asarray(values, dtype=self.xp.float64, device=self.device)

    def zeros(self, *shape: int) -> Any:
        return self.xp.zeros(shape, dtype=self.xp.float64, device=self.device)

    def identity(self, size: int) -> Any:
        return self.xp.eye(size, dtype=self.xp.float64, device=self.device)

    def joined(self, arrays: list[Any]) -> Any:
        """Arrays of one height, side by side."""
        return self.xp.concat(arrays, axis=1)

    def numbers(self, vector: Any) -> list[float]:
        return list(on_host(vector).tolist())

    def rows_at(self, array: Any, positions: Any) -> Any:
        return self.xp.take(array, positions, axis=0)

    def unique(self, entries: Any) -> tuple[Any, Any]:
        """The distinct values in rising order, and each entry's position among them."""
        values = self.xp.sort(self.xp.unique_values(entries))
        return values, self.xp.searchsorted(values, entries)

    def shifted_blocks(
        self, panels: Panels, shift: Shift, most_rows: int | None = None
    ) -> Iterator[tuple[slice, Any]]:
        """Each block's rows, and there the transpose of [1, panels − shift].

        The caller may overwrite a block, and must not keep it.
        """
        sources = [self.source(panel) for panel in panels]
        centres = self.floats([[-1.0, *shift]])  # the constant column is 0 − (−1)
        for rows in self.row_blocks(panels[0].shape[0], len(shift) + 1, most_rows):
            pieces = [self.zeros(rows.stop - rows.start, 1), *(x[rows, :] for x in sources)]
            yield rows, (self.xp.concat(pieces, axis=1) - centres).T

    def row_blocks(self, height: int, width: int, most_rows: int | None) -> list[slice]:
        step = max(self.block_entries // width, _FEWEST_ROWS, min(4 * width, 2 * _FEWEST_ROWS))
        step = min(step, most_rows or step)
        return [slice(start, min(start + step, height)) for start in range(0, height, step)]

    def exact_run(self, width: int) -> int | None:
        """How many rows to multiply at a time where any order is exact, or None for all."""
        return None

    def side_by_side(self, blocks: Iterable[Any], height: int, width: int) -> Any:
        """Blocks of one height, joined into an array of this shape."""
        return self.xp.concat(list(blocks) or [self.zeros(height, width)], axis=1)

    def row_totals(self, array: Any) -> Any:
        """The sum of each row, with an error that grows only as the logarithm of its length."""
        return additions.pairwise_sum(self.xp, array.T)

    def column_batches(self, arrays: list[Any]) -> list[Any]:
        """The arrays' columns, as many at a time as `group_adder`'s function should take."""
        if not arrays:
            return []
        whole = self.joined(arrays)
        height, width = whole.shape
        step = max(self.block_entries // height, 1)
        return [whole[:, first : min(first + step, width)] for first in range(0, width, step)]

    def from_batches(self, batches: list[Any]) -> Any:
        return self.xp.concat(batches, axis=1)

    def group_adder(self, groups: Any, count: int) -> Callable[[Any], Any]:
        """A function that adds up a batch's rows by group, the same way on every run."""
        return additions.SortedGroups(self.xp, groups, count).sums

    def group_sizes(self, groups: Any, add_up: Callable[[Any], Any], count: int) -> Any:
        return add_up(self.zeros(groups.shape[0], 1) + 1.0)

    def power_above(self, magnitudes: Any) -> Any:
        """The next power of two, or zero for zero."""
        return 2.0 ** (self.xp.floor(self.xp.log2(magnitudes)) + 1.0)

    def walker(self, matrix: Any, adjust: Adjustment, most_steps: int) -> Walk:
        """A function that takes so many steps p ← adjust(matrix p), and gives every p as a row.

        `adjust` works in place where arrays allow it, and a walk may overwrite the one before.
        """

        def walk(start: Any, steps: int) -> Any:
            points = [start]
            for _ in range(steps):
                moved = matrix @ points[-1]
                points.append(adjust(moved) if adjust else moved)
            return self.xp.stack(points)

        return walk

    def solve(self, a: Any, b: Any) -> Any:
        """X with A X = B, or None. Some libraries raise at a zero pivot, and some divide by it."""
        xp, solution = self.xp, unless_singular(self.xp.linalg.solve, a, b)
        if solution is None or math.isfinite(float(xp.sum(solution))):
            return solution
        return None if float(xp.linalg.slogdet(a).sign) == 0 else solution


def unless_singular(function: Callable[..., Any], *arrays: Any) -> Any:
    """The result, or None if the library refuses the matrix."""
    try:
        return function(*arrays)
    except Exception as error:
        # The standard names no error for this. Each library calls its own what NumPy does.
        if type(error).__name__.endswith("LinAlgError"):
            return None
        raise
