"""The Tweedie family, between Poisson's and the gamma."""

from purereg.algebra import Matrix
from purereg.families.family import Family, Outcomes
from purereg.families.links import LOG


class Tweedie(Family):
    """Amounts that may be exactly 0, whose variance is a multiple of a power of their mean."""

    name = "tweedie"
    title = "Tweedie"
    links = (LOG,)
    dispersed = True
    domain = "numbers from 0 up"
    limits = (0.0,)
    log_ratio = "mean"
    settings = ("power",)
    power = 1.5

    def variance(self, mean: Matrix) -> Matrix:
        return mean**self.power

    def unit_deviance(self, y: Matrix, mean: Matrix) -> Matrix:
        p, ratio = self.power, y / mean
        relative = ((ratio ** (2 - p) - 1.0) / (2 - p) - (ratio - 1.0)) / (1 - p)
        return 2 * mean ** (2 - p) * relative

    def score(self, y: Matrix, eta: Matrix, mean: Matrix) -> Matrix:
        return (y - mean) * mean ** (1 - self.power)

    def curvature(self, y: Matrix, eta: Matrix, mean: Matrix) -> Matrix:
        p = self.power
        return ((2 - p) * mean + (p - 1) * y) * mean ** (1 - p)

    def expected_curvature(self, eta: Matrix, mean: Matrix) -> Matrix:
        return mean ** (2 - self.power)

    def outside(self, outcomes: Outcomes) -> Matrix:
        return outcomes.y.apply("less", 0.0)

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        return outcomes.y + 0.1 * average
