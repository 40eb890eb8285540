"""Penalized fits from sums over the rows, of which there may then be any number."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from operator import add
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.costs import GramCost
from purereg.algebra.root import independent
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.options import PenaltyOptions
from purereg.solvers.estimate import Relation
from purereg.solvers.normalization import ColumnStatistics, Normalization, Quadratic, full_gram
from purereg.solvers.objective import Objective, Onset, Part, Sample
from purereg.solvers.penalty import Penalty
from purereg.solvers.survey import Survey
from purereg.solvers.unpenalized import dependent_slots, unpenalized_slots


class Sums(NamedTuple):
    """A part's Gram matrix. That of all the rows comes with what an estimate reports."""

    gram: Matrix
    moments: Moments | None = None
    dependencies: Mapping[int, Relation] = {}  # among the unpenalized columns


class SummedSample(Sample):
    """One pass gives the sums of every fold."""

    def __init__(self, survey: Survey, options: PenaltyOptions, folds: int) -> None:
        self._survey, self._options = survey, options
        while True:
            self._by_fold, moments = survey.moments_by_fold(folds)
            self._free = unpenalized_slots(survey.columns, options.unpenalized_names)
            basis = survey.basis
            dependencies = dependent_slots(survey, moments, self._free)
            if dependencies and any(basis.centred):  # a centred column may hold a dropped one
                survey.uncentre(range(len(basis.centred)))
            if survey.basis is basis:
                break
        gram = self._gram(moments)
        self.whole = Part(survey.stream, gram[0, 0], Sums(gram, moments, dependencies))

    def objective(self, part: Part) -> Objective:
        if self._survey.family.least_squares:
            from purereg.solvers.penalized_squares import SquaredError

            return SquaredError(self._survey, self._options, self._free, part)
        from purereg.solvers.penalized_likelihood import Deviance

        return Deviance(self._survey, self._options, self._free, part)

    def folds(self) -> Iterator[tuple[Part, Part]]:
        stream = self._survey.stream
        grams = {fold: self._gram(sums) for fold, sums in enumerate(self._by_fold) if sums}
        for fold, own in grams.items() if len(grams) > 1 else ():
            others = reduce(add, (gram for number, gram in grams.items() if number != fold))
            yield _part(stream.fold(fold, False), others), _part(stream.fold(fold, True), own)

    def part_of(self, stream: Stream) -> Part | None:
        moments = self._survey.moments_of(stream)
        return None if moments is None else _part(stream, self._gram(moments))

    def _gram(self, moments: Moments) -> Matrix:
        return full_gram(moments, self._survey.columns, self._survey.stream.backend)


def _part(stream: Stream, gram: Matrix) -> Part:
    return Part(stream, gram[0, 0], Sums(gram))


class SummedObjective(Objective):
    """It is minimized on the normalized columns."""

    def __init__(
        self, survey: Survey, options: PenaltyOptions, free: Collection[int], part: Part
    ) -> None:
        super().__init__(survey, options, free, part)
        self.sums: Sums = part.summary
        self.statistics = ColumnStatistics.of(self.sums.gram)
        self.normalization = _standardization(self.statistics, survey, options, self._dropped())
        self._is_penalized = [float(s not in free) for s in range(self.matrix.columns.size)]

    @property
    def units(self) -> Matrix:
        unit = self.normalization.response_unit
        return Matrix([unit / scale if scale else 0.0 for scale in self.normalization.scales])

    def penalty(self, alpha: float) -> Penalty:
        units = self._is_penalized * self.matrix.outputs
        return Penalty.of(alpha, self.options.l1_ratio, self.matrix, units)

    def onset_of(self, cost: Quadratic) -> Onset:
        """From the mean loss about the point where only unpenalized columns are fitted."""
        slopes = self.matrix.positions(s for s, flag in enumerate(self._is_penalized) if flag)
        diagonal, target = cost.gram.diagonal(), cost.target.column()
        curvatures = [diagonal[position] for position in slopes] or [1.0]
        pull = max((abs(target[position]) for position in slopes), default=0.0)
        return Onset(pull, min(curvatures), max(curvatures))

    def dropped_columns(self) -> dict[int, Relation]:
        """Constant ones, and unpenalized ones that depend on others. A penalty settles the rest."""
        unused = [slot for slot, used in enumerate(self.normalization.used) if slot and not used]
        constant = {slot: {0: -self.statistics.means[slot], slot: 1.0} for slot in unused}
        return {**constant, **self.sums.dependencies}

    def _dropped(self) -> Collection[int]:
        """A fold may lack the rows that tell unpenalized columns apart."""
        if self.sums.moments or len(self.free) < 2:
            return self.sums.dependencies
        free = sorted(slot for slot in self.free if slot in self.matrix.columns.active)
        return set(free).difference(independent(GramCost(self.sums.gram, None), free)[0])


def penalized_scales(
    statistics: ColumnStatistics, survey: Survey, options: PenaltyOptions
) -> list[float]:
    """By position: one over the spread on which the penalty is taken, or 0 where there is none."""
    free = unpenalized_slots(survey.columns, options.unpenalized_names)
    return _standardization(statistics, survey, options, free).scales


def _standardization(
    statistics: ColumnStatistics, survey: Survey, options: PenaltyOptions, dropped: Collection[int]
) -> Normalization:
    method = "zscore" if options.standardize else "centred"
    return Normalization.of(method, statistics, survey.matrix, dropped)
