"""One fit from start to finish: which solver runs, and what follows it.

Solvers are imported when they are needed, as start-up outweighs a small fit.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from purereg.algebra import Backend
from purereg.algebra.precision import FEW_PRODUCTS, Precision
from purereg.data.chunk import Source
from purereg.design.binding import Bound
from purereg.design.columns import SeparatedLevel
from purereg.design.stream import Stream
from purereg.errors import PureregError
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Holdout, Preparation
from purereg.execution.streams import streams_of
from purereg.model.describe import Findings, Fresh
from purereg.model.model import Model
from purereg.model.saved import part_names
from purereg.options import FitOptions
from purereg.report.report import Scores
from purereg.solvers.estimate import Estimate
from purereg.solvers.least_squares import fit_least_squares
from purereg.solvers.survey import Survey
from purereg.solvers.totals import with_classes

if TYPE_CHECKING:
    from purereg.inference.sandwich import Sandwich


def fit_source(
    source: Source,
    bound: Bound,
    options: FitOptions,
    backend: Backend,
    test: Callable[[Model], Scores] | None = None,
) -> Model:
    """`test` scores the model on other data."""
    findings = findings_of(source, bound, options, backend)
    if test:
        scores = {**findings.scores, "test": test(Model(Fresh(findings), backend))}
        findings = findings._replace(scores=scores)
    return Model(Fresh(findings), backend, source.files)


def findings_of(source: Source, bound: Bound, options: FitOptions, backend: Backend) -> Findings:
    shares = options.holdout.shares
    folds = options.penalty.fold_count if len(shares) < 3 else 0
    holdout = Holdout(shares, folds, options.holdout.seed)
    if bound.design.learns:
        from purereg.execution.learning import with_learned_terms

        bound = with_learned_terms(bound, source, backend, holdout)
    preparation = Preparation(bound.design, bound.design.request, backend, holdout)
    with Dataset(source, preparation, _needs_several_passes(bound, options)) as data:
        return data.run(partial(_fit, bound, options))


def _fit(bound: Bound, options: FitOptions, data: Dataset) -> Findings:
    holdout = data.preparation.holdout
    with ExitStack() as opened:
        streams = streams_of(data, opened)
        if bound.design.absorbed:
            from purereg.absorption.absorb import absorb

            survey, estimate, sandwich = absorb(streams[0], bound.orders, options)
        else:
            survey = survey_of(streams[0], bound, options)
            estimate, sandwich = solve(survey, options, streams, holdout.folds), None
            if options.inference.kind != "classical":
                estimate, sandwich = _robust(survey, estimate, options)
        if options.descent.solver == "gd":
            from purereg.solvers.descent.fit import descend

            estimate = descend(survey, estimate, options.descent, options.penalty)
        findings = Findings(
            estimate, sandwich, options, data.backend.name, [], holdout._replace(folds=0), []
        )
        if options.inference.vif or options.inference.standardized:
            from purereg.inference.term_checks import term_checks

            vif, standardized = options.inference.vif, options.inference.standardized
            findings = findings._replace(checks=term_checks(survey, estimate, vif, standardized))
        if holdout.shares or options.holdout.test is not None:
            from purereg.model.scores import score_stream

            scores = map(partial(score_stream, findings.predictor()), streams)
            findings = findings._replace(scores=dict(zip(part_names(holdout), scores)))
        notes = list(dict.fromkeys([*data.source.notes, *bound.notes]))
        return findings._replace(tallies=[stream.tally for stream in streams], notes=notes)


def survey_of(stream: Stream, bound: Bound, options: FitOptions) -> Survey:
    """Learn the classes, and set aside the levels that no finite coefficient fits."""
    if bound.design.absorbed:
        raise PureregError(
            "This is not available with absorbed effects. In place of y ~ x | firm, write "
            "y ~ x + factor(firm)."
        )
    options.penalty.check_width(len(bound.design.dense))
    family = with_classes(stream, bound.orders, options.model.positive)
    separated: list[SeparatedLevel] = []
    if family.limits and not options.penalty.alpha:
        from purereg.solvers.separated_levels import set_aside

        stream, separated = set_aside(stream, family)
    # Penalties and a user's rate are defined on the formula's own columns.
    is_raw = options.penalty.alpha or options.descent.learning_rate
    raw = range(len(bound.design.effects)) if is_raw else ()
    return Survey(stream, family, bound.orders, raw, separated)


def solve(survey: Survey, options: FitOptions, streams: list[Stream], folds: int) -> Estimate:
    """The direct solution, which descent is measured against too."""
    if not options.penalty.alpha:
        return _unpenalized(survey, options)
    from purereg.solvers.penalized.fit import fit_penalized

    validation = streams[1] if len(streams) == 3 else None
    return fit_penalized(survey, options.penalty, folds, validation, options.descent.solver == "gd")


def _unpenalized(survey: Survey, options: FitOptions) -> Estimate:
    if survey.family.least_squares:
        return fit_least_squares(survey)
    from purereg.solvers.glm import fit_glm

    return fit_glm(survey, subsampled=options.descent.solver != "gd")


def _with_more_digits(survey: Survey, estimate: Estimate, precision: Precision) -> Estimate:
    if survey.family.least_squares:
        return fit_least_squares(survey, precision)
    from purereg.solvers.glm import with_more_digits

    return with_more_digits(survey, estimate, precision)


def _robust(
    survey: Survey, estimate: Estimate, options: FitOptions
) -> tuple[Estimate, Sandwich | None]:
    """A sandwich that lacks digits is taken again, from an estimate that has more."""
    from purereg.inference.error_kinds import error_kind
    from purereg.inference.sandwich import sandwich

    if estimate.rows == estimate.rank:
        return estimate, None
    precisions = [Precision.PRECISE]
    if estimate.rows * estimate.matrix.size**2 < FEW_PRODUCTS:
        precisions.append(Precision.EXACT)
    kind = error_kind(options.inference, survey.stream, estimate.rows)
    found = sandwich(survey.stream, estimate, kind, Precision.FAST)
    for precision in precisions:
        if not (found and found.is_accurate):
            estimate = _with_more_digits(survey, estimate, precision)
            found = sandwich(survey.stream, estimate, kind, precision)
    return estimate, found


def _needs_several_passes(bound: Bound, options: FitOptions) -> bool:
    """One that was not foreseen costs a second reading."""
    design, inference, holdout = bound.design, options.inference, options.holdout
    if not design.family.least_squares or design.degree > 2 or inference.kind != "classical":
        return True
    if design.absorbed:
        return True
    scored = holdout.split is not None or holdout.test is not None
    return bool(scored or inference.vif or inference.standardized or options.descent.learning_rate)
