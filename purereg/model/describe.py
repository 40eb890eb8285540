"""From an estimate and what was found beside it to the model and its report."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextvars import copy_context
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from purereg.design.design import source_of
from purereg.design.sides import Side
from purereg.design.tally import Tally
from purereg.errors import counted, listed, option, worded
from purereg.execution.shard import Holdout
from purereg.inference.distributions import chi_squared_tail
from purereg.model.fingerprint import fingerprint
from purereg.model.goodness import with_goodness
from purereg.model.predictor import Predictor
from purereg.model.saved import Draft, Saved
from purereg.model.terms import bare_terms, dependency, std_errors, terms, typical_values
from purereg.options import FitOptions
from purereg.report.report import CrossValidation, Report, Scores, finite
from purereg.solvers.estimate import Estimate, PenaltyPath

if TYPE_CHECKING:
    from purereg.inference.sandwich import Sandwich

# Overdispersion is clear where Pearson's χ² is this many times its degrees of freedom, which
# shrinks standard errors by a tenth or more, and where chance would seldom make it so.
_OVERDISPERSED, _OVERDISPERSED_P = 1.25, 1e-3


class Findings(NamedTuple):
    """All that the passes over the data have given. What follows from it needs no more."""

    estimate: Estimate
    sandwich: Sandwich | None
    options: FitOptions
    backend: str
    tallies: list[Tally]  # of the training rows, and of each held-out part
    split: Holdout
    notes: Sequence[str]  # on how the data was read
    checks: Mapping[str, Sequence[Any]] = {}
    scores: Mapping[str, Scores] = {}

    def predictor(self) -> Predictor:
        sandwich = self.sandwich
        return Predictor.of(
            self.estimate, sandwich and sandwich.covariance, sandwich and sandwich.clusters
        )


class Fresh(Draft):
    """A model straight from its fit."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._context = copy_context()  # so that notes are worded for the fit's caller

    def _finish(self) -> Saved:
        return self._context.copy().run(_saved, self._findings, self._predictor)

    def coefficients(self) -> dict[str, Any]:
        return dict(self._coefficients)

    def std_errors(self) -> dict[str, float | None]:
        return dict(self._std_errors)

    def classes(self) -> Sequence[str]:
        return self._findings.estimate.family.classes

    @cached_property
    def _coefficients(self) -> dict[str, Any]:
        return {term.key: term.coefficient for term in bare_terms(self._findings.estimate)}

    @cached_property
    def _std_errors(self) -> dict[str, float | None]:
        return dict(zip(self._coefficients, std_errors(self._findings.estimate, self._predictor)))

    @cached_property
    def _predictor(self) -> Predictor:
        return self._findings.predictor()


def _saved(findings: Findings, predictor: Predictor) -> Saved:
    estimate = findings.estimate
    report = with_goodness(_report(findings, predictor), estimate, predictor)
    notes = [*findings.notes, *report.left_out, *report.dependencies, *estimate.notes]
    notes += findings.sandwich.notes if findings.sandwich else []
    notes += _notes_on_fit(findings, report, predictor)
    for part, scores in list(findings.scores.items())[1:]:
        notes += [f"In the {part} data: {note}" for note in scores["notes"]]
    report = report._replace(notes=list(map(worded, notes)))
    history = list(estimate.cost_history)
    rows = fingerprint(estimate, findings.tallies[0])
    return Saved(predictor, report, typical_values(estimate), history, findings.split, rows)


def _report(findings: Findings, predictor: Predictor) -> Report:
    estimate, options, tally = findings.estimate, findings.options, findings.tallies[0]
    columns, family, path = estimate.matrix.columns, estimate.family, estimate.path
    design, dropped = columns.design, sorted(estimate.dependencies)
    sandwich = findings.sandwich
    absorbed, slopes = columns.absorbed, sum(slot > 0 for slot in estimate.slots)
    return Report(
        formula=design.terms.spelled(),
        response=design.terms.response.spelled(),
        family=family.name,
        link=family.link.name,
        solver=options.descent.solver,
        backend=findings.backend,
        n_rows=sum(part.rows for part in findings.tallies),
        n_used=estimate.rows,
        missing=dict(sorted(tally.missing.items())),
        left_out=[*tally.left_out(), *_perfect(estimate), *_set_aside(estimate, tally)],
        intercept=design.intercept,
        weights=design.weights,
        terms=terms(estimate, predictor, options.inference.level, findings.checks),
        aliased=[columns.names[slot] for slot in dropped],
        dependencies=[dependency(estimate, slot) for slot in dropped],
        separated=columns.separated_names,
        baselines={f.spelled(): n.labels[0] for f, n in zip(design.factors, columns.levels)},
        errors=options.inference.kind,
        cluster=design.sides.get(Side.CLUSTER),
        n_clusters=sandwich and sandwich.clusters,
        second_cluster=design.sides.get(Side.SECOND_CLUSTER),
        cluster_counts=(sandwich.cluster_counts or None) if sandwich else None,
        lags=sandwich and sandwich.lags,
        level=options.inference.level,
        df_model=slopes * estimate.matrix.outputs,
        df_residual=None if estimate.alpha else estimate.rows * family.outputs - estimate.rank,
        converged=estimate.converged,
        iterations=estimate.iterations,
        notes=[],
        theta=getattr(family, "theta", None),
        power=getattr(family, "power", None),
        trials=design.sides.get(Side.TRIALS),
        classes=list(family.classes) or None,
        positive=family.classes[1] if family.classes and not family.terms_by_class else None,
        absorbed=absorbed and dict(zip(absorbed.names, absorbed.counts)),
        alpha=estimate.alpha,
        l1_ratio=options.penalty.l1_ratio if estimate.alpha else None,
        standardize=options.penalty.standardize if estimate.alpha else None,
        cross_validation=path and _cross_validation(path),
        unpenalized=options.penalty.unpenalized_names or None,
        fold_by=design.sides.get(Side.FOLD_BY),
        scores=dict(findings.scores) or None,
    )


def _cross_validation(path: PenaltyPath) -> CrossValidation:
    errors, spreads = finite(path.errors), finite(path.std_errors)
    coefficients = finite(path.coefficients)
    return CrossValidation(path.folds, path.alphas, errors, spreads, path.rule, coefficients)


def _perfect(estimate: Estimate) -> list[str]:
    if not estimate.perfect_rows:
        return []
    why = "only one row or one outcome" if estimate.family.limits else "only one row"
    rows = counted(estimate.perfect_rows, "row")
    return [f"{rows} left out, which the absorbed effects fit perfectly, as in a level with {why}."]


def _set_aside(estimate: Estimate, tally: Tally) -> list[str]:
    names = estimate.matrix.columns.separated_names
    if not names:
        return []
    rows = counted(tally.used - estimate.perfect_rows - estimate.rows, "row")
    return [
        f"{rows} set aside, as a level with only one outcome has no coefficient: {listed(names)}."
    ]


def _notes_on_fit(findings: Findings, report: Report, predictor: Predictor) -> Iterator[str]:
    estimate, columns, descent = findings.estimate, predictor.columns, findings.options.descent
    if huge := [term.name for term in report.terms if term.coefficient is None]:
        yield f"No float can hold the coefficient of {listed(huge)}. Predictions are not affected."
    for factor, levels in zip(columns.design.factors, columns.levels):
        yield from levels.notes(source_of(factor).spelled())
        if len(levels) == 1 and columns.design.intercept and not columns.separated:
            yield f"{factor.spelled()} has one level in the rows used, so it explains nothing."
    if estimate.inverse is not None and predictor.dispersion is None:
        yield "There are as many coefficients as rows, so errors cannot be estimated."
    is_tested = estimate.family.least_squares and estimate.deviance and report.df_model
    if predictor.robust and is_tested and not report.f_statistic:
        yield "There is no robust F test: the coefficients' covariance is too near singular."
    if report.family != columns.design.family.name:
        yield (
            "The counts vary no more than Poisson counts do: θ runs to infinity, so this is the "
            "Poisson fit."
        )
    else:
        yield from _notes_on_dispersion(estimate, report)
    if descent.normalize != "mean" and descent.learning_rate is None:
        yield (
            f"{option('normalize')} is for {option('learning_rate')}. Without one, descent scales "
            "the columns by itself."
        )


def _is_beyond_chance(estimate: Estimate, pearson: float, df: int) -> bool:
    """One event at a tiny mean inflates χ², so the deviance or many rows must agree with it."""
    tails = [chi_squared_tail(estimate.deviance, df)]
    scatter = (estimate.pearson_squares or math.nan) - 2 * pearson + estimate.rows
    if 0 < scatter < math.inf:  # Σ (r² − 1)² of the rows' own terms, to judge the excess by
        tails.append(chi_squared_tail((pearson - df) / scatter * (pearson - df), 1))
    return max(chi_squared_tail(pearson, df), min(tails)) < _OVERDISPERSED_P


def _notes_on_dispersion(estimate: Estimate, report: Report) -> Iterator[str]:
    families, pearson, df = estimate.family.if_overdispersed, estimate.pearson, report.df_residual
    if not (families and pearson and df):
        return
    if pearson > _OVERDISPERSED * df and _is_beyond_chance(estimate, pearson, df):
        harm = ", so the standard errors are too small" if report.errors == "classical" else ""
        advice = " or ".join(option("family", name) for name in families)
        yield (
            f"The response is overdispersed: it varies {pearson / df:.3g} times as much as this "
            f"family allows{harm}. Use {advice}."
        )
