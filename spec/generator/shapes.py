"""The panels on which every kernel that walks over rows is tried."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .cases import EVERY, LARGE, USUAL
from .tables import Listed, Table, drawn, empty, integers

# Around vector registers, tiles, runs of tiles and cache-sized blocks.
_HEIGHTS = (1, 2, 3, 4, 5, 127, 128, 129, 2047, 2048, 2049, 4097)
_BLOCK_HEIGHTS = (8191, 8192, 8193, 32769)
_WIDTHS = (1, 2, 3, 4, 8, 9, 21, 96, 97)


class Shape(NamedTuple):
    name: str
    panels: list[Table]
    shift: list[float]
    layouts: Sequence[str] = USUAL

    @property
    def height(self) -> int:
        return self.panels[0].height


def centred(name: str, panels: list[Table], centre: float, layouts: Sequence[str] = USUAL) -> Shape:
    """Each column has a shift of its own, which float32 does not hold."""
    width = sum(panel.width for panel in panels)
    return Shape(name, panels, Listed(drawn(width, 1, 90, centre + 0.1, 0.6)), layouts)


def single_panels() -> Iterator[Shape]:
    yield centred("whole", [integers(133, 5, 1)], 2.0**23, EVERY)
    for height in _HEIGHTS:
        yield centred(f"{height}-rows", [drawn(height, 5, 100 + height)], 0)
    for height in _BLOCK_HEIGHTS:
        yield centred(f"{height}-rows", [drawn(height, 7, height)], 0, LARGE)
    for width in _WIDTHS:
        yield centred(f"{width}-columns", [drawn(131, width, 200 + width)], 0)
    yield centred("large-offset", [drawn(261, 3, 2, 1e12, 4)], 1e12 + 2)
    yield Shape("no-columns", [empty(5, 0)], [])


def several_panels() -> Iterator[Shape]:
    panels = [integers(133, 1, 3), empty(133, 0), integers(133, 4, 4), integers(133, 1, 5)]
    yield centred("several-panels", panels, 2.0**23, EVERY)
    unlike = [drawn(131, 1, 6, -1e-50, 3e-50), drawn(131, 1, 7), drawn(131, 1, 8, -1e50, 3e50)]
    yield Shape("unlike-units", unlike, [0.0] * 3)
    yield centred("no-rows", [empty(0, 2)], 0)
