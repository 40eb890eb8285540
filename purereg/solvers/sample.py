"""Saving passes of logistic regression by working on rows from across the data."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset, Unchecked
from purereg.solvers.fit import Fit, in_floats
from purereg.solvers.least_squares import Solution
from purereg.solvers.likelihood import Likelihood
from purereg.solvers.passes import Passes

# A prime stride, as rows often come sorted or in cycles.
_STRIDE, _FEWEST_ROWS_PER_TERM = 31, 100


class Sample(NamedTuple):
    whole: Passes
    thin: Passes

    @classmethod
    def of(cls, passes: Passes, stack: ExitStack) -> Sample | None:
        """None unless the data is large and in memory, with no rows held out."""
        data = passes.data
        if data.recipe.dealing.shares or not data.source.in_memory:
            return None
        if passes.layout.size * _STRIDE * _FEWEST_ROWS_PER_TERM > data.tallies[0].used:
            return None
        thin = data.source.thinned(_STRIDE, data.backend)
        rows = stack.enter_context(Dataset(thin, data.recipe, several_passes=True))
        return cls(passes, Passes(rows, passes.orders, passes.raw))

    def fitted(self, solve: Callable[[Passes], Fit]) -> Fit | None:
        """A start for all rows, if the sample has every level and no dependent term."""
        try:
            fit = solve(self.thin)
        except Unchecked:
            self.whole.data.suspect()
            return None
        except PureregError:  # all rows will tell whether the problem is real
            return None
        fit.rows = self.whole.data.tallies[0].used
        levels = [[n.labels for n in passes.layout.levels] for passes in self]
        return fit if levels[0] == levels[1] and not fit.aliased else None

    def curved(self, likelihood: Likelihood, start: Matrix, newton: Solution) -> Matrix:
        """Newton's step, less its second-order error as the sample shows it (Chebyshev)."""
        origin, step = in_floats(start), newton.coefficients
        if newton.diagonal:
            return step
        behind, here, ahead = (
            likelihood.gradient(self.thin, origin + step * side).derivatives for side in (-1, 0, 1)
        )
        scale = self.whole.data.tallies[0].used / self.thin.data.tallies[0].used
        bend: Matrix = ((ahead + behind) * 0.5 - here) * scale
        return step - newton.root @ (newton.root.T @ bend)
