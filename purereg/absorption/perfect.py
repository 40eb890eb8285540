"""Leaving out the rows that the effects fit perfectly, which say nothing of the slopes.

Those are a level's only row, the rows of a level that has only one extreme outcome, and the
one-way links between levels.
"""

from collections.abc import Sequence
from functools import partial, reduce

from purereg.absorption.cells import Cells
from purereg.absorption.linked import one_way_links
from purereg.absorption.streams import held
from purereg.algebra import Matrix
from purereg.design.absorbed import OneWayLinks
from purereg.design.batch import Batch
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.errors import PureregError
from purereg.families import Family


def without_perfect_fits(
    stream: Stream, family: Family, counts: Sequence[int]
) -> tuple[Stream, Cells, list[OneWayLinks]]:
    """The other rows, and their number in each cell. Leaving out some may expose more."""
    cells: Cells = stream.reduce(partial(_rows_off_limits, family, counts))
    entries, links = len(cells), list[OneWayLinks]()
    while True:
        informative = list(map(_is_informative, cells.by_level))
        if any(map(_leaves_out, informative, cells.by_level)):
            cells = cells.where(_kept(informative, [], cells.codes))
        elif family.limits and (found := list(one_way_links(cells))):
            cells, links = cells.where(_kept([], found, cells.codes)), links + found
        else:
            break
        if not len(cells):
            raise PureregError(
                "There are no rows to fit: the absorbed effects fit every row perfectly, as when "
                "each level has one row or one outcome. Absorb columns with fewer levels."
            )
    if len(cells) < entries:
        stream = held(stream.where(partial(_kept_rows, informative, links)), stream.tally.used)
    return stream, cells.first_sums(), links


def _rows_off_limits(family: Family, counts: Sequence[int], batch: Batch) -> Cells:
    """Each cell's rows, and for each of the family's limits those with another outcome."""
    codes = batch.sides[Side.ABSORBED]
    distances = family.distances(batch.outcomes(family.classes))
    off_limits = [1.0 - distance.apply("equal", 0.0) for distance in distances]
    return Cells.of(codes, counts, batch.backend.stack([codes[0] * 0.0 + 1.0, *off_limits]))


def _is_informative(sums: Matrix) -> Matrix:
    """1 for each level with two rows or more, and with some off each limit."""
    fewest = Matrix([[2.0] + [1.0] * (sums.shape[1] - 1)])
    return sums.apply("less", fewest).row_sums().apply("equal", 0.0)


def _leaves_out(informative: Matrix, sums: Matrix) -> bool:
    return bool(((1.0 - informative) * sums[:, 0]).sum())


def _kept(
    informative: Sequence[Matrix], links: Sequence[OneWayLinks], codes: Sequence[Matrix]
) -> Matrix:
    masks = [own.backend.take(flags, own) for flags, own in zip(informative, codes)]
    masks += [link.directions_at(codes).apply("equal", 0.0) for link in links]
    return reduce(Matrix.__mul__, masks)


def _kept_rows(informative: Sequence[Matrix], links: Sequence[OneWayLinks], batch: Batch) -> Batch:
    return batch.where(_kept(informative, links, batch.sides[Side.ABSORBED]))
