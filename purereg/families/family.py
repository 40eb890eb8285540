"""What a family says about the response, and what follows from that for each row.

A new family gives its links, its variance and its unit deviance. The rest has defaults.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, ClassVar, NamedTuple, TypeVar

from purereg.algebra import Matrix
from purereg.families.links import Link

F = TypeVar("F", bound="Family")
Pattern = list[list[int]]
# Adds up a function of the outcomes and the linear predictors over all rows.
Summed = Callable[[Callable[["Outcomes", Matrix], Any]], Any]

# A mean that has underflowed is raised to this, so that dividing by it gives no NaN.
_LEAST_MEAN = 1e-300


class Outcomes(NamedTuple):
    """What was observed in some rows. With classes, `y` has a 0/1 column for all but the first."""

    y: Matrix
    weights: Matrix | None = None
    trials: Matrix | None = None

    def weighted(self, values: Matrix) -> Matrix:
        return values if self.weights is None else values * self.weights

    def total(self, values: Matrix) -> float:
        return float(self.weighted(values).sum())

    @property
    def weight(self) -> float:
        return float(len(self.y) if self.weights is None else self.weights.sum())

    @property
    def shares(self) -> Outcomes:
        """On the scale of the mean: successes as a share of their trials, weighted by those."""
        if self.trials is None:
            return self
        return Outcomes(self.y / self.trials, self.weighted(self.trials))


class RowTerms(NamedTuple):
    """The log-likelihood ℓ of some rows, and its weighted derivatives by the linear predictor."""

    deviance: float  # −2 ℓ, less its value for a perfect fit
    scores: Matrix  # ∂ℓ / ∂η
    curvatures: Matrix  # −∂²ℓ / ∂η², as a column for each of `Family.patterns`


class Family:
    name: ClassVar[str]
    title: ClassVar[str]  # as a summary calls it: "Poisson" regression
    links: ClassVar[tuple[Link, ...]]  # the default first
    canonical: ClassVar[Link | None] = None  # the link under which dμ / dη is the variance
    # Whether the variance has a factor that is estimated, so that tests are t tests.
    dispersed: ClassVar[bool] = False
    domain: ClassVar[str] = "any number"  # what `outside` allows, in words
    # Means that no finite coefficient reaches. A level with only such outcomes is set aside.
    limits: tuple[float, ...] = ()
    # The families to advise for a response that varies more than this one allows.
    if_overdispersed: tuple[str, ...] = ()
    log_ratio: ClassVar[str | None] = None  # what exp(β) is a ratio of, if not as the link says
    settings: ClassVar[tuple[str, ...]] = ()  # the attributes that a model file keeps
    has_shape: ClassVar[bool] = False  # a parameter of its own, which `tuned` fits
    is_concave: ClassVar[bool] = True  # whether its log-likelihood is, under every link
    takes_trials: ClassVar[bool] = False

    categorical = False  # whether the response holds classes
    most_classes: ClassVar[int] = 2
    terms_by_class: ClassVar[bool] = False  # whether each class but the first has its own
    classes: Sequence[str] = ()

    def __init__(self, link: Link) -> None:
        self.link = link

    def replace(self: F, **settings: Any) -> F:
        family = copy(self)
        vars(family).update(settings)
        return family

    def variance(self, mean: Matrix) -> Matrix:
        """V(μ), up to the dispersion."""
        raise NotImplementedError

    def unit_deviance(self, y: Matrix, mean: Matrix) -> Matrix:
        """Twice the log-likelihood that a row loses by the mean μ in place of y."""
        raise NotImplementedError

    def outside(self, outcomes: Outcomes) -> Matrix | None:
        """Not 0 for each row whose response the family cannot have."""
        return None

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        """A mean near each response, but away from the limits, for the link to be applied to."""
        return outcomes.y + 0.1 * min(average, 1.0)

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        """What `log_likelihood` needs beside the deviance: most need its value at a perfect fit."""
        return ()

    def log_likelihood(self, deviance: float, sums: Sequence[float]) -> float | None:
        """None for a family that states only a mean and a variance, and so has no such sums."""
        return sums[0] - deviance / 2 if sums else None

    @property
    def parameters(self) -> int:
        """How many parameters AIC counts beside the coefficients."""
        return int(self.dispersed or self.has_shape)

    @property
    def least_squares(self) -> bool:
        """Whether the coefficients have a closed form."""
        return False

    @property
    def outputs(self) -> int:
        """How many linear predictors a row has."""
        return 1

    @property
    def patterns(self) -> list[Pattern]:
        """A row's −∂²ℓ / ∂η² is the sum of its curvatures, each times one of these matrices."""
        return [[[1]]]

    @property
    def ratio(self) -> str | None:
        """What exp(β) is the ratio of, if it has a meaning."""
        return self.link.ratio and (self.log_ratio or self.link.ratio)

    def mean(self, eta: Matrix) -> Matrix:
        return self.link.mean(eta)

    def linked(self, mean: Matrix) -> Matrix:
        return self.link.apply(mean)

    def residuals(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        return outcomes.shares.y - self.mean(eta)

    def indicators(self, outcomes: Outcomes) -> Matrix:
        """With classes, a 0/1 column for every one."""
        return outcomes.y.backend.stack([1.0 - outcomes.y.row_sums(), outcomes.y])

    def row_terms(self, outcomes: Outcomes, eta: Matrix) -> RowTerms:
        y, mean = outcomes.y, self.mean(eta) + _LEAST_MEAN
        deviance = outcomes.total(self.unit_deviance(y, mean))
        scores = outcomes.weighted(self.score(y, eta, mean))
        curvatures = outcomes.weighted(self.curvature(y, eta, mean))
        return RowTerms(deviance, scores, curvatures)

    def deviance(self, outcomes: Outcomes, eta: Matrix) -> float:
        return self.row_terms(outcomes, eta).deviance

    def score(self, y: Matrix, eta: Matrix, mean: Matrix) -> Matrix:
        """∂ℓ / ∂η = (y − μ) μ′ / V(μ), which under the canonical link is just y − μ."""
        if self.is_canonical:
            return y - mean
        slope, _ = self.link.derivatives(eta, mean)
        return (y - mean) * (slope / self.variance(mean))

    def curvature(self, y: Matrix, eta: Matrix, mean: Matrix) -> Matrix:
        """−∂²ℓ / ∂η². Its expected value, the default, is exact under the canonical link."""
        return self.expected_curvature(eta, mean)

    def expected_curvature(self, eta: Matrix, mean: Matrix) -> Matrix:
        """μ′² / V(μ)."""
        slope, _ = self.link.derivatives(eta, mean)
        return slope if self.is_canonical else slope / self.variance(mean) * slope

    def information(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        """The weighted expected curvatures, on which standard errors rest."""
        return outcomes.weighted(self.expected_curvature(eta, self.mean(eta) + _LEAST_MEAN))

    def pearson(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        """Residuals in units of their standard deviation, up to the dispersion."""
        shares = outcomes.shares
        precisions = shares.weighted(1.0 / self.variance(self.mean(eta) + _LEAST_MEAN))
        return self.residuals(outcomes, eta) * precisions.apply("sqrt")

    def chi_squared(self, outcomes: Outcomes, eta: Matrix) -> tuple[float, float]:
        """Pearson's χ², and the sum of the squares of its terms."""
        residuals = self.pearson(outcomes, eta)
        terms = residuals * residuals
        return float(terms.sum()), float((terms * terms).sum())

    def distances(self, outcomes: Outcomes) -> list[Matrix]:
        """For each of the limits, a column that is 0 in just the rows whose response is there."""
        return [abs(outcomes.shares.y - limit) for limit in self.limits]

    def limit_directions(self) -> list[list[int]]:
        """For each of the limits, the sign of the infinite linear predictors that reach it."""
        return [[1 if limit else -1] for limit in self.limits]

    def tuned(self, summed: Summed) -> Family:
        """The family with its own parameter moved towards the best, or itself if it is there."""
        return self

    @property
    def is_canonical(self) -> bool:
        return type(self.link) is type(self.canonical)
