"""The model with no term but the intercept, if there is one, and the offset."""

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import Number
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.columns import Columns
from purereg.design.design import Design
from purereg.design.model_matrix import ModelMatrix
from purereg.errors import PureregError, option
from purereg.families import Family
from purereg.solvers.convergence import Convergence
from purereg.solvers.likelihood import Likelihood
from purereg.solvers.newton import StepRule, maximize
from purereg.solvers.survey import Survey

# Down an exponential, a step of Newton's method moves the linear predictor by only 1.
_REACH = 16.0
# With offsets further apart than this, no one intercept gives means that a deviance can hold.
_WIDEST_OFFSETS = 500.0


class NullModel(NamedTuple):
    coefficients: list[Number]  # for all the positions of the full model
    deviance: float  # infinite if it cannot be computed


def fit_null_model(survey: Survey, family: Family) -> NullModel:
    design, totals = survey.design, survey.totals
    bare = Design(design.terms._replace(terms=()), design.request, family, design.sides)
    matrix = ModelMatrix(Columns(bare, []), Basis.choose(bare, None), family.outputs)
    likelihood = Likelihood(survey.stream.where(_without_terms), matrix, family)
    intercepts: list[Number] = [0.0] * family.outputs
    if design.intercept or totals.means[0] in family.limits:  # no model reaches the latter
        intercepts = list(_linked_means(survey))
    least, largest = totals.offset_range
    is_held = largest - least < _WIDEST_OFFSETS
    if design.intercept and design.terms.offset is not None:
        centre = float(intercepts[0])
        intercepts = [_bisect(likelihood, centre - largest, centre - least)]
        rows = survey.stream.tally.used
        convergence = Convergence([1.0], rows, totals.weight, unbounded_gain=0.0)
        if is_held:
            start = likelihood.at(intercepts)
            intercepts = list(maximize(start, StepRule(()), convergence).coefficients)
    if family.categorical and design.intercept and design.terms.offset is None:
        deviance = 2 * totals.weight * _entropy(totals.means)
    else:
        deviance = likelihood.summed(intercepts, family.deviance) if is_held else math.inf
    slopes = [0.0] * (survey.columns.size - 1)
    return NullModel([b for intercept in intercepts for b in (intercept, *slopes)], deviance)


def _entropy(shares: list[float]) -> float:
    """Of some classes' shares, and of the rest. It saves a pass."""
    rest = -(1 - sum(shares)) * math.log1p(-sum(shares))
    return rest - sum(share * math.log(share) for share in shares)


def _bisect(likelihood: Likelihood, low: float, high: float) -> float:
    """Come within reach of the intercept at which the likelihood stops rising."""
    while high - low > _REACH and low < (middle := (low + high) / 2) < high:
        _, (slope,) = likelihood.gradient([middle])
        low, high = (middle, high) if slope >= 0 else (low, middle)
    return low


def _linked_means(survey: Survey) -> list[float]:
    """Without an offset, the best constant mean is the response's own, under any link."""
    means, family = survey.totals.means, survey.family
    linked: list[float] = family.linked(Matrix([means]))[0]
    if not all(map(math.isfinite, linked)):
        raise PureregError(
            f"The mean of {survey.design.terms.response.spelled()} is {means[0]:g} in the rows "
            f"used, which the {family.link.name} link of {option('family', family.name)} cannot "
            "reach. Check the response, or choose another family."
        )
    return linked


def _without_terms(batch: Batch) -> Batch:
    return batch._replace(numbers=[batch.numbers[0][:, :0]], factors=[])
