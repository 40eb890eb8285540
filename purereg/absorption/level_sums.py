"""Dᵀ V for one effect, in a time that does not grow with its levels times the number of batches."""

from __future__ import annotations

from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.optional import kernel
from purereg.algebra.protocol import Panels
from purereg.algebra.sparse import level_sums

# A table with up to this many levels for each row costs less than copying the rows does.
_LEVELS_PER_ROW = 2


class LevelSums(NamedTuple):
    """Two of them add up. Rows wait until there are enough to be worth a table of all levels."""

    levels: int
    table: Matrix | None
    waiting: list[tuple[Matrix, Matrix]]  # codes and values

    @classmethod
    def of(
        cls, panels: Panels, weights: Matrix | None, scores: Matrix | None,
        codes: Matrix, levels: int,
    ) -> LevelSums:  # fmt: skip
        """V is [scores, weights ∘ panels]."""
        if levels <= _LEVELS_PER_ROW * len(codes):
            sums = kernel(codes.backend, "level_sums")(panels, weights, scores, codes, levels)
            return cls(levels, sums, [])
        weighted = panels if weights is None else [panel * weights for panel in panels]
        values = codes.backend.stack(weighted if scores is None else [scores, *weighted])
        return cls(levels, None, [(codes, values)])

    def __add__(self, other: LevelSums) -> LevelSums:  # type: ignore[override]
        both = LevelSums(self.levels, _sum(self.table, other.table), self.waiting + other.waiting)
        rows = sum(len(codes) for codes, _ in both.waiting)
        return both if rows < self.levels else LevelSums(self.levels, both.total(), [])

    def total(self) -> Matrix:
        table = self.table
        if self.waiting:
            codes, values = map(Matrix.vstack, zip(*self.waiting))
            table = _sum(table, level_sums(values, codes, self.levels))
        assert table is not None
        return table


def _sum(a: Matrix | None, b: Matrix | None) -> Matrix | None:
    return b if a is None else a if b is None else a + b
