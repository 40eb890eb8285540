"""Leaving out the rows that their own level fits perfectly, which say nothing of the slopes.

Those are a level's only row, and the rows of a level that has only one extreme outcome.
"""

from collections.abc import Sequence
from functools import partial, reduce

from purereg.absorption.cells import Cells
from purereg.absorption.streams import held
from purereg.algebra import Matrix
from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.errors import PureregError
from purereg.families import Family


def without_perfect_fits(
    stream: Stream, family: Family, counts: Sequence[int]
) -> tuple[Stream, Cells]:
    """The other rows, and their number in each cell. Leaving out some may expose more."""
    cells: Cells = stream.reduce(partial(rows_off_limits, family, counts))
    entries = len(cells)
    while True:
        informative = list(map(_is_informative, cells.by_level))
        if all(flags.sum() == len(flags) for flags in informative):
            break
        kept = _in_all(informative, cells.codes)
        remaining = kept.sum()
        if remaining == len(cells):
            break
        if not remaining:
            raise all_fitted()
        cells = cells.where(kept)
    if len(cells) < entries:
        selection = stream.where(partial(_informative_rows, informative))
        stream = held(selection, selection.tally)
    return stream, cells.weighted(cells.sums[:, 0]) if family.limits else cells


def all_fitted() -> PureregError:
    return PureregError(
        "There are no rows to fit: the absorbed effects fit every row perfectly, as when each "
        "level has one row or one outcome. Absorb columns with fewer levels."
    )


def rows_off_limits(family: Family, counts: Sequence[int], batch: Batch) -> Cells:
    """Each cell's rows, and for each of the family's limits those with another outcome."""
    codes = batch.sides[Side.ABSORBED]
    distances = family.distances(batch.outcomes(family.classes))
    off_limits = [1.0 - distance.apply("equal", 0.0) for distance in distances]
    return Cells.of(codes, counts, batch.backend.stack([codes[0] * 0.0 + 1.0, *off_limits]))


def _is_informative(sums: Matrix) -> Matrix:
    """1 for each level with two rows or more, and with some off each limit."""
    fewest = Matrix([[2.0] + [1.0] * (sums.shape[1] - 1)])
    return sums.apply("less", fewest).row_sums().apply("equal", 0.0)


def _in_all(flags: Sequence[Matrix], codes: Sequence[Matrix]) -> Matrix:
    return reduce(Matrix.__mul__, (own.backend.take(f, own) for f, own in zip(flags, codes)))


def _informative_rows(informative: Sequence[Matrix], batch: Batch) -> Batch:
    return batch.where(_in_all(informative, batch.sides[Side.ABSORBED]))
