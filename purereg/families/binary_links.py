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


class BinaryLink(Link):
    title: str

    def chances(self, eta: Matrix) -> tuple[Chance, Chance]:
        """Of success, and of failure."""
        raise NotImplementedError

    def derivatives(self, eta: Matrix, mean: Matrix) -> tuple[Matrix, Matrix]:
        success, _ = self.chances(eta)
        slope = mean * success.slope
        return slope, slope * success.slope - mean * success.curvature


class Logit(BinaryLink):
    """η is the logarithm of the odds μ / (1 − μ)."""

    name = "logit"
    title = "Logistic"
    ratio = "odds"

    def apply(self, mean: Matrix) -> Matrix:
        return (mean / (1.0 - mean)).apply("log")

    def mean(self, eta: Matrix) -> Matrix:
        return 1.0 / (1.0 + (-eta).apply("exp"))

    def chances(self, eta: Matrix) -> tuple[Chance, Chance]:
        p, q, size = self.mean(eta), self.mean(-eta), abs(eta)
        likelier, curvature = -(-size).apply("exp").apply("log1p"), p * q
        success = Chance(likelier + (eta - size) / 2.0, q, curvature)
        return success, Chance(likelier - (eta + size) / 2.0, -p, curvature)


class Probit(BinaryLink):
    """μ = Φ(η), the normal distribution function."""

    name = "probit"
    title = "Probit"

    def apply(self, mean: Matrix) -> Matrix:
        return on_distinct(_normal_quantile, mean)

    def mean(self, eta: Matrix) -> Matrix:
        tail = _mills_ratio(eta) * _log_density(eta).apply("exp")
        return chosen(eta.apply("less", 0.0), tail, 1.0 - tail)

    def chances(self, eta: Matrix) -> tuple[Chance, Chance]:
        mills, log_density = _mills_ratio(eta), _log_density(eta)
        density = log_density.apply("exp")
        tail, is_negative = mills * density, eta.apply("less", 0.0)
        logs = log_density + mills.apply("log"), (-tail).apply("log1p")
        slopes = 1.0 / mills, density / (1.0 - tail)

        def chance(is_rarer: Matrix) -> tuple[Matrix, Matrix]:
            return chosen(is_rarer, *logs), chosen(is_rarer, *slopes)

        (log_p, rise), (log_q, fall) = chance(is_negative), chance(1.0 - is_negative)
        success = Chance(log_p, rise, rise * abs(rise + eta))
        return success, Chance(log_q, -fall, fall * abs(fall - eta))


class ComplementaryLogLog(BinaryLink):
    """μ = 1 − exp(−u), the chance of any event where u = exp(η) are expected."""

    name = "cloglog"
    title = "Complementary log-log"
    ratio = "rate"

    def apply(self, mean: Matrix) -> Matrix:
        return (-(-mean).apply("log1p")).apply("log")

    def mean(self, eta: Matrix) -> Matrix:
        return self.chances(eta)[0].log.apply("exp")

    def chances(self, eta: Matrix) -> tuple[Chance, Chance]:
        u = _expected_events(eta)
        none, is_few = (-u).apply("exp"), u.apply("less", 1.0)
        # μ / u. For a small u, Kahan divides by the u that the rounded `none` stands for.
        is_one = none.apply("equal", 1.0)
        rounded_u = chosen(is_few, -chosen(is_few, none, 1.0).apply("log"), u)
        share = (1.0 - none + is_one) / (rounded_u + is_one)
        log = chosen(is_few, eta + share.apply("log"), (none * (is_few - 1.0)).apply("log1p"))
        slope = none / share
        return Chance(log, slope, slope * abs(slope - 1.0 + u)), Chance(-u, -u, u)


def _log_density(eta: Matrix) -> Matrix:
    return -0.5 * eta * eta - math.log(2 * math.pi) / 2


def _mills_ratio(eta: Matrix) -> Matrix:
    """The smaller tail over the density, which has neither's underflow."""
    ratio: Matrix = math.sqrt(math.pi / 2) * kernel(eta.backend, "erfcx")(abs(eta) / math.sqrt(2))
    return ratio


def _expected_events(eta: Matrix) -> Matrix:
    return chosen(eta.apply("less", _LARGEST_CLOGLOG), eta, _LARGEST_CLOGLOG).apply("exp")


def _normal_quantile(share: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(share) if 0 < share < 1 else (share - 0.5) * math.inf


LOGIT, PROBIT, CLOGLOG = Logit(), Probit(), ComplementaryLogLog()
