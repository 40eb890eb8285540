"""The mean of the response as a function of the linear predictors, with two derivatives."""

from functools import cached_property
from typing import Protocol

from purereg.algebra import Matrix
from purereg.families import Family
from purereg.families.multinomial import Multinomial


class Response(Protocol):
    """Each list has a matrix for each outcome: the one mean, or every class's probability."""

    @property
    def means(self) -> list[Matrix]:
        """μ."""

    @property
    def slopes(self) -> list[Matrix]:
        """∂μ / ∂η, with a column for each linear predictor."""

    def bends(self, step: Matrix) -> list[Matrix]:
        """How those slopes change as η moves along a step: (∂²μ / ∂η²) step."""


def response_at(family: Family, eta: Matrix) -> Response:
    return _Softmax(family, eta) if isinstance(family, Multinomial) else _Curve(family, eta)


class _Curve:
    def __init__(self, family: Family, eta: Matrix) -> None:
        mean = family.mean(eta)
        slope, self._bend = family.link.derivatives(eta, mean)
        self.means, self.slopes = [mean], [slope]

    def bends(self, step: Matrix) -> list[Matrix]:
        return [self._bend * step]


class _Softmax:
    def __init__(self, family: Multinomial, eta: Matrix) -> None:
        probabilities = family.probabilities(eta)
        self.means = [probabilities[:, c] for c in range(len(family.classes))]
        self._others = probabilities[:, 1:]  # of the classes that have a linear predictor
        self._indicators = Matrix.identity(len(family.classes))[:, 1:]

    @cached_property
    def slopes(self) -> list[Matrix]:
        return [p * (self._indicators[c : c + 1] - self._others) for c, p in enumerate(self.means)]

    def bends(self, step: Matrix) -> list[Matrix]:
        average = (self._others * step).row_sums()
        moves = self._others * step - self._others * average  # of the other classes' probabilities
        own_steps = step @ self._indicators.T
        return [
            slope * (own_steps[:, c] - average) - p * moves
            for c, (p, slope) in enumerate(zip(self.means, self.slopes))
        ]
