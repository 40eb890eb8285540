"""Sums by combination of the effects' levels: all that DᵀWD needs of the rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

from purereg.algebra import Matrix
from purereg.algebra.sparse import Sparse, level_sums, summed_by_combination

# Finding the repeated combinations takes a sort, which up to this many costs more than it saves.
_MOST_UNSORTED = 1 << 22


class Cells:
    """Pieces, each with a column of codes for every effect and last a matrix of sums.

    A combination may be listed more than once, but merging keeps that within a bound.
    """

    def __init__(self, counts: Sequence[int], pieces: list[list[Matrix]], sorted_: int = 0) -> None:
        self.counts = counts  # of each effect's levels
        self._pieces = pieces
        self._sorted = sorted_  # how many of the entries have come out of a sort
        self._blocks: dict[tuple[int, int], Sparse] = {}

    @classmethod
    def of(cls, codes: Sequence[Matrix], counts: Sequence[int], values: Matrix) -> Cells:
        cells = cls(counts, [[*codes, values]])
        must_repeat = _must_repeat(counts, len(values))
        return cells.distinct() if must_repeat or not values.backend.vectorized else cells

    def __len__(self) -> int:
        return sum(len(piece[0]) for piece in self._pieces)

    def __add__(self, other: Cells) -> Cells:
        both = Cells(self.counts, self._pieces + other._pieces, max(self._sorted, other._sorted))
        most = min(_MOST_UNSORTED, 2 * math.prod(self.counts)) + 2 * both._sorted
        return both.distinct() if len(both) > most else both

    @cached_property
    def codes(self) -> list[Matrix]:
        return [Matrix.vstack([p[j] for p in self._pieces]) for j in range(len(self.counts))]

    @cached_property
    def sums(self) -> Matrix:
        return Matrix.vstack([piece[-1] for piece in self._pieces])

    def distinct(self) -> Cells:
        if self._sorted == len(self):
            return self
        codes, sums = summed_by_combination(self.codes, self.counts, self.sums)
        return Cells(self.counts, [[*codes, sums]], len(sums))

    def where(self, mask: Matrix) -> Cells:
        rows = mask.backend.nonzero(mask)
        piece = [mask.backend.take(part, rows) for part in (*self.codes, self.sums)]
        return Cells(self.counts, [piece])

    def with_codes_of(self, earlier: Cells) -> Cells:
        """Spares joining the codes again, for cells from an earlier pass over the same rows."""
        if self._sorted or earlier._sorted:
            return self
        return Cells(self.counts, [[*earlier.codes, self.sums]])

    def first_sums(self) -> Cells:
        """The same entries with only the first column of their sums, copied into one piece."""
        if self.sums.shape[1] == 1:
            return self
        cells = Cells(self.counts, [[*self.codes, self.sums[:, 0] * 1.0]], self._sorted)
        cells.by_level = [sums[:, 0] for sums in self.by_level]
        return cells

    @cached_property
    def by_level(self) -> list[Matrix]:
        return [level_sums(self.sums, c, count) for c, count in zip(self.codes, self.counts)]

    def crossed(self, first: int, second: int) -> Sparse:
        """The block of DᵀWD for two effects, if the sums are weights."""
        if first > second:
            return self.crossed(second, first).T
        if (first, second) not in self._blocks:
            codes, sums = [self.codes[first], self.codes[second]], self.sums
            shape = (self.counts[first], self.counts[second])
            if _must_repeat(shape, len(sums)):
                codes, sums = summed_by_combination(codes, shape, sums)
            self._blocks[first, second] = Sparse(codes[0], codes[1], sums, shape)
        return self._blocks[first, second]


def _must_repeat(counts: Sequence[int], entries: int) -> bool:
    return 2 * math.prod(counts) <= entries
