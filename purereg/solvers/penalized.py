"""A fit with a penalty: of a given strength, or of the one that does best on held-out rows."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import add

from purereg.algebra.decimals import many_digits
from purereg.design.batch import Batch
from purereg.design.columns import Columns
from purereg.design.moments import Moments
from purereg.design.stream import Stream
from purereg.design.unseen import seen_rows
from purereg.errors import PureregError, option
from purereg.options import PenaltyOptions
from purereg.solvers.cross_validation import best_alpha, cross_validate, notes_on_choice
from purereg.solvers.estimate import Estimate
from purereg.solvers.normalization import full_gram
from purereg.solvers.objective import Objective, Part
from purereg.solvers.survey import Survey


def fit_penalized(
    survey: Survey,
    options: PenaltyOptions,
    folds: int,
    validation: Stream | None,
    for_descent: bool = False,
) -> Estimate:
    """The penalty is chosen on the validation rows if there are any, and else over the folds."""
    by_fold, moments = survey.moments_by_fold(folds)
    objective_of = partial(_objective_type(survey), survey, options)
    with many_digits():
        whole = objective_of(_part(survey, survey.stream, moments))
        if not isinstance(options.alpha, str):
            return whole.estimate(float(options.alpha or 0), moments)
        if survey.family.has_shape:  # deviances compare only at one shape: that of the null model
            survey.family = whole.estimate(whole.candidate_alphas()[0], moments).family
            del survey.totals
            whole = objective_of(whole.part)
        if validation is None:
            pairs = _folds(survey, by_fold)
        else:
            pairs = iter([(whole.part, _validation_part(survey, validation))])
        objectives = ((objective_of(training), held_out) for training, held_out in pairs)
        path = cross_validate(whole.candidate_alphas(), objectives, folds)
        alpha = best_alpha(path)
        notes = notes_on_choice(path, alpha, options.l1_ratio)
        return whole.estimate(alpha, moments)._replace(path=path, notes=notes)


def _objective_type(survey: Survey) -> type[Objective]:
    if survey.family.least_squares:
        from purereg.solvers.penalized_squares import SquaredError

        return SquaredError
    from purereg.solvers.penalized_likelihood import Deviance

    return Deviance


def _part(survey: Survey, stream: Stream, moments: Moments) -> Part:
    return Part(stream, full_gram(moments, survey.columns, stream.backend))


def _folds(survey: Survey, by_fold: list[Moments | None]) -> Iterator[tuple[Part, Part]]:
    """For each fold, the other rows and its own. Rows that are left out can empty a small one."""
    stream = survey.stream
    held_out = {
        fold: _part(survey, stream.fold(fold, inside=True), moments)
        for fold, moments in enumerate(by_fold)
        if moments
    }
    if len(held_out) < 2 or stream.tally.used < len(by_fold):
        raise _too_few_rows(f"each of {len(by_fold)} folds")
    for fold, part in held_out.items():
        others = reduce(add, (other.gram for number, other in held_out.items() if number != fold))
        yield Part(stream.fold(fold, inside=False), others), part


def _validation_part(survey: Survey, validation: Stream) -> Part:
    stream = validation.where(partial(_seen, survey.columns))
    moments = survey.moments_of(stream)
    if moments is None:
        raise _too_few_rows("the validation part")
    return _part(survey, stream, moments)


def _seen(columns: Columns, batch: Batch) -> Batch:
    return seen_rows(batch, columns)[0]


def _too_few_rows(part: str) -> PureregError:
    return PureregError(
        f"There are too few rows to fill {part}. Lower {option('folds')}, or give "
        f"{option('alpha')} a number."
    )
