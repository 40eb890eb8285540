"""Penalized fits with more columns than rows. They hold the rows, and no product of all columns."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from purereg import limits
from purereg.algebra import Backend, Matrix
from purereg.algebra.costs import RowCost, combined, filled, not_zero
from purereg.algebra.root import independent
from purereg.design.moments import Moments
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.errors import counted
from purereg.options import PenaltyOptions
from purereg.solvers.estimate import Estimate, Relation
from purereg.solvers.normalization import CONSTANT, check_response, own_unit
from purereg.solvers.objective import BeyondFloats, Objective, Onset, Part, Sample
from purereg.solvers.optimum import Lasso, lasso_path
from purereg.solvers.penalty import FORBIDDING, as_column
from purereg.solvers.survey import Survey
from purereg.solvers.unpenalized import unpenalized_slots
from purereg.solvers.wide_elastic_net import WideElasticNet, positions_of
from purereg.solvers.wide_rows import WideRows

# A sum over columns whose variances differ by more than this would lose the smaller ones.
_MOST_VARIANCE_RATIO = 1e9
# Each repeats a solve for what the last one has left, which adds as many digits again.
_REFINEMENTS = 2
# On the way down to a given penalty, each one is this share of the last.
_APPROACH = 0.6


class Selection(NamedTuple):
    """Every part shares the one table, and has a 1 for each row that is its own."""

    rows: WideRows
    mask: Matrix

    @property
    def weights(self) -> Matrix:
        return self.rows.weights * self.mask


class WideSample(Sample):
    def __init__(self, survey: Survey, options: PenaltyOptions, folds: int) -> None:
        self._survey, self._options, self._folds = survey, options, folds
        self._free = unpenalized_slots(survey.columns, options.unpenalized_names)
        self._rows = WideRows.surveyed(survey)
        check_response(survey.basis)
        self.whole = self._part(self._rows, self._rows.weights * 0.0 + 1.0)

    def objective(self, part: Part) -> Objective:
        if self._survey.family.least_squares:
            from purereg.solvers.wide_squares import WideSquaredError

            return WideSquaredError(self._survey, self._options, self._free, part)
        from purereg.solvers.wide_likelihood import WideDeviance

        return WideDeviance(self._survey, self._options, self._free, part)

    def folds(self) -> Iterator[tuple[Part, Part]]:
        rows = self._rows
        for fold in range(self._folds):
            mask = rows.sides[Side.FOLD].apply("equal", fold)
            if 0 < mask.sum() < len(mask):
                yield self._part(rows, 1.0 - mask), self._part(rows, mask)

    def part_of(self, stream: Stream) -> Part | None:
        rows = WideRows.of(stream, self._survey)
        return None if rows is None else self._part(rows, rows.weights * 0.0 + 1.0)

    def _part(self, rows: WideRows, mask: Matrix) -> Part:
        selection = Selection(rows, mask)
        return Part(self._survey.stream, selection.weights.sum(), selection)


class WideObjective(Objective):
    """It is minimized in the basis, with the columns' spreads in the weights of the penalty."""

    def __init__(
        self, survey: Survey, options: PenaltyOptions, free: Collection[int], part: Part
    ) -> None:
        super().__init__(survey, options, free, part)
        self.rows, self.mask = part.summary
        self.backend: Backend = self.mask.backend
        self.shares = part.summary.weights / part.weight
        self.response_unit = 2.0 ** self.matrix.basis.exponents[-1]
        self._is_whole = self.mask.sum() == len(self.mask)
        self._standardize()
        self._weigh_penalty()

    @property
    def table(self) -> Any:
        """With a column for each position."""
        return self.rows.table

    @property
    def units(self) -> Matrix:
        return self._by_position(self._spreads * self.response_unit)

    @cached_property
    def moments(self) -> Moments:
        moments: Moments = self.rows.moments(self.survey)
        return moments

    def solve(self, cost: RowCost, origin: Matrix, alpha: float, rough: bool) -> Matrix:
        """The β with the least cost(β − origin) + penalty. An infinite α keeps only free ones."""
        if self.options.l1_ratio < 1 and alpha < math.inf:
            return self.elastic_net.optimum(cost, origin, alpha, 0 if rough else _REFINEMENTS)
        start, l1 = not_zero(origin.column()), self.lasso_weights(alpha)
        if rough:
            return lasso_path(cost, l1, start, [1.0])
        optimum = Lasso(cost, l1, start, False, self.backend).optimum(start)
        if optimum.inflation == math.inf:
            raise BeyondFloats
        return as_column(optimum, len(origin)).on(self.backend)

    def approached(self, alpha: float) -> list[float] | None:
        """A guess by way of larger penalties, which all cost less than a start from afar."""
        if not self.options.l1_ratio or alpha == math.inf:
            return None
        alphas = [self.candidate_alphas()[0]]
        while alphas[-1] > alpha:
            alphas.append(alphas[-1] * _APPROACH)
        return self.path([*alphas[:-1], alpha]).column(-1)

    def lasso_weights(self, alpha: float) -> list[float]:
        weights = self._penalized * FORBIDDING if alpha == math.inf else self.l1 * alpha
        return (weights + self._by_position(1.0 - self._used) * FORBIDDING).column()

    @cached_property
    def elastic_net(self) -> WideElasticNet:
        least, most = self._extremes(self._by_position(self._variances))
        if most > _MOST_VARIANCE_RATIO * least:
            raise BeyondFloats
        return WideElasticNet(self.table, self.l1, self.l2, self.free_positions)

    def onset_of(self, pulls: Matrix, curvatures: Matrix | None = None) -> Onset:
        """From the derivatives by the basis's coefficients. Least squares has the variances."""
        if not self._penalized.sum():
            return Onset(0.0)
        pull = self._extremes(abs(pulls) * self._by_position(self._spreads))[1] * self.response_unit
        curvatures = self._by_position(self._variances) if curvatures is None else curvatures
        return Onset(pull, *self._extremes(curvatures))

    def linear_predictors(self, rows: WideRows, coefficients: Matrix) -> Matrix:
        """Z B for any number of columns B with a row for each slot, few of which may be in use."""
        positions = positions_of(abs(coefficients).row_sums()) or [0]
        if 2 * len(positions) > len(coefficients):
            product: Matrix = rows.table @ coefficients
            return product
        return combined(rows.table, positions, coefficients[positions, :])

    def dropped_columns(self) -> dict[int, Relation]:
        """Each has a relation as long as the model, so a very wide one keeps them, at zero."""
        means = self._means.column()
        slots = self._constant_slots if self.matrix.size <= limits.DENSE_COEFFICIENTS else []
        return {slot: {0: -means[slot], slot: 1.0} for slot in slots}

    def with_notes(self, estimate: Estimate) -> Estimate:
        if kept := len(self._constant_slots) - len(estimate.dependencies):
            note = f"The coefficient is 0 for {counted(kept, 'column')} with only one value."
            return estimate._replace(notes=[*estimate.notes, note])
        return estimate

    @cached_property
    def _constant_slots(self) -> list[int]:
        return [slot for slot in positions_of(1.0 - self._used) if slot]

    def _standardize(self) -> None:
        """By the rules of `Normalization`, for all columns at once."""
        rows, columns, intercept = self.rows, self.matrix.columns, self.matrix.design.intercept
        self._means, squares = rows.own_means if self._is_whole else rows.means(self.shares)
        variances = squares - self._means * self._means
        varies = (self._means * self._means * CONSTANT).apply("less", variances)
        self._used = varies if intercept else (-squares).apply("less", 0.0)
        self._used += self.flags([0]) * (float(intercept) - self._used[0, 0])
        self._variances = variances * varies if intercept else squares
        units: Matrix | float = 1.0
        if any(self.matrix.basis.exponents):
            units = Matrix([own_unit(self.matrix, slot) for slot in range(columns.size)])
        standardized = varies * float(self.options.standardize)
        self.deviations = (variances * varies).apply("sqrt")
        self._spreads = standardized * self.deviations + (1.0 - standardized) * units

    def _weigh_penalty(self) -> None:
        """l1 and l2 are for α = 1, and 0 for a column that is free or not used."""
        used, slots = self._used.column(), sorted(self.free)
        slots = [slot for slot in slots if used[slot]]
        if len(slots) > 1:
            kept = independent(RowCost(self.rows.table, self.shares, self.shares), slots)[0]
            if self._is_whole and kept != slots:
                raise BeyondFloats
            self._used -= self.flags(set(slots).difference(kept))
            slots = kept
        self.free_positions = self.matrix.positions(slots)
        self._penalized = self._by_position(self._used - self.flags(slots))
        spreads, ratio = self._by_position(self._spreads) * self._penalized, self.options.l1_ratio
        self.l1 = spreads * (ratio / self.response_unit)
        self.l2 = spreads * spreads * (1 - ratio)

    def _extremes(self, squares: Matrix) -> tuple[float, float]:
        """The least and the most among the penalized columns, once those are normalized."""
        spreads = self._by_position(self._spreads)
        positions = self.backend.nonzero(self._penalized)
        if not len(positions):
            return 1.0, 1.0
        normalized = self.backend.take(squares / spreads / spreads, positions)
        least, most, _ = self.backend.column_stats(normalized).column()
        return least, most

    def flags(self, slots: Collection[int]) -> Matrix:
        flags = filled(dict.fromkeys(slots, 1.0), self.matrix.columns.size)
        return Matrix.from_columns([flags]).on(self.backend)

    def _by_position(self, by_slot: Matrix) -> Matrix:
        return Matrix.vstack([by_slot] * self.matrix.outputs)
