"""One fit from start to finish: which solver runs, and what follows it."""

from collections.abc import Callable
from typing import Any

from purereg.algebra import Backend
from purereg.data.chunk import Source
from purereg.design.binding import Bound
from purereg.execution.dataset import Dataset, Unchecked
from purereg.execution.feed import Dealing, Recipe
from purereg.model import Model
from purereg.options import DEFAULT_FOLDS, Options
from purereg.results import statistics
from purereg.results.predictor import Predictor, Saved
from purereg.solvers.direct import fit_direct
from purereg.solvers.fit import Fit
from purereg.solvers.passes import Passes

_PARTS = {1: ["train"], 2: ["train", "test"], 3: ["train", "validation", "test"]}


def fit_source(
    source: Source, bound: Bound, options: Options, backend: Backend,
    test: Callable[[Model], dict[str, Any]] | None = None,
) -> Model:  # fmt: skip
    """`test` scores the model on other data."""
    design, shares = bound.design, options.shares
    folds = options.folds or DEFAULT_FOLDS if options.alpha == "cv" and len(shares) < 3 else 0
    recipe = Recipe(design, design.request, backend, Dealing(shares, folds, options.seed))
    errors = "cluster" if design.cluster else options.errors
    extras = shares or test or options.vif or options.standardized or options.learning_rate
    several_passes = bool(design.binary or design.degree > 2 or errors != "classical" or extras)
    try:
        with Dataset(source, recipe, several_passes) as data:
            # Penalties and a user's rate are defined on the formula's own columns.
            raw = range(len(design.effects) if options.penalized or options.learning_rate else 0)
            passes = Passes(data, bound.orders, raw)
            fit = _solve(passes, options, errors)
            checks = _checks(passes, fit, options)
            scores = _scores(data, fit, _PARTS[len(shares) or 1]) if shares or test else {}
    except Unchecked:
        return fit_source(source, bound, options, backend, test)
    tallies = data.tallies

    def finish() -> Saved:
        predictor = Predictor.of(fit)
        report = statistics.describe(fit, predictor, options, tallies[0], backend.name, bound.notes)
        report["n_rows"] = sum(tally.rows for tally in tallies.values())
        for name, values in checks.items():
            for term, slot in zip(report["terms"], fit.slots):
                term[name] = values[slot]
        if scores:
            report["scores"] = scores
            held_out = [(part, note) for part in list(scores)[1:] for note in scores[part]["notes"]]
            report["notes"] += [f"In the {part} data: {note}" for part, note in held_out]
        return Saved(predictor, report, statistics.typical_values(fit), list(fit.history))

    if test:
        scores["test"] = test(Model(finish, backend))
    return Model(finish, backend, statistics.coefficients(fit), source.files)


def _solve(passes: Passes, options: Options, errors: str) -> Fit:
    """Solvers are imported when they are needed, as start-up outweighs a small fit."""
    if options.penalized and passes.design.binary:
        from purereg.solvers.penalized_logistic import fit_penalized_logistic

        fit = fit_penalized_logistic(passes, options)
    elif options.penalized:
        from purereg.solvers.penalized import fit_penalized

        fit = fit_penalized(passes, options)
    elif passes.design.binary:
        from purereg.solvers.logistic import fit_logistic

        fit = fit_logistic(passes, options)
    else:
        fit = fit_direct(passes)
    if options.solver == "gd":
        from purereg.solvers.descent import descend

        descend(passes, fit, options)
    if errors != "classical":
        from purereg.solvers.robust import make_robust

        make_robust(passes, fit, errors)
    return fit


def _checks(passes: Passes, fit: Fit, options: Options) -> dict[str, list[float | None]]:
    if not (options.vif or options.standardized):
        return {}
    from purereg.solvers.checks import term_checks

    return term_checks(passes, fit, options.vif, options.standardized)


def _scores(data: Dataset, fit: Fit, parts: list[str]) -> dict[str, Any]:
    from purereg.results.scores import score

    return {part: score(Predictor.of(fit), data, role) for role, part in enumerate(parts)}
