"""`descend`: gradient descent at several rates and normalizations, side by side."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from purereg.access import Access
from purereg.design.binding import Bound
from purereg.errors import listed, option
from purereg.execution.dataset import Dataset
from purereg.execution.learning import with_learned_terms
from purereg.execution.shard import Holdout, Preparation
from purereg.execution.streams import streams_of
from purereg.fitting import solve, survey_of
from purereg.libraries import require
from purereg.model.terms import bare_terms, dependency
from purereg.opening import bound_table
from purereg.options import ACCESS, DescentOptions, FitOptions
from purereg.options.declaration import signature
from purereg.options.descent_comparison import DESCEND
from purereg.report.numbers import readable, significant, whole
from purereg.report.report import finite
from purereg.report.tables import Column, Table
from purereg.solvers.descent.divergence import remedy
from purereg.solvers.descent.landscape import Landscape, landscapes
from purereg.solvers.descent.problem import Problem, problem_of
from purereg.solvers.descent.trial import Trial, trial_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COST_DIGITS = 8
_COLUMNS = (
    Column("normalize", "Normalize"),
    Column("learning_rate", "Learning rate", "{:g}".format),
    Column("outcome", "Outcome", is_label=True),
    Column("iterations", "Iterations", whole),
    Column("cost", "Cost", significant(_COST_DIGITS)),
)


class Descents(Table):
    """Made by `descend`: a row for each run. `trials` also have the cost after each iteration."""

    def __init__(
        self,
        formula: str,
        trials: list[Trial],
        least_cost: float,
        landscapes: dict[str, Landscape],
        notes: list[str],
    ) -> None:
        super().__init__(_COLUMNS, list(map(_row, trials)), notes)
        self.trials = trials
        self.least_cost = least_cost
        self._formula = formula
        self._landscapes = landscapes  # by normalization, if there are two coefficients

    def plot(self) -> Figure:
        """A matplotlib figure of the costs, and for two coefficients of their paths."""
        require("matplotlib", "plot", "Plotting")
        from purereg.plots.descent import descent_plot

        return descent_plot(self._formula, self.trials, self.least_cost, self._landscapes)


def descend(data: Any, formula: str | None = None, **keywords: Any) -> Descents:
    """Run gradient descent for each learning rate and each normalization, and compare the runs.

    `data` and `formula` are as for `fit`. The keywords are the options of `purereg descend --help`,
    as in `learning_rate=[0.01, 0.1, 1], normalize=["mean", "none"]`.
    """
    return compare_descents(data, formula, keywords, with_paths=True)


def compare_descents(
    data: Any, formula: str | None, keywords: dict[str, Any], with_paths: bool
) -> Descents:
    """Paths and contours take time, and only a picture needs them."""
    own, others = DESCEND.split(keywords)
    model, comparison = DESCEND.grouped(own)
    runs = comparison.combinations()
    options = FitOptions.of(model._asdict() | runs[0]._asdict())
    access = Access.of(others).for_data(data)
    with bound_table(data, formula, options, access) as (source, bound):
        bound = with_learned_terms(bound, source, access.backend, Holdout())
        preparation = Preparation(bound.design, bound.design.request, access.backend)
        with Dataset(source, preparation, several_passes=True) as dataset:
            return dataset.run(partial(_compare, bound, options, runs, with_paths))


def _compare(
    bound: Bound, options: FitOptions, runs: list[DescentOptions], with_paths: bool, data: Dataset
) -> Descents:
    with ExitStack() as opened:
        streams = streams_of(data, opened)
        survey = survey_of(streams[0], bound, options)
        direct = solve(survey, options, streams, folds=0)
        by_normalization = {run.normalize: run for run in runs}
        problems = {
            name: problem_of(survey, direct, run, options.penalty)
            for name, run in by_normalization.items()
        }
        traced = with_paths and direct.rank == 2
        trials = [trial_of(problems[run.normalize], run, traced) for run in runs]
        names = [term.key for term in bare_terms(direct)]
        contours = landscapes(list(problems.values()), names) if traced else []
        notes = [*data.source.notes, *bound.notes, *streams[0].tally.left_out()]
        notes += [dependency(direct, slot) for slot in sorted(direct.dependencies)]
        if separated := direct.matrix.columns.separated_names:
            notes.append(f"Levels with only one outcome are set aside: {listed(separated)}.")
        notes += [*direct.notes, *_advice(problems, trials)]
    return Descents(
        formula=bound.design.terms.spelled(),
        trials=trials,
        least_cost=problems[runs[0].normalize].least_cost,
        landscapes=dict(zip(problems, contours)),
        notes=list(dict.fromkeys(notes)),
    )


def _row(trial: Trial) -> dict[str, Any]:
    return {
        "learning_rate": trial.learning_rate,
        "normalize": trial.normalize,
        "outcome": trial.outcome,
        "iterations": trial.iterations,
        "cost": finite(trial.costs[-1]),
    }


def _advice(problems: dict[str, Problem], trials: list[Trial]) -> Iterator[str]:
    least_cost = next(iter(problems.values())).least_cost
    yield f"The least possible cost is {readable(least_cost, _COST_DIGITS)}."
    for name, problem in problems.items():
        failed = [t.learning_rate for t in trials if (t.normalize, t.outcome) == (name, "diverged")]
        if failed:
            yield (
                f"With {option('normalize', name)}, no rate above {problem.limiting_rate:.3g} can "
                f"converge. Try {remedy(problem, min(failed))}."
            )


vars(descend)["__text_signature__"] = signature(["data", "formula=None", "*"], [DESCEND, ACCESS])
