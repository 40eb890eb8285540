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
from purereg.solvers.newton import Unpenalized, maximize
from purereg.solvers.survey import Survey


class NullModel(NamedTuple):
    coefficients: list[Number]  # for all the positions of the full model
    deviance: float


def fit_null_model(survey: Survey, family: Family) -> NullModel:
    design, totals = survey.design, survey.totals
    bare = Design(design.terms._replace(terms=()), design.request, family, design.sides)
    matrix = ModelMatrix(Columns(bare, []), Basis.choose(bare, None), family.outputs)
    likelihood = Likelihood(survey.stream.where(_without_terms), matrix, family)
    intercepts: list[Number] = [0.0] * family.outputs
    if design.intercept:
        intercepts = [eta - totals.largest_offset for eta in _linked_means(survey)]
    if design.intercept and design.terms.offset is not None:
        rows = survey.stream.tally.used
        convergence = Convergence([1.0] * family.outputs, rows, totals.weight, unbounded_gain=0.0)
        intercepts = maximize(likelihood.at(intercepts), Unpenalized(()), convergence).coefficients
    deviance = likelihood.summed(intercepts, family.deviance)
    slopes = [0.0] * (survey.columns.size - 1)
    return NullModel([b for intercept in intercepts for b in (intercept, *slopes)], deviance)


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
