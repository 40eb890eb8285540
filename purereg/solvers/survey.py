"""The first passes over the data: learning the levels, choosing a basis, and summing in it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache, partial, reduce
from operator import add
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.precision import Precision
from purereg.design.basis import Basis, Extent
from purereg.design.batch import Batch
from purereg.design.columns import Columns, SeparatedLevel
from purereg.design.design import Design, source_of
from purereg.design.levels import Levels
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.rows import Rows, scaled
from purereg.design.sides import Side
from purereg.design.stream import Stream, fold_rows
from purereg.errors import PureregError
from purereg.families import Family, Outcomes
from purereg.solvers.totals import Totals

# A shift this many squared standard deviations from the mean is worth another pass.
_OFF_CENTRE = 300.0
# Mean squares within these bounds leave room in a float for products, and for their low parts.
_LEAST_SQUARE, _MOST_SQUARE = 1e-120, 1e120
_LEAST_WEIGHT = 1e-200


class Target(NamedTuple):
    """The column that is summed beside the model's own, for a least-squares fit to be made to.

    That is the response, or else its image under the link, to which such a fit is a good start.
    """

    family: Family
    average: float = 0.0  # of the response

    def moments(self, batch: Batch, rows: Rows, basis: Basis) -> Moments:
        outcomes = batch.outcomes(self.family.classes)
        target, shift = self.column(batch, outcomes, basis, rows.precise)
        return Moments.of(rows.beside(target, shift), outcomes.shares.weights)

    def column(
        self, batch: Batch, outcomes: Outcomes, basis: Basis, precise: bool
    ) -> tuple[Double, float]:
        """And the shift that is still to be taken from it."""
        if self.family.least_squares:
            y = outcomes.y
        else:
            y = self.family.linked(self.family.start(outcomes, self.average))[:, :1]
        values, shift = scaled(y, basis.exponents[-1]), basis.shift[-1]
        if Side.OFFSET not in batch.sides:
            return Double(values, None, precise), shift
        # Rounded before the shift is taken, a large response would lose the offset's last digits.
        offset, keeps_digits = batch.sides[Side.OFFSET], precise or self.family.least_squares
        target = Double(values, None, keeps_digits).minus(scaled(offset, basis.exponents[-1]))
        if precise:
            return target, shift
        return Double(target.minus(shift).rounded(), None, False), 0.0


class Survey:
    """Holds the basis, which improves as the data becomes known.

    `orders` are the orders of levels that the table declares. `raw` effects are not centred.
    """

    def __init__(
        self,
        stream: Stream,
        family: Family,
        orders: Mapping[str, Sequence[str]],
        raw: Collection[int] = (),
        separated: Sequence[SeparatedLevel] = (),
    ) -> None:
        self.stream = stream
        self.design = stream.design
        self.family = family
        self.orders = orders
        self.raw = set(raw)
        self.separated = separated
        self._extent: Extent | None = None  # of all rows, once that has been needed

    @cached_property
    def basis(self) -> Basis:
        """At first, the one that the first rows suggest."""
        batch = self.stream.first_rows()
        extent = Extent.of(self.family.least_squares, batch) if batch and batch.size else None
        return Basis.choose(self.design, extent, self.raw)

    @cached_property
    def columns(self) -> Columns:
        tally, design = self.stream.tally, self.design
        tally.check_fit(design)
        if not design.factors:
            return _numeric_columns(design)
        declared = (self.orders.get(source_of(factor).text, ()) for factor in design.factors)
        columns = Columns(design, list(map(Levels.of, tally.levels, declared)), {}, self.separated)
        columns.combinations = {
            factors: {columns.cell_of(factors, labels) for labels in found}
            for factors, found in zip(design.interacting, tally.combinations)
        }
        return columns

    @property
    def matrix(self) -> ModelMatrix:
        return ModelMatrix(self.columns, self.basis, self.family.outputs)

    @cached_property
    def totals(self) -> Totals:
        return Totals.over(self.stream, self.family)

    @cached_property
    def curvature(self) -> float:
        """The rows' weight, less where responses are so small that any fit gains little on them."""
        means = Matrix([self.totals.means])
        typical = self.family.information(Outcomes(means), self.family.linked(means)).sum()
        return self.totals.weight * min(1.0, float(typical))

    @cached_property
    def target(self) -> Target:
        family = self.family
        return Target(family) if family.least_squares else Target(family, self.totals.means[0])

    def of(self, stream: Stream, raw: Collection[int]) -> Survey:
        """A new survey for the same model."""
        return Survey(stream, self.family, self.orders, raw, self.separated)

    def look_at_all_rows(self) -> bool:
        """Base the basis on all rows. False if it is already."""
        if self._extent is not None:
            return False
        self._extent = self.stream.reduce(partial(Extent.of, self.family.least_squares))
        self.uncentre(())
        return True

    def uncentre(self, effects: Collection[int]) -> None:
        self.raw.update(effects)
        # Under unequal weights the range says little about how close the centre must be.
        self.basis = Basis.choose(self.design, self._extent, self.raw, not self.design.weights)

    def moments(self, precision: Precision = Precision.FAST) -> Moments:
        if precision is not Precision.EXACT:
            return self.moments_by_fold(0, precision)[1]
        exact: Moments = self.stream.reduce(partial(_exact_moments, self.target, self.matrix))
        return exact

    def moments_by_fold(
        self, folds: int, precision: Precision = Precision.FAST
    ) -> tuple[list[Moments | None], Moments]:
        """Those of each fold, None if it is empty, and their total."""
        while True:
            task = partial(
                _by_fold, self.target, self.design, self.basis, folds, precision.extended
            )
            by_fold = self.stream.reduce(task)
            if by_fold is None:
                self.stream.tally.check_fit(self.design)
            total: Moments = reduce(add, filter(None, by_fold))
            if self._is_well_centred(total) or not self.look_at_all_rows():
                break
        if not total.is_finite() or total.weight < _LEAST_WEIGHT:
            raise PureregError(
                "The weights or values span more than a float can add up. Rescale the weights."
            )
        return list(by_fold), total

    def moments_of(self, stream: Stream, precision: Precision = Precision.FAST) -> Moments | None:
        """Of other rows, in the present basis."""
        task = partial(batch_moments, self.target, self.design, self.basis, precision.extended)
        moments: Moments | None = stream.reduce(task)
        return moments

    def _is_well_centred(self, moments: Moments) -> bool:
        """A column of zeros may be one of values too small to square, so it does not count."""
        weight, *sums = map(float, moments.dense.column(0))
        squares = list(map(float, moments.dense.diagonal()))[1:]
        if not self.family.least_squares:
            sums.pop()
        for total, square in zip(sums, squares):
            variation = square - total * (total / weight) if self.design.intercept else square
            if not (_is_moderate(square / weight) and variation * _OFF_CENTRE > square):
                return False
        return all(_is_moderate(square / weight) for square in moments.cell_squares)


def _is_moderate(mean_square: float) -> bool:
    return _LEAST_SQUARE < mean_square < _MOST_SQUARE


@lru_cache(maxsize=8)
def _numeric_columns(design: Design) -> Columns:
    return Columns(design, [])


def batch_moments(
    target: Target, design: Design, basis: Basis, precise: bool, batch: Batch
) -> Moments:
    return target.moments(batch, Rows.of(batch, design, basis, precise), basis)


def _by_fold(
    target: Target, design: Design, basis: Basis, folds: int, precise: bool, batch: Batch
) -> tuple[Moments | None, ...]:
    parts = (fold_rows(fold, True, batch) for fold in range(folds)) if folds else [batch]
    found = [batch_moments(target, design, basis, precise, p) if p.size else None for p in parts]
    return tuple(found)


def _exact_moments(target: Target, matrix: ModelMatrix, batch: Batch) -> Moments:
    return target.moments(*matrix.rows_in(Precision.EXACT, batch), matrix.basis)
