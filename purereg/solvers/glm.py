"""Maximum likelihood for a generalized linear model: where Newton's method starts and ends."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from purereg.algebra import precision as tiers
from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import Number, Precision
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.errors import PureregError
from purereg.families.family import Family, Summed
from purereg.solvers import quasi_newton, subsample
from purereg.solvers.closed_form import closed_form
from purereg.solvers.convergence import (
    ROUGH_TOLERANCE,
    Convergence,
    Unbounded,
    column_units,
    not_converged,
)
from purereg.solvers.estimate import Estimate, Relation
from purereg.solvers.inverse import Inverse, invert
from purereg.solvers.least_squares import EXACT_FIT_NOTE
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.newton import Maximum, StepRule, maximize_in_turn
from purereg.solvers.null_model import NullModel, fit_null_model
from purereg.solvers.settle import settle
from purereg.solvers.survey import Survey

# The mean square of the rounding in a linear predictor, with room for large ones.
_PREDICTOR_ROUNDING = 1e-27


class Start(NamedTuple):
    """The columns, once their basis and rank are settled, and a first guess at the coefficients."""

    matrix: ModelMatrix
    moments: Moments
    dependencies: dict[int, Relation]
    coefficients: list[Number] | None
    family: Family  # with a guess at its own parameter too
    thin: Survey | None = None  # the subsample that all this comes from, if it does

    @property
    def dropped(self) -> set[int]:
        return set(self.matrix.positions(self.matrix.columns.unused(self.dependencies)))


def fit_glm(survey: Survey, subsampled: bool = True) -> Estimate:
    with many_digits():
        start = _start_from_subsample(survey) if subsampled else None
        null = fit_null_model(survey, start.family if start else survey.family)
        estimate = _fit_from(survey, start or _settled_start(survey), null, Precision.FAST)
        if start is None:
            return estimate
        return estimate._replace(margins=subsample.margins(survey, start.matrix.basis))


def with_more_digits(survey: Survey, estimate: Estimate, precision: Precision) -> Estimate:
    """Newton's method goes on from where it stopped, in at least this precision."""
    if estimate.precision.error <= precision.error:
        return estimate
    matrix, family, dependencies = estimate.matrix, estimate.family, dict(estimate.dependencies)
    start = Start(matrix, estimate.moments, dependencies, estimate.coefficients, family)
    with many_digits():
        finer = _fit_from(survey, start, fit_null_model(survey, family), precision)
    return finer._replace(iterations=estimate.iterations, margins=estimate.margins)


def _fit_from(survey: Survey, start: Start, null: NullModel, precision: Precision) -> Estimate:
    likelihood = Likelihood(survey.stream, start.matrix, start.family, precision)
    rule = _step_rule(likelihood, start)
    try:
        maximum = maximize_all(survey, _first_point(likelihood, start, null), rule, start.moments)
    except Unbounded as unbounded:
        from purereg.solvers.separation import separation

        raise separation(survey, likelihood, start.moments, null, unbounded.direction) from None
    inverse = _inverse_information(maximum, rule)
    return glm_estimate(survey, maximum, start.moments, start.dependencies, null, inverse)


def maximize_all(
    survey: Survey, point: Point, rule: StepRule, moments: Moments, **settings: float
) -> Maximum:
    units, rows = column_units(point.likelihood.matrix, moments), survey.stream.tally.used
    return maximize_in_turn(point, rule, Convergence(units, rows, survey.curvature, **settings))


def glm_estimate(
    survey: Survey,
    maximum: Maximum,
    moments: Moments,
    dependencies: dict[int, Relation],
    null: NullModel,
    inverse: Inverse | None,
) -> Estimate:
    point = maximum.point
    likelihood, precision = point.likelihood, point.curvatures[0].precision
    coefficients = list(map(precision.number, maximum.coefficients))
    estimate = Estimate(
        matrix=likelihood.matrix,
        family=likelihood.family,
        coefficients=coefficients,
        precision=precision,
        rows=survey.stream.tally.used,
        moments=moments,
        dependencies=dependencies,
        deviance=maximum.deviance,
        inverse=inverse,
        cancels=maximum.step.inflation > tiers.CANCELLING_VARIANCE,
        iterations=maximum.steps,
    )
    summed = partial(likelihood.summed, coefficients)
    return with_goodness(estimate, survey, null, summed, point.total_curvature)


def with_goodness(
    estimate: Estimate, survey: Survey, null: NullModel | None, summed: Summed, curvature: float
) -> Estimate:
    """With the sums that say how well it fits. `curvature` is the total of its rows."""
    family, totals = estimate.family, survey.totals
    if family is not survey.family:  # its own parameter has been fitted
        null, totals = None, totals.over(survey.stream, family)
    null = null or fit_null_model(survey, family)
    # Of a constant response, both deviances are rounding errors.
    varies = null.deviance > _PREDICTOR_ROUNDING * curvature
    has_pearson = estimate.inverse is not None and (family.dispersed or not family.categorical)
    pearson, pearson_squares = summed(family.chi_squared) if has_pearson else (None, None)
    if pearson is not None and pearson <= _PREDICTOR_ROUNDING * curvature:
        estimate, pearson, pearson_squares = _as_exact(estimate, curvature), 0.0, 0.0
    return estimate._replace(
        explained=null.deviance - estimate.deviance if varies else 0.0,
        likelihood_sums=totals.likelihood_sums,
        pearson=pearson,
        pearson_squares=pearson_squares,
    )


def _as_exact(estimate: Estimate, curvature: float) -> Estimate:
    """Residuals that are only rounding would make a coefficient of that size look significant."""
    has_errors = estimate.family.dispersed and estimate.rows > estimate.rank
    notes = [*estimate.notes, EXACT_FIT_NOTE] if has_errors else estimate.notes
    return estimate._replace(
        deviance=0.0, rounding=math.sqrt(_PREDICTOR_ROUNDING * curvature), notes=notes
    )


def _settled_start(survey: Survey) -> Start:
    """The pass that settles the columns also gives the least-squares fit to the linked response."""
    settled = settle(survey)
    guess = closed_form(settled).coefficients if survey.family.outputs == 1 else None
    return Start(settled.matrix, settled.moments, settled.dependencies, guess, survey.family)


def _start_from_subsample(whole: Survey) -> Start | None:
    """The fit to some of the rows, if they have every level and leave no term dependent."""
    thin = subsample.thinned(whole)
    if thin is None:
        return None
    try:
        labels = [[levels.labels for levels in s.columns.levels] for s in (thin, whole)]
        if labels[0] != labels[1] or (start := _settled_start(thin)).dependencies:
            return None
        likelihood = Likelihood(thin.stream, start.matrix, thin.family)
        point = _first_point(likelihood, start, fit_null_model(thin, thin.family))
        rule = StepRule(start.dropped)
        maximum = maximize_all(thin, point, rule, start.moments, tolerance=ROUGH_TOLERANCE)
    except (PureregError, Unbounded):  # all rows will tell whether the problem is real
        return None
    matrix = start.matrix._replace(columns=whole.columns)
    tuned = maximum.point.likelihood.family
    # That a simpler family will do is for all rows to show.
    family = tuned if tuned.name == whole.family.name else whole.family
    return Start(matrix, start.moments, {}, list(maximum.coefficients), family, thin)


def _step_rule(likelihood: Likelihood, start: Start) -> StepRule:
    """Newton's own step, or one that gets further by work that costs less than a pass."""
    units = column_units(start.matrix, start.moments)
    if start.thin:
        return subsample.Corrected(start.dropped, units, start.thin)
    if quasi_newton.saves_time(likelihood):
        return quasi_newton.CarriedOn(start.dropped, units)
    return StepRule(start.dropped)


def _first_point(likelihood: Likelihood, start: Start, null: NullModel) -> Point:
    """The guess, unless the null model does better."""
    point = likelihood.at(start.coefficients or null.coefficients)
    if start.coefficients and point.deviance > null.deviance:
        point = likelihood.at(null.coefficients)
    return point


def _inverse_information(maximum: Maximum, rule: StepRule) -> Inverse | None:
    """Standard errors rest on the expected Hessian, which only a canonical link gives at once."""
    likelihood: Likelihood = maximum.point.likelihood
    if likelihood.family.is_canonical:
        return maximum.step.inverse
    while True:
        inverse = invert(likelihood.information(maximum.coefficients), rule.dropped)
        if inverse and inverse.precision.withstands(inverse.inflation):
            return inverse
        if likelihood.precision.finer is None:
            raise not_converged()
        likelihood = likelihood._replace(precision=likelihood.precision.finer)
