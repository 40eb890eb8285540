"""The negative binomial family, whose θ is fitted by maximum likelihood."""

import math
from functools import partial

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes, Summed
from purereg.families.links import LOG
from purereg.families.poisson import Poisson
from purereg.families.special import (
    digamma_excess,
    factorial_excess,
    log1p_excess,
    log_factorial_excess,
    log_ratio,
    on_distinct,
    y_log1p,
)

# The relative step in 1 / θ from which the slope of its score is taken, and one that is the last.
_PROBE, _TOLERANCE = 1e-5, 1e-11
# A step may change 1 / θ by these factors at the most, as the score is far from straight.
_MOST_FALL, _MOST_RISE = 10.0, 4.0
# As shares of the variance: a part μ² / θ that is none, and a change of it that is rounding.
_NO_EXCESS, _ROUNDING = 1e-9, 1e-13


class NegativeBinomial(Family):
    """Counts, whose variance μ + μ² / θ grows faster than their mean."""

    name = "negbin"
    title = "Negative binomial"
    links = (LOG,)
    domain = "numbers from 0 up"
    limits = (0.0,)
    settings = ("theta",)
    has_shape = True
    theta = 1.0

    def variance(self, mean: Matrix) -> Matrix:
        return mean + mean * (mean / self.theta)

    def unit_deviance(self, y: Matrix, mean: Matrix) -> Matrix:
        """2 (y log(y (μ + θ) / (μ (y + θ))) − θ log((y + θ) / (μ + θ)))."""
        theta, residual = self.theta, y - mean
        first = y_log1p(y, (residual / mean) * (theta / (y + theta)))
        return 2 * (first - theta * log_ratio(y + theta, mean + theta, residual))

    def curvature(self, y: Matrix, eta: Matrix, mean: Matrix) -> Matrix:
        theta = self.theta
        return theta * (mean / (mean + theta)) * ((y + theta) / (mean + theta))

    def outside(self, outcomes: Outcomes) -> Matrix:
        return outcomes.y.apply("less", 0.0)

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        """The log-likelihood of a perfect fit."""
        y, theta = outcomes.y, self.theta
        terms = factorial_excess(y + theta) - factorial_excess(y) - (y / theta).apply("log1p")
        return (outcomes.total(terms - log_factorial_excess(theta)),)

    def tuned(self, summed: Summed) -> Family:
        """One of Newton's steps in α = 1 / θ. At α = 0 the counts are Poisson's."""
        alpha = 1 / self.theta
        score, probed, total, squares = summed(self._shape_sums)
        excess = alpha * squares / total  # of the variance over the mean, as a share of it
        if excess < _NO_EXCESS and score < 0:
            return Poisson(self.link)
        slope = (probed - score) / (_PROBE * alpha)
        step = -score / slope if slope < 0 else math.copysign(math.inf, score)
        if abs(step) / alpha < max(_TOLERANCE, _ROUNDING / excess):
            return self
        alpha = min(max(alpha + step, alpha / _MOST_FALL), alpha * _MOST_RISE)
        return self.replace(theta=1 / alpha)

    def _shape_sums(self, outcomes: Outcomes, eta: Matrix) -> tuple[float, ...]:
        mean = self.mean(eta)
        thetas = (self.theta, self.theta / (1 + _PROBE))
        scores = (outcomes.total(_alpha_score(outcomes.y, mean, theta)) for theta in thetas)
        return *scores, outcomes.total(mean), outcomes.total(mean * mean)


def _alpha_score(y: Matrix, mean: Matrix, theta: float) -> Matrix:
    """∂ℓ / ∂α = −θ² (ψ(y + θ) − ψ(θ) + log(θ / (μ + θ)) + (μ − y) / (μ + θ)), regrouped."""
    digammas = on_distinct(partial(_digamma_difference, theta, digamma_excess(theta)), y)
    return -theta * theta * (digammas + log1p_excess(y + theta, mean + theta, y - mean))


def _digamma_difference(theta: float, at_theta: float, y: float) -> float:
    """ψ(y + θ) − ψ(θ) − log(1 + y / θ), given the excess of ψ at θ."""
    return y / (2 * theta * (y + theta)) + (digamma_excess(y + theta) - at_theta)
