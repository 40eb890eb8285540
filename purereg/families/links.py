"""Links: how the linear predictor η = xβ sets the mean μ of the response."""

from purereg.algebra import Matrix


class Link:
    name: str
    ratio: str | None = None  # what exp(β) is the ratio of, if it has a meaning

    def apply(self, mean: Matrix) -> Matrix:
        """η, from μ."""
        raise NotImplementedError

    def mean(self, eta: Matrix) -> Matrix:
        """μ, from η."""
        raise NotImplementedError

    def slope(self, eta: Matrix, mean: Matrix) -> Matrix:
        """dμ / dη."""
        raise NotImplementedError


class Identity(Link):
    name = "identity"

    def apply(self, mean: Matrix) -> Matrix:
        return mean

    def mean(self, eta: Matrix) -> Matrix:
        return eta

    def slope(self, eta: Matrix, mean: Matrix) -> Matrix:
        return eta * 0.0 + 1.0


class Log(Link):
    name = "log"
    ratio = "rate"

    def apply(self, mean: Matrix) -> Matrix:
        return mean.apply("log")

    def mean(self, eta: Matrix) -> Matrix:
        return eta.apply("exp")

    def slope(self, eta: Matrix, mean: Matrix) -> Matrix:
        return mean


IDENTITY, LOG = Identity(), Log()
