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
from purereg.errors import PureregError, option
from purereg.options import PenaltyOptions
from purereg.solvers.cross_validation import choose_penalty
from purereg.solvers.estimate import Estimate
from purereg.solvers.objective import BeyondFloats, Part, Sample
from purereg.solvers.penalized_sums import SummedSample
from purereg.solvers.survey import Survey
from purereg.solvers.unpenalized import centrable_effects


def fit_penalized(
    survey: Survey,
    options: PenaltyOptions,
    folds: int,
    validation: Stream | None,
    for_descent: bool = False,
) -> Estimate:
    """The penalty is chosen on the validation rows if there are any, and else over the folds."""
    design = survey.design
    fit = partial(_fit, options=options, folds=folds, validation=validation)
    with many_digits():
        if not for_descent and _is_wide(survey):
            from purereg.solvers.penalized_wide import WideSample

            own = survey.of(survey.stream, survey.raw)  # as it gets a basis of its own
            try:
                return fit(own, WideSample(own, options, folds))
            except BeyondFloats:
                if survey.columns.size > limits.DENSE_COEFFICIENTS:
                    raise
        if len(design.dense) > limits.DENSE_COEFFICIENTS:
            raise _too_wide(len(design.dense), for_descent)
        if not for_descent:
            survey.raw -= centrable_effects(design, options.unpenalized_names)
        return fit(survey, SummedSample(survey, options, folds))


def _is_wide(survey: Survey) -> bool:
    """Whether it pays to hold the rows, and to do without the products of all columns."""
    columns, outputs = len(survey.design.effects), survey.family.outputs
    most_rows = min(columns, limits.DENSE_COEFFICIENTS // outputs + 1)
    return columns > WIDEST_IN_DECIMALS and survey.stream.has_fewer_rows(most_rows)


def _fit(
    survey: Survey, sample: Sample, options: PenaltyOptions, folds: int, validation: Stream | None
) -> Estimate:
    whole = sample.objective(sample.whole)
    if not isinstance(options.alpha, str):
        return whole.estimate(float(options.alpha or 0))
    if survey.family.has_shape:  # deviances compare only at one shape: that of the null model
        survey.family = whole.estimate(whole.candidate_alphas()[0]).family
        del survey.totals
        whole = sample.objective(sample.whole)
    if validation is None:
        splits = _folds(survey, sample, folds)
    else:
        splits = iter([(sample.whole, _validation_part(survey, sample, validation))])
    choice = choose_penalty(sample, whole, splits, folds)
    if options.l1_ratio and choice.alpha == choice.path.alphas[0]:
        # There a slope is on the point of moving, which rounding must not decide.
        estimate = whole.estimate(math.inf)._replace(alpha=choice.alpha)
    else:
        estimate = whole.estimate(choice.alpha, choice.coefficients)
    return estimate._replace(path=choice.path, notes=[*estimate.notes, *choice.notes])


def _folds(survey: Survey, sample: Sample, folds: int) -> Iterator[tuple[Part, Part]]:
    """Rows that are left out can empty a small fold."""
    splits = sample.folds()
    first = next(splits, None)
    if first is None or survey.stream.tally.used < folds:
        raise _too_few_rows(f"each of {folds} folds")
    return chain([first], splits)


def _validation_part(survey: Survey, sample: Sample, validation: Stream) -> Part:
    if survey.design.factors:
        validation = validation.where(partial(_seen, survey.columns))
    part = sample.part_of(validation)
    if part is None:
        raise _too_few_rows("the validation part")
    return part


def _seen(columns: Columns, batch: Batch) -> Batch:
    return seen_rows(batch, columns)[0]


def _too_few_rows(part: str) -> PureregError:
    return PureregError(
        f"There are too few rows to fill {part}. Lower {option('folds')}, or give "
        f"{option('alpha')} a number."
    )


def _too_wide(columns: int, for_descent: bool) -> PureregError:
    most = f"{limits.DENSE_COEFFICIENTS:,}"
    if for_descent:
        reason = f"descent takes at most {most}. Use {option('solver', 'direct')}."
    else:
        reason = (
            f"past {most} the limit is {most} rows, where each counts once for every class but "
            "the first. Use fewer columns, or fewer rows."
        )
    return PureregError(f"The model has {columns:,} columns, and {reason}")
