"""Robust covariances B M B, where B = (ZᵀWZ)⁻¹ and the meat M adds up products of scores.

Where groups of rows differ in scale, a small group's variance is a difference of large terms. So
the error is estimated, and a sandwich is kept only if it has its 10 digits.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import NARROW, TOLERANCE, Precision
from purereg.design.stream import Stream
from purereg.errors import listed
from purereg.inference.covariance import Covariance
from purereg.inference.error_kinds import ErrorKind, Heteroskedastic, Meat
from purereg.inference.level_meat import Assembled, LevelMeat
from purereg.inference.meat import FactorMeat, SquareMeat, root_of, rounded_bread, term_sizes
from purereg.inference.score_sums import Scores
from purereg.inference.semidefinite import is_indefinite, without_negative_part
from purereg.solvers.estimate import Estimate
from purereg.solvers.inverse import row_squares

# Beside the classical variance, one this small is no more than the scores' own rounding leaves.
_ZERO = {Precision.FAST: 1e-20, Precision.PRECISE: 1e-28, Precision.EXACT: 1e-52}
# On this many rows times columns, precise sums take milliseconds.
_FEW_ENTRIES = 10_000


class Sandwich(NamedTuple):
    covariance: Covariance
    is_accurate: bool
    notes: list[str]
    cluster_counts: list[int]  # for each column that is clustered by
    lags: int | None

    @property
    def clusters(self) -> int | None:
        """The number that the degrees of freedom follow from."""
        return min(self.cluster_counts, default=None)


def sandwich(
    stream: Stream, estimate: Estimate, kind: ErrorKind, precision: Precision
) -> Sandwich | None:
    """An extended precision needs an estimate that has it too. None if floats cannot do."""
    with many_digits():
        attempt = _Attempt(stream, estimate, kind, precision)
        if not (precision.extended or attempt.suits_floats()):
            return None
        if attempt.cancels_as_assembled:
            attempt = _Attempt(stream, estimate, kind, precision, compact=False)
        is_accurate, notes = attempt.verdict()
        covariance = attempt.covariance
        if kind.ways and estimate.deviance:  # so that no test rests on what rounding has left
            covariance = covariance.without(set(attempt.zeros).difference(attempt.mixtures))
    scale = kind.correction(estimate.rows, estimate.rank) * attempt.scores.unit**2
    notes = [*(note for way in kind.ways for note in way.notes), *notes]
    counts = [way.total for way in kind.ways]
    return Sandwich(covariance._replace(scale=scale), is_accurate, notes, counts, kind.lags)


class _Attempt:
    """A sandwich in one precision, in the scores' unit, where classical variances are B's own.

    Whatever the precision of the sums, B M B is put together in floats if the model is not narrow
    and that loses nothing, as decimals are slow. Otherwise the products are taken in decimals, and
    a narrow model keeps their root in pairs of floats. If `compact`, a large category stays apart.
    """

    def __init__(
        self,
        stream: Stream,
        estimate: Estimate,
        kind: ErrorKind,
        precision: Precision,
        compact: bool = True,
    ) -> None:
        assert estimate.inverse is not None
        self.stream, self.estimate, self.kind, self.precision = stream, estimate, kind, precision
        self.scores = Scores.of(estimate, precision)
        self.floats = rounded_bread(estimate.inverse, stream.backend)
        self.bread = estimate.inverse if precision.extended else self.floats
        # A compact root has twice the bread's columns, which saves nothing past half the size.
        saves_space = 2 * estimate.inverse.root.shape[1] <= estimate.matrix.size
        self.is_compact = compact and saves_space and estimate.inverse.diagonal is not None
        self.is_narrow = estimate.matrix.size <= NARROW
        self.mixtures = estimate.matrix.mixtures(Precision.FAST)

    @cached_property
    def meat(self) -> Meat:
        return self.kind.meat(self.stream, self.estimate, self.scores, self.is_compact)

    def suits_floats(self) -> bool:
        """Where precise sums are affordable, every combination of coefficients needs its digits."""
        inflation = self.floats.inflation
        if not Precision.FAST.withstands(inflation):
            return False
        if not self.is_narrow:
            return True
        meat = self.meat.squared() if isinstance(self.meat, FactorMeat) else self.meat
        assert isinstance(meat, SquareMeat)
        if meat.error(Precision.FAST) * inflation * self._spread(meat) <= TOLERANCE:
            return True
        # With fewer clusters than coefficients it is singular, so only coefficients can be judged.
        entries = self.estimate.rows * self.estimate.matrix.size
        return isinstance(self.meat, FactorMeat) and entries > _FEW_ENTRIES

    @cached_property
    def covariance(self) -> Covariance:
        meat, bread, precision = self.meat, self.bread, self.precision
        if isinstance(meat, LevelMeat):
            return self._assembled.covariance
        if isinstance(meat, SquareMeat) and self._is_indefinite:
            return without_negative_part(meat.whole(bread), self.estimate)
        if not precision.extended:
            return meat.in_floats(bread)
        if not self.is_narrow and Precision.FAST.withstands(bread.inflation):
            rounded = meat.in_floats(self.floats)
            if not self._lost(self._variances(rounded), meat.error(Precision.FAST), self._terms):
                return rounded
        if isinstance(meat, FactorMeat):
            return Covariance(1.0, precision.double(meat.half(bread)))
        whole = meat.whole(bread)
        if not self.is_narrow:
            rounded = Covariance(1.0, None, precision.rounded(whole).on(self.stream.backend))
            sizes = list(map(float, whole.diagonal()))
            if not self._lost(self._variances(rounded), Precision.FAST.error, sizes):
                return rounded
        root = root_of(whole, bread.variances, meat.error(precision))
        return Covariance(1.0, precision.double(root))

    @property
    def cancels_as_assembled(self) -> bool:
        """Whether the parts of a compact covariance lose digits that its sums have."""
        if not isinstance(self.meat, LevelMeat):
            return False
        covariance, terms, error = self._assembled
        variances = self._variances(covariance)
        lost_anyway = self._lost(variances, self.meat.error(self.precision), self._gross)
        return not set(lost_anyway).issuperset(self._lost(variances, error, terms))

    @cached_property
    def _assembled(self) -> Assembled:
        """From a bread in floats if that loses nothing, as decimals are slow."""
        meat, floats = self.meat, self.floats
        assert isinstance(meat, LevelMeat)
        if Precision.FAST.withstands(floats.inflation):
            rounded = meat.between(floats, floats)
            variances = self._variances(rounded.covariance)
            is_lost = self._lost(variances, meat.error(Precision.FAST), self._terms)
            if not (self.precision.extended and is_lost):
                return rounded
        return meat.between(self.bread, floats)

    @cached_property
    def zeros(self) -> list[int]:
        """The positions whose variance is no more than rounding leaves."""
        tier = self.precision
        if not self.estimate.family.least_squares:  # whose scores have a float's digits
            tier = Precision.FAST
        elif self.kind.ways and self.estimate.matrix.design.weights and tier is Precision.EXACT:
            tier = Precision.PRECISE  # the fit rounds the weights' roots, so clusters cancel less
        return self._below(self._variances(self.covariance), _ZERO[tier], self.floats.variances)

    def verdict(self) -> tuple[bool, list[str]]:
        """Whether more precision would be in vain, and what the user should know."""
        if not self.estimate.deviance:
            return self.precision.extended, []
        variances, zeros = self._variances(self.covariance), self.zeros
        lost = self._lost(variances, self.meat.error(self.precision), self._gross)
        rough = sorted(set(lost).difference(zeros))
        is_accurate = not rough and (not zeros or self._cancel_in_clusters(zeros))
        return is_accurate, list(self._notes(zeros, rough))

    @cached_property
    def _terms(self) -> list[float]:
        return term_sizes(self.floats, self.meat.sizes)

    @property
    def _gross(self) -> list[float]:
        """Each score has the rounding of a typical one, however small it is itself."""
        return list(map(max, self.floats.variances, self._terms))

    @cached_property
    def _is_indefinite(self) -> bool:
        if not (isinstance(self.meat, SquareMeat) and self.meat.is_difference):
            return False
        return is_indefinite(self.meat, self.bread, self.estimate.positions)

    def _cancel_in_clusters(self, zeros: list[int]) -> bool:
        """If their rows are not small, these are zero by design, as in a balanced panel."""
        if not self.kind.ways:
            return False
        by_row = _Attempt(self.stream, self.estimate, Heteroskedastic(), self.precision)
        error = by_row.meat.error(self.precision)
        variances = self._variances(by_row.covariance)
        return set(zeros).isdisjoint(self._lost(variances, error, by_row._gross))

    def _spread(self, meat: SquareMeat) -> float:
        """About the most that combinations differ in robust over classical variance."""
        whitened: Matrix = self.floats.root.T @ (meat.matrix @ self.floats.root)
        root = whitened.backend.factor(whitened)
        if root is None:
            return math.inf
        return float(max(1.0, *whitened.diagonal()) * max(row_squares(root)))

    def _variances(self, covariance: Covariance) -> list[float]:
        return covariance.formula_variances(self.estimate.matrix)

    def _lost(self, variances: list[float], error: float, terms: Sequence[float]) -> list[int]:
        """The positions whose variance is too small beside the terms that it is the sum of."""
        return self._below(variances, error / TOLERANCE, terms)

    def _below(self, variances: list[float], share: float, sizes: Sequence[float]) -> list[int]:
        """The positions whose variance, for the formula's column, is below a share of its size."""
        mixed = list(sizes)
        for position, mixture in self.mixtures.items():
            mixed[position] = sum(multiple * multiple * sizes[p] for p, multiple in mixture.items())
        return [p for p in self.estimate.positions if variances[p] < share * mixed[p]]

    def _notes(self, zeros: list[int], rough: list[int]) -> Iterator[str]:
        if self._is_indefinite:
            yield (
                "Clustered by two columns, the covariance was not positive semi-definite, as "
                "happens with few clusters or many terms. Its negative eigenvalues were set to 0."
            )
        if zeros:
            why = "" if self._is_indefinite else f", as when {self.kind.why_zero}"
            yield (
                f"The robust errors of {self._named(zeros)} are zero but for rounding{why}. "
                "Their tests mean nothing."
            )
        if rough:
            yield (
                f"The robust errors of {self._named(rough)} are so small beside the other rows' "
                "residuals that they may have fewer than 10 digits."
            )

    def _named(self, positions: list[int]) -> str:
        columns = self.estimate.matrix.columns
        return listed(list(dict.fromkeys(columns.names[p % columns.size] for p in positions)))
