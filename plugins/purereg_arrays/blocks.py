"""Walking over [1, panels − shift] a cache-sized block of rows at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from purereg.backend_kit import Panels, Shift

if TYPE_CHECKING:
    from purereg_arrays.backend import ArrayBackend

# Wide data leaves the cache anyway, and BLAS needs this many rows to reach its speed.
_FEWEST_ROWS = 1024


def shifted_blocks(
    backend: ArrayBackend, panels: Panels, shift: Shift, most_rows: int | None = None
) -> Iterator[tuple[slice, Any]]:
    """Yield each block's rows and its transpose, in one buffer that the caller may overwrite."""
    height, size = len(panels[0]), len(shift) + 1
    step = most_rows or max(backend.block_entries // size, _FEWEST_ROWS, min(4 * size, 2048))
    buffer = backend.zeros(size, min(step, height))
    centres = backend.vector([0.0, *shift])[:, None]
    sources, first = [], 1
    for panel in panels:
        columns = slice(first, first + panel.shape[1])
        sources.append((backend.source(panel).T, columns, centres[columns]))
        first = columns.stop
    for start in range(0, height, step):
        rows = slice(start, min(start + step, height))
        block = buffer[:, : rows.stop - start]
        block[0] = 1.0
        for source, columns, centre in sources:
            backend.xp.subtract(source[:, rows], centre, out=block[columns])
        yield rows, block
