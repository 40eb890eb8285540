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

    def derivatives(self, eta: Matrix, mean: Matrix) -> tuple[Matrix, Matrix]:
        """dμ / dη and d²μ / dη²."""
        raise NotImplementedError


class Identity(Link):
    name = "identity"

    def apply(self, mean: Matrix) -> Matrix:
        return mean

    def mean(self, eta: Matrix) -> Matrix:
        return eta

    def derivatives(self, eta: Matrix, mean: Matrix) -> tuple[Matrix, Matrix]:
        zeros = eta * 0.0
        return zeros + 1.0, zeros


class Log(Link):
    name = "log"
    ratio = "rate"

    def apply(self, mean: Matrix) -> Matrix:
        return mean.apply("log")

    def mean(self, eta: Matrix) -> Matrix:
        return eta.apply("exp")

    def derivatives(self, eta: Matrix, mean: Matrix) -> tuple[Matrix, Matrix]:
        return mean, mean


IDENTITY, LOG = Identity(), Log()
