"""A fit with a penalty: of a given strength, or of the one that does best on held-out rows."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain

from purereg import limits
from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import WIDEST_IN_DECIMALS
from purereg.design.batch import Batch
from purereg.design.columns import Columns
from purereg.design.stream import Stream
from purereg.design.unseen import seen_rows
from purereg.options import PenaltyOptions
from purereg.solvers.estimate import Estimate
from purereg.solvers.penalized.errors import BeyondFloats, too_few_rows, too_wide
from purereg.solvers.penalized.objective import Objective
from purereg.solvers.penalized.parts.part import Part
from purereg.solvers.penalized.parts.summed import SummedPart
from purereg.solvers.penalized.unpenalized import centrable_effects, notes_on_absent
from purereg.solvers.survey import Survey

# Each of Newton's steps sums all products anew, of which the lasso needs few. So held rows win up
# to so many rows for each column: fewer along a path, which ends with most columns in use.
_TALLEST_PATH, _TALLEST_FIT = 2, 10


def fit_penalized(
    survey: Survey,
    options: PenaltyOptions,
    folds: int,
    validation: Stream | None,
    for_descent: bool = False,
) -> Estimate:
    """The penalty is chosen on the validation rows if there are any, and else over the folds."""
    design = survey.design
    with many_digits():
        if not for_descent and _is_worth_holding(survey, options):
            from purereg.solvers.penalized.parts.held import HeldPart

            own = survey.of(survey.stream, survey.raw)  # as it gets a basis of its own
            try:
                return _fit(HeldPart.whole(own, options), folds, validation)
            except BeyondFloats:
                if survey.columns.size > limits.DENSE_COEFFICIENTS:
                    raise
        if len(design.dense) > limits.DENSE_COEFFICIENTS:
            raise too_wide(len(design.dense), for_descent)
        if not for_descent:
            survey.raw -= centrable_effects(design, options.unpenalized_names)
        return _fit(SummedPart.whole(survey, options, folds), folds, validation)


def _is_worth_holding(survey: Survey, options: PenaltyOptions) -> bool:
    """Whether it pays to hold the rows, and to do without the products of all columns."""
    columns, family = len(survey.design.effects), survey.family
    most_rows = columns
    if options.l1_ratio == 1 and not family.least_squares and not survey.design.factors:
        most_rows *= _TALLEST_PATH if options.is_chosen else _TALLEST_FIT
    most_rows = min(most_rows, limits.DENSE_COEFFICIENTS // family.outputs + 1)
    return columns > WIDEST_IN_DECIMALS and survey.stream.has_fewer_rows(most_rows)


def _fit(whole: Part, folds: int, validation: Stream | None) -> Estimate:
    options = whole.options
    if isinstance(options.alpha, str):
        estimate = _cross_validated(whole, folds, validation)
    else:
        estimate = _objective(whole).estimate(float(options.alpha or 0))
    absent = notes_on_absent(whole.matrix.columns, options.unpenalized_names)
    return estimate._replace(notes=[*estimate.notes, *absent])


def _objective(part: Part) -> Objective:
    if part.survey.family.least_squares:
        from purereg.solvers.penalized.squared_error import SquaredError

        return SquaredError(part)
    from purereg.solvers.penalized.deviance import Deviance

    return Deviance(part)


def _cross_validated(whole: Part, folds: int, validation: Stream | None) -> Estimate:
    from purereg.solvers.penalized.cross_validation import choose_penalty

    survey, objective = whole.survey, _objective(whole)
    if survey.family.has_shape:  # deviances compare only at one shape: that of the null model
        survey.family = objective.estimate(objective.candidate_alphas()[0]).family
        del survey.totals
        objective = _objective(whole)
    if validation is None:
        splits = _folds(whole, folds)
    else:
        splits = iter([(whole, _validation_part(whole, validation))])
    choice = choose_penalty(objective, splits, folds)
    if whole.options.l1_ratio and choice.alpha == choice.path.alphas[0]:
        # There a slope is on the point of moving, which rounding must not decide.
        estimate = objective.estimate(math.inf)._replace(alpha=choice.alpha)
    else:
        estimate = objective.estimate(choice.alpha, choice.coefficients)
    return estimate._replace(path=choice.path, notes=[*estimate.notes, *choice.notes])


def _folds(whole: Part, folds: int) -> Iterator[tuple[Part, Part]]:
    """Rows that are left out can empty a small fold."""
    splits = whole.folds()
    first = next(splits, None)
    if first is None or whole.survey.stream.tally.used < folds:
        raise too_few_rows(f"each of {folds} folds")
    return chain([first], splits)


def _validation_part(whole: Part, validation: Stream) -> Part:
    if whole.matrix.design.factors:
        validation = validation.where(partial(_seen, whole.matrix.columns))
    part = whole.beside(validation)
    if part is None:
        raise too_few_rows("the validation part")
    return part


def _seen(columns: Columns, batch: Batch) -> Batch:
    return seen_rows(batch, columns)[0]
