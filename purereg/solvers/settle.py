"""Settling a model's columns: their basis, and which of them depend on others and are dropped."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from purereg.algebra.decimals import many_digits
from purereg.algebra.precision import WIDE, Precision
from purereg.design.batch import Batch
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.sides import Side
from purereg.errors import PureregError, counted, listed, option
from purereg.solvers.estimate import Relation
from purereg.solvers.inverse import Inverse, invert
from purereg.solvers.survey import Survey


class Settled(NamedTuple):
    matrix: ModelMatrix
    moments: Moments
    gram: Gram
    inverse: Inverse  # of the columns that are kept
    dependencies: dict[int, Relation]
    rough: bool = False  # the inverse has only a float's digits, so a solution needs refining


def settle(survey: Survey) -> Settled:
    """In floats, if they give the inverse to 10 digits."""
    if survey.design.degree > 2:
        survey.look_at_all_rows()
    settled = settle_in_floats(survey)
    if settled is None or not Precision.FAST.withstands(settled.inverse.inflation):
        with many_digits():
            settled = settle_precisely(survey, Precision.PRECISE)
            check_weights_hide_nothing(survey, settled)
    return settled


def settle_in_floats(survey: Survey) -> Settled | None:
    """None if the columns may be dependent, which floats cannot decide."""
    moments = survey.moments()
    _check_enough_rows(survey)
    gram = Gram.of(moments, survey.columns)
    inverse = invert(gram, survey.columns.unused(gram.empty))
    return inverse and Settled(survey.matrix, moments, gram, inverse, _empty_cells(gram))


def settle_precisely(survey: Survey, precision: Precision, shortcut: bool = True) -> Settled:
    """With the `shortcut`, a wide problem is factored mostly in floats."""
    from purereg.solvers.rank import invert_with_rank

    _check_enough_rows(survey)
    if survey.design.degree > 1:
        survey.look_at_all_rows()
    shortcut = shortcut and precision is Precision.PRECISE and survey.columns.size >= WIDE
    helper = survey.stream.backend if shortcut else None
    while True:
        moments = survey.moments(precision)
        gram = Gram.of(moments, survey.columns)
        unused = survey.columns.unused(gram.empty)
        inverse, dependencies = invert_with_rank(gram, survey.matrix, unused, helper)
        effects = centred_on(survey.matrix, {*dependencies, *gram.empty})
        if not effects:
            break
        survey.uncentre(effects)
    dropped = {**_empty_cells(gram), **dependencies}
    return Settled(survey.matrix, moments, gram, inverse, dropped, shortcut)


def check_weights_hide_nothing(survey: Survey, settled: Settled) -> None:
    """Positive weights cannot make columns dependent, but extreme ones can make them look so."""
    from purereg.solvers.rank import invert_with_rank

    if not survey.design.weights or len(settled.dependencies) == len(settled.gram.empty):
        return
    moments = survey.moments_of(survey.stream.where(_unweighted), Precision.PRECISE)
    assert moments is not None
    gram = Gram.of(moments, survey.columns)
    unused = survey.columns.unused(gram.empty)
    unweighted = invert_with_rank(gram, settled.matrix, unused, survey.stream.backend)[1]
    if len(unweighted) + len(gram.empty) < len(settled.dependencies):
        names = survey.columns.names
        hidden = [names[slot] for slot in settled.dependencies if slot not in unweighted]
        raise hidden_by_weights(hidden)


def hidden_by_weights(hidden: list[str]) -> PureregError:
    return PureregError(
        "The weights are so unequal that the light rows, which alone determine "
        f"{listed(hidden)}, are lost in rounding. Bring the weights closer together."
    )


def _unweighted(batch: Batch) -> Batch:
    return batch.without(Side.WEIGHTS)


def _empty_cells(gram: Gram) -> dict[int, Relation]:
    return {slot: {slot: 1} for slot in gram.empty}


def _check_enough_rows(survey: Survey) -> None:
    coefficients, tally = len(survey.columns.active), survey.stream.tally
    if tally.used < coefficients:
        problem = (
            f"There are {counted(tally.used, 'usable row')} for {coefficients:,} coefficients, so "
            f"no one fit is best. Use fewer terms, or add a penalty, as in {option('alpha', 1)} or "
            f"{option('alpha', 'cv')}."
        )
        raise PureregError(" ".join([problem, *tally.left_out()]))


def centred_on(matrix: ModelMatrix, dropped: set[int]) -> set[int]:
    """The effects whose centred columns hold a dropped column, and so must not be centred."""
    effects = set()
    for source, target, _ in matrix.basis.expansion(matrix.columns, Decimal) if dropped else ():
        holds_dropped = target in dropped and source not in dropped
        dropped_too_early = source in dropped and target > source
        if target and (holds_dropped or dropped_too_early):
            effects.add(matrix.columns.by_slot[source].effect)
    return effects
