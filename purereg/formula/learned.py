"""Terms that learn from the training rows, and give several columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Protocol

from purereg.algebra import Matrix

if TYPE_CHECKING:
    from fractions import Fraction

    from purereg.formula.splines import PiecewiseCubic

_DEGREE = 3


class TrainingValues(Protocol):
    """What a term may ask about its argument's values in the rows that are fitted."""

    def quantiles(self, probabilities: Sequence[Fraction]) -> list[float]: ...


class LearnedTerm:
    """A call such as `ns(x, 5)`, with `size` columns. Its `state` is saved with the model.

    A new one is a subclass with an entry in `LEARNED_TERMS`. Its constructor raises ValueError,
    with the reason, for a state that gives no columns.
    """

    fewest: ClassVar[int] = 1
    most: ClassVar[int] = 100  # columns

    def __init__(self, size: int, state: Sequence[float]) -> None:
        self.size, self.state = size, list(state)

    @classmethod
    def learn(cls, size: int, values: TrainingValues) -> LearnedTerm:
        raise NotImplementedError

    def columns(self, x: Matrix) -> Matrix:
        raise NotImplementedError

    def slopes(self, x: Matrix) -> Matrix:
        """The derivative of each column."""
        raise NotImplementedError


class BSpline(LearnedTerm):
    """R's `bs`. The state is the knots: the least value, the inner knots, and the largest value."""

    fewest = _DEGREE

    def __init__(self, size: int, state: Sequence[float]) -> None:
        from purereg.formula.splines import check_knots

        super().__init__(size, state)
        check_knots(self.state, self._intervals(size))

    @classmethod
    def learn(cls, size: int, values: TrainingValues) -> LearnedTerm:
        from purereg.formula.splines import knots_at_quantiles

        return cls(size, knots_at_quantiles(values, cls._intervals(size)))

    def columns(self, x: Matrix) -> Matrix:
        return self._pieces.at(x)

    def slopes(self, x: Matrix) -> Matrix:
        return self._pieces.derivative().at(x)

    @classmethod
    def _intervals(cls, size: int) -> int:
        return size - cls.fewest + 1

    @cached_property
    def _pieces(self) -> PiecewiseCubic:
        from purereg.formula.splines import b_splines

        return b_splines(self.state)


class NaturalSpline(BSpline):
    """R's `ns`: the combinations of B-splines that go on as straight lines past the outer knots."""

    fewest = 1

    @cached_property
    def _pieces(self) -> PiecewiseCubic:
        from purereg.formula.splines import natural_splines

        return natural_splines(self.state)


LEARNED_TERMS: dict[str, type[LearnedTerm]] = {"ns": NaturalSpline, "bs": BSpline}
