"""Dᵀ V for one effect, in a time that does not grow with its levels times the number of batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.optional import kernel
from purereg.algebra.protocol import Panels
from purereg.design.batch import Batch
from purereg.design.sides import Side

# A table with up to this many levels for each row costs less than copying the rows does.
_LEVELS_PER_ROW = 1


class LevelSums(NamedTuple):
    """Two of them add up. Rows wait until there are enough to be worth a table of all levels."""

    levels: int
    table: Matrix | None
    waiting: list[list[Matrix | None]]  # each the codes, the weights, the scores and the panels

    @classmethod
    def of(
        cls, panels: Panels, weights: Matrix | None, scores: Matrix | None,
        codes: Matrix, levels: int,
    ) -> LevelSums:  # fmt: skip
        """V is [scores, weights ∘ panels]."""
        sums = cls(levels, None, [[codes, weights, scores, *panels]])
        return sums._summed() if levels <= _LEVELS_PER_ROW * len(codes) else sums

    def __add__(self, other: LevelSums) -> LevelSums:  # type: ignore[override]
        both = LevelSums(self.levels, _sum(self.table, other.table), self.waiting + other.waiting)
        rows = sum(len(codes or ()) for codes, *_ in both.waiting)
        return both._summed() if rows >= self.levels else both

    def total(self) -> Matrix:
        table = self._summed().table if self.waiting else self.table
        assert table is not None
        return table

    def _summed(self) -> LevelSums:
        codes, weights, scores, *panels = (
            None if parts[0] is None else Matrix.vstack(parts) for parts in zip(*self.waiting)
        )
        assert codes is not None
        sums = kernel(codes.backend, "level_sums")(panels, weights, scores, codes, self.levels)
        return LevelSums(self.levels, _sum(self.table, sums), [])


def sums_by_level(
    panels: Panels, weights: Matrix | None, scores: Matrix | None,
    counts: Sequence[int], batch: Batch,
) -> tuple[LevelSums, ...]:  # fmt: skip
    """For each effect of a batch."""
    effects = zip(batch.sides[Side.ABSORBED], counts)
    return tuple(LevelSums.of(panels, weights, scores, codes, count) for codes, count in effects)


def _sum(a: Matrix | None, b: Matrix | None) -> Matrix | None:
    return b if a is None else a if b is None else a + b
