"""Shortcuts that NumPy and PyTorch share: writing in place, `bincount` and `frexp`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from purereg.backend_kit import Matrix, Panels, Shift
from purereg_arrays.library import Adjustment, Library, Walk, unless_singular

# Whole numbers are tabulated instead of sorted within this range, or this much for each entry.
_TABULATED_RANGE, _RANGE_PER_ENTRY, _LARGEST_WHOLE = 1 << 17, 4, 2.0**52
# Products this small keep BLAS from starting threads beside those of the pass.
_UNTHREADED_ROWS, _UNTHREADED_WIDTH = 256, 32


class NumpyLike(Library):
    def array(self, matrix: Matrix) -> Any:
        return self.floats(self.source(matrix))

    def joined(self, arrays: list[Any]) -> Any:
        return self.xp.concat([array.T for array in arrays]).T  # each column in one piece

    def numbers(self, vector: Any) -> list[float]:
        return list(vector.tolist())

    def rows_at(self, array: Any, positions: Any) -> Any:
        return array[positions]

    def unique(self, entries: Any) -> tuple[Any, Any]:
        xp = self.xp
        if len(entries):
            least, most = float(entries.min()), float(entries.max())
            span = max(_TABULATED_RANGE, _RANGE_PER_ENTRY * len(entries))
            if most - least < span and -_LARGEST_WHOLE < least <= most < _LARGEST_WHOLE:
                whole = xp.astype(entries, xp.int64)
                if bool((whole == entries).all()):
                    whole -= int(least)
                    present = xp.bincount(whole) > 0
                    values = self.floats(xp.nonzero(present)[0]) + least
                    return values, (present.cumsum(0) - 1)[whole]
        values, codes = xp.unique(entries, return_inverse=True)
        return values, codes

    def shifted_blocks(
        self, panels: Panels, shift: Shift, most_rows: int | None = None
    ) -> Iterator[tuple[slice, Any]]:
        """All blocks share one buffer, which stays in the cache."""
        blocks = self.row_blocks(panels[0].shape[0], len(shift) + 1, most_rows)
        buffer = self.zeros(len(shift) + 1, blocks[0].stop if blocks else 0)
        centres = self.floats([0.0, *shift])[:, None]
        sources, first = [], 1
        for panel in panels:
            columns = slice(first, first + panel.shape[1])
            sources.append((self.source(panel).T, columns, centres[columns]))
            first = columns.stop
        for rows in blocks:
            block = buffer[:, : rows.stop - rows.start]
            block[0] = 1.0
            for source, columns, centre in sources:
                self.xp.subtract(source[:, rows], centre, out=block[columns])
            yield rows, block

    def exact_run(self, width: int) -> int | None:
        return _UNTHREADED_ROWS if width <= _UNTHREADED_WIDTH else None

    def side_by_side(self, blocks: Iterable[Any], height: int, width: int) -> Any:
        joined, start = self.zeros(height, width), 0
        for block in blocks:
            joined[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return joined

    def row_totals(self, array: Any) -> Any:
        return array.sum(1)  # which is pairwise along a contiguous row

    def column_batches(self, arrays: list[Any]) -> list[Any]:
        """Single vectors, which is all that `bincount` takes."""
        return [column for array in arrays for column in array.T]

    def from_batches(self, batches: list[Any]) -> Any:
        return self.xp.concat(batches).reshape(len(batches), -1).T

    def group_adder(self, groups: Any, count: int) -> Callable[[Any], Any]:
        return lambda values: self.xp.bincount(groups, values, minlength=count)

    def group_sizes(self, groups: Any, add_up: Callable[[Any], Any], count: int) -> Any:
        return self.floats(self.xp.bincount(groups, minlength=count))

    def power_above(self, magnitudes: Any) -> Any:
        """Dividing a number by its mantissa leaves just that power."""
        mantissas = self.xp.frexp(magnitudes)[0]
        return self.xp.where(mantissas == 0, magnitudes, magnitudes / mantissas)

    def walker(self, matrix: Any, adjust: Adjustment, most_steps: int) -> Walk:
        trail = self.zeros(most_steps + 1, len(matrix))
        points, times_vector = list(trail), self.xp.matvec

        def walk(start: Any, steps: int) -> Any:
            trail[0] = start
            for point, moved in pairwise(points[: steps + 1]):
                times_vector(matrix, point, out=moved)
                if adjust:
                    adjust(moved)
            return trail[: steps + 1]

        return walk

    def solve(self, a: Any, b: Any) -> Any:
        return unless_singular(self.xp.linalg.solve, a, b)
