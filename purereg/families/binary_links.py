"""Links for a probability. Each gives both outcomes' logarithms, as 1 − μ would lose its digits."""

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.optional import kernel
from purereg.families.links import Link
from purereg.families.special import chosen, on_distinct

# Past this η, cloglog's chance of failure is 0 many times over, and exp(η) would soon overflow.
_LARGEST_CLOGLOG = 600.0


class Chance(NamedTuple):
    """The logarithm of one outcome's probability, and its derivatives by η."""

    log: Matrix
    slope: Matrix
    curvature: Matrix  # minus the second derivative

    def mirrored(self) -> "Chance":
        """For a chance that was taken at −η."""
        return self._replace(slope=-self.slope)


class BinaryLink(Link):
    title: str

    def success(self, eta: Matrix) -> Chance:
        raise NotImplementedError

    def failure(self, eta: Matrix) -> Chance:
        """By default the link is symmetric."""
        return self.success(-eta).mirrored()

    def mean(self, eta: Matrix) -> Matrix:
        return self.success(eta).log.apply("exp")


class Logit(BinaryLink):
    """η is the logarithm of the odds μ / (1 − μ)."""

    name = "logit"
    title = "Logistic"
    ratio = "odds"

    def apply(self, mean: Matrix) -> Matrix:
        return (mean / (1.0 - mean)).apply("log")

    def mean(self, eta: Matrix) -> Matrix:
        return 1.0 / (1.0 + (-eta).apply("exp"))

    def success(self, eta: Matrix) -> Chance:
        log = (eta - abs(eta)) / 2.0 - (-abs(eta)).apply("exp").apply("log1p")
        rest = self.mean(-eta)
        return Chance(log, rest, rest * self.mean(eta))


class Probit(BinaryLink):
    """μ = Φ(η), the normal distribution function."""

    name = "probit"
    title = "Probit"

    def apply(self, mean: Matrix) -> Matrix:
        return on_distinct(_normal_quantile, mean)

    def success(self, eta: Matrix) -> Chance:
        is_negative = eta.apply("less", 0.0)
        log_density = -0.5 * eta * eta - math.log(2 * math.pi) / 2
        # Mills's ratio of the smaller tail to the density has neither's underflow.
        mills = math.sqrt(math.pi / 2) * kernel(eta.backend, "erfcx")(abs(eta) / math.sqrt(2))
        density = log_density.apply("exp")
        tail = mills * density
        log = chosen(is_negative, log_density + mills.apply("log"), (-tail).apply("log1p"))
        slope = chosen(is_negative, 1.0 / mills, density / (1.0 - tail))
        return Chance(log, slope, slope * abs(slope + eta))


class ComplementaryLogLog(BinaryLink):
    """μ = 1 − exp(−u), the chance of any event where u = exp(η) are expected."""

    name = "cloglog"
    title = "Complementary log-log"
    ratio = "rate"

    def apply(self, mean: Matrix) -> Matrix:
        return (-(-mean).apply("log1p")).apply("log")

    def success(self, eta: Matrix) -> Chance:
        u = _expected_events(eta)
        none, is_few = (-u).apply("exp"), u.apply("less", 1.0)
        # μ / u. For a small u, Kahan divides by the u that the rounded `none` stands for.
        is_one = none.apply("equal", 1.0)
        rounded_u = chosen(is_few, -chosen(is_few, none, 1.0).apply("log"), u)
        share = (1.0 - none + is_one) / (rounded_u + is_one)
        log = chosen(is_few, eta + share.apply("log"), (none * (is_few - 1.0)).apply("log1p"))
        slope = none / share
        return Chance(log, slope, slope * abs(slope - 1.0 + u))

    def failure(self, eta: Matrix) -> Chance:
        u = _expected_events(eta)
        return Chance(-u, -u, u)


def _expected_events(eta: Matrix) -> Matrix:
    return chosen(eta.apply("less", _LARGEST_CLOGLOG), eta, _LARGEST_CLOGLOG).apply("exp")


def _normal_quantile(share: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(share) if 0 < share < 1 else (share - 0.5) * math.inf


LOGIT, PROBIT, CLOGLOG = Logit(), Probit(), ComplementaryLogLog()
