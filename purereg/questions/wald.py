"""Joint Wald tests of combinations of the coefficients."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.decimals import many_digits
from purereg.design.model_matrix import Combination
from purereg.inference.covariance import Covariance
from purereg.inference.distributions import chi_squared_tail, f_tail
from purereg.inference.quadratic_form import quadratic_form
from purereg.model.coefficients import Coefficients, combined
from purereg.questions.estimable import Estimability
from purereg.questions.estimates import magnitude

# Up to this variance inflation among the combinations, floats give a statistic ten digits.
_HARMLESS_INFLATION = 1e6
# Past this, after they were made orthogonal, a robust covariance is singular along them.
_SINGULAR_INFLATION = 1e10
# This share is added to a diagonal, so that it factors however near singular the matrix is. Each
# round of orthogonalization then takes its inverse off the inflation.
_RIDGE, _MOST_ROUNDS = 1e-11, 6


class Restriction(NamedTuple):
    combination: Combination
    excess: Decimal  # its estimate, less what the hypothesis says


class Joint(NamedTuple):
    """An F statistic where the dispersion is estimated, and else χ²."""

    df: int
    statistic: float | None = None
    p_value: float | None = None

    @classmethod
    def of(cls, chi_squared: float, df: int, residual_df: int | None) -> "Joint":
        if residual_df is None:
            return cls(df, chi_squared, chi_squared_tail(chi_squared, df))
        return cls(df, chi_squared / df, f_tail(chi_squared / df, df, residual_df))


def wald_test(
    coefficients: Coefficients, tested: Sequence[Restriction], given: Sequence[Restriction] = ()
) -> Joint:
    """The test of some independent restrictions in the model that obeys the given ones."""
    covariance, clusters = coefficients.require_errors(), coefficients.clusters
    restrictions = [_sum([(1 / magnitude(r.combination), r)]) for r in (*given, *tested)]
    if not tested or not covariance.scale or (clusters and len(restrictions) >= clusters):
        return Joint(len(tested))
    squares = None if given else _of_levels(covariance, restrictions)
    if squares is None:
        scores = _whitened(covariance, restrictions, _HARMLESS_INFLATION)
        if scores is None:
            assert coefficients.predictor.inverse is not None
            restrictions = _orthogonalized(coefficients.predictor.inverse, restrictions)
            scores = _whitened(covariance, restrictions, _SINGULAR_INFLATION)
        if scores is None:
            return Joint(len(tested))
        squares = sum(score * score for score in scores[len(given) :])
    return Joint.of(squares / covariance.scale, len(tested), coefficients.predictor.df)


def omission_test(
    coefficients: Coefficients, slots: Sequence[int], omitted: Sequence[int] = ()
) -> Joint:
    """Whether some columns add anything to the model that lacks the omitted ones already."""
    matrix = coefficients.matrix
    before = matrix.positions(omitted)
    combinations = map(coefficients.scaled, [*before, *matrix.positions(slots)])
    restrictions = [
        None if estimable is None else Restriction(estimable, coefficients.value(estimable))
        for estimable in Estimability(coefficients.predictor).spanned_by(combinations)
    ]
    given, tested = restrictions[: len(before)], restrictions[len(before) :]
    return wald_test(coefficients, list(filter(None, tested)), list(filter(None, given)))


def why_untested(coefficients: Coefficients) -> str:
    if not coefficients.require_errors().scale:
        return "the fit is exact, so there is no error to test against"
    if coefficients.clusters:
        return (
            f"{coefficients.clusters:,} clusters do not determine the joint covariance of these "
            "coefficients"
        )
    return "the covariance of these coefficients is singular"


def _sum(parts: Sequence[tuple[Decimal | float, Restriction]]) -> Restriction:
    with many_digits():
        excess = sum((Decimal(multiple) * part.excess for multiple, part in parts), Decimal(0))
    return Restriction(combined((multiple, part.combination) for multiple, part in parts), excess)


def _inflation(root: Matrix, gram: Matrix) -> float:
    return float(max(w * w * v for w, v in zip(root.diagonal(), gram.diagonal())))


def _whitened(
    covariance: Covariance, restrictions: Sequence[Restriction], most_inflation: float
) -> list[float] | None:
    """Each excess given those before it, over its standard error at a scale of 1."""
    gram = covariance.of([restriction.combination for restriction in restrictions])
    root = gram.backend.factor(gram)
    if root is None or _inflation(root, gram) > most_inflation:
        return None
    return (root.T @ Matrix([float(restriction.excess) for restriction in restrictions])).column()


def _orthogonalized(inverse: Covariance, restrictions: list[Restriction]) -> list[Restriction]:
    """The same hypothesis in nearly uncorrelated sums, each of one restriction and earlier ones.

    The powers of a calendar year need this. The classical covariance guides it, as that is never
    singular: a robust one that is stays so, and its rounding is not blown up into a result.
    """
    for _ in range(_MOST_ROUNDS):
        gram = inverse.of([restriction.combination for restriction in restrictions])
        root = gram.backend.factor(gram + Matrix.from_diagonal(gram.diagonal()) * _RIDGE)
        if root is None:
            break
        restrictions = [_sum(list(zip(column, restrictions))) for column in root.columns()]
        if _inflation(root, gram) < _HARMLESS_INFLATION:
            break
    return restrictions


def _of_levels(covariance: Covariance, restrictions: Sequence[Restriction]) -> float | None:
    """A short way for a model with many levels, where each restriction is on one coefficient."""
    if covariance.diagonal is None:
        return None
    if any(list(restriction.combination.values()) != [1] for restriction in restrictions):
        return None
    positions = [position for restriction in restrictions for position in restriction.combination]
    excesses = [float(restriction.excess) for restriction in restrictions]
    return quadratic_form(covariance, positions, excesses, _HARMLESS_INFLATION)
