"""One run of descent for people to look at: it ends once its outcome is plain."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.options import DescentOptions
from purereg.solvers.descent.divergence import has_diverged, has_risen
from purereg.solvers.descent.fit import run_descent
from purereg.solvers.descent.problem import CONVERGED, Problem
from purereg.solvers.descent.steps import Run, at_rate

_EXPLODED = 1e6  # times the first cost
_SWINGS = 50  # rises of the cost that are enough to see of a run that can never settle
_SETTLED = CONVERGED / 100  # so close that no coefficient is just passing by its optimum


class Trial(NamedTuple):
    learning_rate: float
    normalize: str
    outcome: str  # converged, stopped or diverged
    costs: list[float]  # at the start, and after each iteration
    path: list[list[float]]  # the normalized coefficients likewise, if they were traced

    @property
    def iterations(self) -> int:
        return len(self.costs) - 1


def trial_of(problem: Problem, options: DescentOptions, traced: bool) -> Trial:
    rate = options.learning_rate
    assert rate is not None
    observer = _Observer(problem, rate, traced)
    if problem.is_quadratic and not traced:
        run = observer.cut_short(run_descent(problem, options))  # the backend's own loop is faster
    else:
        run = at_rate(problem, rate, options.most_steps, options.tolerance or 0.0, observer.watch)
    if run.arrival is not None and not observer.has_given_up:
        outcome, end = "converged", run.arrival
    elif observer.has_given_up or has_diverged(problem, rate, run.costs):
        outcome, end = "diverged", len(run.costs)
    else:
        outcome, end = "stopped", len(run.costs)
    costs = [problem.first_cost, *run.costs[:end]]
    return Trial(rate, options.normalize, outcome, costs, observer.path[: end + 1])


class _Observer:
    def __init__(self, problem: Problem, rate: float, traced: bool) -> None:
        self._problem, self._rate = problem, rate
        self._last_cost, self._rises = problem.first_cost, 0
        self.has_given_up = False
        self.path = [problem.start.column()] if traced else []

    def watch(self, beta: Matrix, cost: float, distance: float) -> bool:
        if self.path:
            self.path.append(beta.column())
        return self._gives_up_at(cost) or distance <= _SETTLED

    def cut_short(self, run: Run) -> Run:
        """A finished run, up to where watching it would have given up."""
        for iteration, cost in enumerate(run.costs[: run.arrival], 1):
            if self._gives_up_at(cost):
                return run._replace(costs=run.costs[:iteration])
        return run

    def _gives_up_at(self, cost: float) -> bool:
        self._rises += has_risen(self._problem, self._last_cost, cost)
        self._last_cost = cost
        has_exploded = not math.isfinite(cost) or cost > _EXPLODED * self._problem.first_cost
        cannot_settle = self._rises >= _SWINGS and self._rate > self._problem.limiting_rate
        self.has_given_up = has_exploded or cannot_settle
        return self.has_given_up
