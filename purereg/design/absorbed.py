"""Absorbed effects once they are fitted: a value for each level, added to the linear predictor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.double import Double
from purereg.data.convert import first_row
from purereg.design.batch import Batch
from purereg.design.indexes import Grouping, ValueIndex
from purereg.design.sides import Side
from purereg.errors import quoted

# Effects that the data leaves open are moved by about 1 in `Absorbed.freedom`, and others by
# rounding alone.
_MOVED = 1e-6


class Unknown(NamedTuple):
    """The rows for which the effects have no value, and what is wrong with the first."""

    name: str
    mask: Matrix
    row: int
    problem: str | None  # None for levels that the fit saw and left out


class OneWayLinks(NamedTuple):
    """The pairs of two effects' levels whose rows were left out, as they run away to a limit."""

    first: int
    second: int
    base: int  # the second effect's number of levels
    pairs: ValueIndex  # of first code · base + second code
    directions: Matrix  # for each pair, the sign of its infinite linear predictor

    def directions_at(self, codes: Sequence[Matrix]) -> Matrix:
        """With 0 for a row of any other pair."""
        places = self.pairs.codes(codes[self.first] * self.base + codes[self.second])
        return places.backend.take(Matrix.vstack([self.directions, Matrix([0.0])]), places)

    def on(self, backend: Backend) -> OneWayLinks:
        return self._replace(pairs=self.pairs.on(backend), directions=self.directions.on(backend))


class Absorbed(NamedTuple):
    """Each list has a matrix for each effect, with a row for each of its levels."""

    groupings: Sequence[Grouping]
    # The effect, in the basis. Then, for each dropped term, the effect's part in its dependency.
    values: Sequence[Double]
    sizes: Sequence[Matrix]  # the rows that were fitted: 0 for a level that was left out
    freedom: Sequence[Matrix]  # changes of the effects that leave every fitted row as it is
    rank: int  # how many of the values the data determines
    links: Sequence[OneWayLinks] = ()

    @property
    def names(self) -> list[str]:
        return [grouping.name for grouping in self.groupings]

    @property
    def counts(self) -> list[int]:
        """Of the levels that were fitted."""
        return [len(sizes.backend.nonzero(sizes)) for sizes in self.sizes]

    def on(self, backend: Backend) -> Absorbed:
        return self._replace(
            groupings=[grouping.on(backend) for grouping in self.groupings],
            values=[values.on(backend) for values in self.values],
            sizes=[sizes.on(backend) for sizes in self.sizes],
            freedom=[freedom.on(backend) for freedom in self.freedom],
            links=[links.on(backend) for links in self.links],
        )

    def at(self, batch: Batch) -> Double:
        """The sums of `values` for rows whose levels are all known."""
        return summed_at(self.values, self._codes(batch))

    def directions(self, batch: Batch) -> Matrix | None:
        """For rows whose levels are all known: the sign of an infinite linear predictor, or 0."""
        return self._directions(self._codes(batch)) if self.links else None

    def unknown(self, batch: Batch) -> Iterator[Unknown]:
        backend, keys, codes = batch.backend, batch.sides[Side.ABSORBED], self._codes(batch)
        fitted, changes = [], []
        for grouping, own, sizes, freedom in zip(self.groupings, codes, self.sizes, self.freedom):
            unseen = own.apply("equal", grouping.count)
            if (row := first_row(unseen)) is not None:
                label = quoted(grouping.label_in(keys, row))
                problem = f"{quoted(grouping.name)}: the model has not seen the level {label}."
                yield Unknown(grouping.name, unseen, row, f"absorbed effect {problem}")
            seen = 1.0 - unseen
            left_out = backend.take(sizes, own * seen).apply("equal", 0.0) * seen
            if (row := first_row(left_out)) is not None:
                yield Unknown(grouping.name, left_out, row, None)
            fitted.append(seen - left_out)
            changes.append(backend.take(freedom, own * seen))
        is_open = (-abs(reduce(Matrix.__add__, changes)).row_sums()).apply("less", -_MOVED)
        if self.links:
            fitted.append(self._directions(codes).apply("equal", 0.0))
        is_open = reduce(Matrix.__mul__, fitted, is_open)
        if (row := first_row(is_open)) is not None:
            levels = " and ".join(
                f"{g.name} {quoted(g.label_in(keys, row))}" for g in self.groupings
            )
            problem = f"no fitted rows connect {levels}, so the sum of their effects is unknown."
            yield Unknown(":".join(self.names), is_open, row, problem)

    def _directions(self, codes: list[Matrix]) -> Matrix:
        return reduce(Matrix.__add__, (links.directions_at(codes) for links in self.links))

    def _codes(self, batch: Batch) -> list[Matrix]:
        return [grouping.codes(batch.sides[Side.ABSORBED]) for grouping in self.groupings]


def summed_at(tables: Sequence[Double], codes: Sequence[Matrix]) -> Double:
    """D A: for each row, the sum of its levels' rows of the tables."""
    return reduce(Double.plus, (t.taken(own.backend, own) for t, own in zip(tables, codes)))
