"""What a penalized fit minimizes on some rows: their mean loss, plus the penalty."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from purereg import limits
from purereg.algebra import Matrix
from purereg.design.stream import Stream
from purereg.errors import PureregError, option
from purereg.options import PenaltyOptions
from purereg.solvers.estimate import Estimate
from purereg.solvers.survey import Survey

# The penalties tried reach down to this share of the one at which the lasso keeps no slope.
_LASSO_SPAN = 1e-4
# Relative to the curvature: ridge penalties that leave next to nothing, and that change nothing.
_RIDGE_TOP, _RIDGE_BOTTOM = 1e3, 1e-5


class BeyondFloats(PureregError):
    """A fit with more columns than rows works in floats, and these have not been enough."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "With so many columns, the fit cannot reach 10 digits: the penalty is too small for "
            "columns that nearly depend on each other, unpenalized ones do so, or their units "
            f"differ too much. Raise {option('alpha')}, or rescale or leave out such columns."
        )


class Part(NamedTuple):
    """Some of the rows, with their total weight, and what stands for them in a fit."""

    stream: Stream
    weight: float
    summary: Any  # their Gram matrix, or in a wide fit the rows themselves


class Onset(NamedTuple):
    """The penalized columns, normalized, where only the unpenalized ones have been fitted."""

    pull: float  # the steepest derivative of the mean loss
    least_curvature: float = 1.0
    most_curvature: float = 1.0


class Objective:
    """Each part is standardized by its own rows. The `free` slots have no penalty."""

    candidates: int  # how many penalties to try
    is_compiled = False  # whether its path runs outside the interpreter, so that threads pay

    def __init__(
        self, survey: Survey, options: PenaltyOptions, free: Collection[int], part: Part
    ) -> None:
        self.survey = survey
        self.options = options
        self.free = free
        self.part = part
        self.matrix = survey.matrix

    @property
    def units(self) -> Matrix:
        """By position, the factor from a coefficient in the basis to its normalized value."""
        raise NotImplementedError

    def onset(self) -> Onset:
        raise NotImplementedError

    def path(self, alphas: list[float]) -> Matrix:
        """A column of coefficients for each penalty, close enough to compare them by."""
        raise NotImplementedError

    def losses(self, held_out: Part, coefficients: Matrix) -> list[float]:
        """The summed loss of each column of coefficients on other rows."""
        raise NotImplementedError

    def estimate(self, alpha: float, guess: Sequence[float] | None = None) -> Estimate:
        """Only the objective of all the rows has one. A guess at the coefficients saves time."""
        raise NotImplementedError

    def candidate_alphas(self) -> list[float]:
        """Evenly spaced in the logarithm, from where slopes vanish to where the penalty does."""
        (pull, least, most), l1_ratio = self.onset(), self.options.l1_ratio
        # Very many columns together withstand a ridge that would silence each by itself.
        crowding = max(self.matrix.columns.size / limits.DENSE_COEFFICIENTS, 1.0)
        top, bottom = _RIDGE_TOP * most * crowding, _RIDGE_BOTTOM * least
        if l1_ratio and pull:
            top = pull / l1_ratio
            bottom = _LASSO_SPAN * pull * math.sqrt(least / most)
            if l1_ratio < 1:  # the squared part must vanish too, whatever the response's units
                bottom = min(bottom, 10 * _RIDGE_BOTTOM * least / (1 - l1_ratio))
        return [top * (bottom / top) ** (i / (self.candidates - 1)) for i in range(self.candidates)]


class Sample:
    """All the training rows, in the form that their objectives need."""

    whole: Part

    def objective(self, part: Part) -> Objective:
        raise NotImplementedError

    def folds(self) -> Iterator[tuple[Part, Part]]:
        """For each fold that has rows: the other rows, and its own."""
        raise NotImplementedError

    def part_of(self, stream: Stream) -> Part | None:
        """Of other rows, if there are any."""
        raise NotImplementedError
