"""From an estimate and what was found beside it to the model and its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextvars import copy_context
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from purereg.design.sides import Side
from purereg.design.tally import Tally
from purereg.errors import worded
from purereg.execution.shard import Holdout
from purereg.model.fingerprint import fingerprint
from purereg.model.goodness import with_goodness
from purereg.model.notes import notes_on_fit, rows_left_out
from purereg.model.predictor import Predictor
from purereg.model.saved import Draft, Saved
from purereg.model.terms import bare_terms, dependency, std_errors, terms, typical_values
from purereg.options import FitOptions
from purereg.report.report import CrossValidation, Report, Scores, finite
from purereg.solvers.estimate import Estimate, PenaltyPath

if TYPE_CHECKING:
    from purereg.inference.sandwich import Sandwich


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
        estimate, sandwich = self.estimate, self.sandwich
        if sandwich:
            return Predictor.of(estimate, sandwich.covariance, sandwich.clusters)
        predictor = Predictor.of(estimate, None, None)
        # Robust errors rest on residuals, even in a family whose dispersion is known.
        lacks_errors = self.options.inference.kind != "classical" and estimate.rows <= estimate.rank
        return predictor._replace(dispersion=None) if lacks_errors else predictor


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
    notes += notes_on_fit(estimate, findings.options.descent, report, predictor)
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
        left_out=rows_left_out(estimate, tally),
        intercept=design.intercept,
        weights=design.weights,
        terms=terms(estimate, predictor, options.inference.level, findings.checks),
        aliased=[columns.names[slot] for slot in dropped],
        dependencies=[dependency(estimate, slot) for slot in dropped],
        separated=columns.separated_names,
        baselines={f.printed(): n.labels[0] for f, n in zip(design.factors, columns.levels)},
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
