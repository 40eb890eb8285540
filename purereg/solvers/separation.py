"""Naming the fewest terms that separate the outcomes, once a fit has been seen to run away."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from purereg.algebra.precision import Number
from purereg.design.moments import Moments
from purereg.errors import PureregError, Separation, listed, option
from purereg.families import Family
from purereg.solvers.convergence import Convergence, Unbounded, column_units
from purereg.solvers.likelihood import Likelihood
from purereg.solvers.newton import StepRule, maximize
from purereg.solvers.null_model import NullModel
from purereg.solvers.survey import Survey

# A term with less than this share of the largest one's in the direction is there by rounding.
_LEAST_SHARE = 1e-6
# Each trial is a fit, so only this many terms are tried alone, or tried for being needed.
_MOST_TRIED = 8
# A trial only picks among suspects, so it may stop early: when it has settled, or run away, so far.
_TRIAL_TOLERANCE, _TRIAL_GAIN = 1e-3, 1e-7


def separation(
    survey: Survey,
    likelihood: Likelihood,
    moments: Moments,
    null: NullModel,
    direction: Sequence[Number],
) -> Separation:
    matrix, rows = likelihood.matrix, survey.stream.tally.used
    columns, units = matrix.columns, column_units(matrix, moments)
    start = likelihood.at(null.coefficients)

    def separates(slots: Sequence[int]) -> bool:
        others = columns.unused(set(range(1, columns.size)).difference(slots))
        convergence = Convergence(units, rows, survey.curvature, _TRIAL_TOLERANCE, _TRIAL_GAIN)
        try:
            maximize(start, StepRule(set(matrix.positions(others))), convergence)
        except Unbounded:
            return True
        except PureregError:
            return False
        return False

    shares = [abs(float(value)) * unit for value, unit in zip(direction, units)]
    by_slot = [max(values) for values in zip(*matrix.by_output(shares))]
    least = _LEAST_SHARE * max(by_slot[1:], default=0.0)
    suspects = [slot for slot in range(1, columns.size) if by_slot[slot] > least]
    culprits = set(_fewest(sorted(suspects, key=by_slot.__getitem__, reverse=True), separates))
    # A centred power holds the lower ones.
    expansion = matrix.basis.expansion(columns, Decimal)
    culprits |= {target for source, target, _ in expansion if source in culprits and target}
    names = [columns.names[slot] for slot in sorted(culprits)]
    return separated_by(names or ["the intercept"], likelihood.family)


def separated_by(names: list[str], family: Family) -> Separation:
    what = "classes" if family.categorical else "outcomes"
    return Separation(
        f"The {what} are separated by {listed(names)}: some rows can be predicted without error, "
        "so the coefficients grow without bound.\n"
        f"Add a penalty, as in {option('alpha', 0.01)} or {option('alpha', 'cv')}, or remove those "
        "terms."
    )


def _fewest(suspects: list[int], separates: Callable[[Sequence[int]], bool]) -> list[int]:
    """`suspects` separate together, and the likeliest stands first."""
    if len(suspects) < 2:
        return suspects
    for slot in suspects[:_MOST_TRIED]:
        if separates([slot]):
            return [slot]
    count = 2
    while count < len(suspects) and not separates(suspects[:count]):
        count *= 2
    needed = suspects[:count]
    for slot in needed[::-1][:_MOST_TRIED]:
        others = [other for other in needed if other != slot]
        if len(others) > 1 and separates(others):
            needed = others
    return needed
