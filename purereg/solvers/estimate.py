"""What every solver returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from purereg.algebra.precision import Number, Precision
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.families import Family
from purereg.solvers.inverse import Inverse

Relation = Mapping[int, Number]  # multiples of columns, by slot, that add up to zero


class PenaltyPath(NamedTuple):
    """The penalties tried, and the error of each on rows that it had not seen."""

    alphas: list[float]
    errors: list[float]
    std_errors: list[float] | None  # over the folds
    folds: int | None  # None for one part of validation rows
    rule: str = "cv"  # by which one was chosen: cv or cv1se
    # By name, the most prominent coefficients at each penalty, on the scale that is penalized.
    coefficients: dict[str, list[float]] | None = None


class Margins(NamedTuple):
    """The first and last columns of the dense moments, where the last belongs to the response."""

    sums: Sequence[Number]
    products: Sequence[Number]


class Estimate(NamedTuple):
    """Everything is in the matrix's basis, where a least-squares response may be scaled too."""

    matrix: ModelMatrix
    family: Family
    coefficients: list[Number]  # by position, with 0 for a dropped column
    precision: Precision  # whose numbers those are
    rows: int
    moments: Moments  # under the user's weights; only a subsample's, if there are `margins`
    dependencies: Mapping[int, Relation]  # for each dropped slot, what it depends on
    deviance: float  # for least squares, the residual sum of squares
    explained: float = 0.0  # how far that is below the null model's
    likelihood_sums: Sequence[float] = ()  # see `Family.log_likelihood`
    pearson: float | None = None  # Pearson's χ², where it says something about the dispersion
    pearson_squares: float | None = None  # the sum of the squares of its terms
    inverse: Inverse | None = None  # (ZᵀWZ)⁻¹. None where standard errors have no meaning.
    cancels: bool = False  # predictions need more than float arithmetic
    rounding: float = 0.0  # times √((ZᵀWZ)⁻¹ⱼⱼ), the size at which a coefficient is only rounding
    converged: bool = True
    iterations: int | None = None
    cost_history: Sequence[float] = ()
    alpha: float | None = None
    path: PenaltyPath | None = None
    notes: Sequence[str] = ()
    margins: Margins | None = None  # of all rows, where the moments are those of a sample
    # With absorbed effects: the rows that their own level fits, which are not among `rows`, and for
    # least squares what the slopes explain beyond the effects.
    perfect_rows: int = 0
    explained_within: float | None = None

    @property
    def slots(self) -> list[int]:
        """The columns that have a coefficient."""
        return [slot for slot in self.matrix.columns.active if slot not in self.dependencies]

    @property
    def positions(self) -> list[int]:
        return self.matrix.positions(self.slots)

    @property
    def rank(self) -> int:
        absorbed = self.matrix.columns.absorbed
        return self.matrix.outputs * len(self.slots) + (absorbed.rank if absorbed else 0)

    @property
    def dispersion(self) -> float | None:
        """The factor φ in the variance φ V(μ). None if no row is left to estimate it from."""
        if not self.family.dispersed:
            return 1.0
        if self.pearson is None or self.rows <= self.rank:
            return None
        return self.pearson / (self.rows - self.rank)

    def formula_coefficients(self) -> list[Number]:
        return self.matrix.formula_coefficients(self.coefficients, self.precision)
