"""The first step: least squares from zero, which settles the columns and shows their rank."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from purereg.absorption.cells import Cells
from purereg.absorption.failures import TooDependent
from purereg.absorption.level_sums import LevelSums, sums_by_level
from purereg.absorption.likelihood import Likelihood, Point, Position
from purereg.absorption.rank import dependencies_of, may_be_dependent
from purereg.absorption.rule import Absorbing
from purereg.absorption.sample import Sample
from purereg.absorption.step import Step
from purereg.absorption.streams import InSlabs
from purereg.absorption.system import System
from purereg.algebra import Matrix
from purereg.algebra import precision as tiers
from purereg.algebra.double import Double
from purereg.algebra.precision import Precision
from purereg.algebra.sparse import zeros
from purereg.design.batch import Batch
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.sides import Side
from purereg.design.stream import Largest
from purereg.families import Family, Outcomes
from purereg.solvers.estimate import Relation
from purereg.solvers.settle import centred_on
from purereg.solvers.survey import Survey, Target

# A link with a smaller share of all the weight may leave no residual that a solve can see.
_LIGHTEST_LINK = 1e-9


class Start(NamedTuple):
    moments: Moments  # of the columns themselves
    dependencies: dict[int, Relation]
    rule: Absorbing
    point: Point  # of least squares, to the response or else to its image under the link
    step: Step
    is_final: bool  # whether the step leaves nothing to refine

    @classmethod
    def of(cls, sample: Sample) -> Start:
        survey = sample.survey
        if survey.design.degree > 1:
            survey.look_at_all_rows()
        moments = survey.moments()  # which settles the basis
        point = _first_point(survey, moments, sample.cells.counts)
        rule = Absorbing(System(point.cells or sample.cells), point)
        projection = rule.projection(point._replace(cells=None))
        step = Step.of(projection, ())
        if step is not None and not may_be_dependent(rule, step):
            rule.within_squares = list(map(float, projection.gram.squares()))
            return cls(moments, {}, rule, point, step, _is_final(sample, rule, point, step))
        point, projection, dependencies = dependencies_of(rule, point, projection)
        if effects := centred_on(survey.matrix, set(dependencies)):
            survey.uncentre(effects)
            return cls.of(sample)
        rule.dropped = set(dependencies)
        if (step := Step.of(projection, rule.dropped)) is None:
            raise TooDependent
        return cls(moments, dependencies, rule, point, step, False)


def _first_point(survey: Survey, moments: Moments, counts: Sequence[int]) -> Point:
    """The survey has summed the products already, so the pass is only for the sums by level."""
    matrix, family, size = survey.matrix, survey.family, survey.columns.size
    stream = InSlabs(survey.stream, size, counts)
    target = None if family.least_squares else partial(_linked, family, survey.totals.means[0])
    likelihood = Likelihood(stream, matrix, family, counts, target=target)
    tables = [Double(zeros(stream.backend, count, size), None, False) for count in counts]
    order = [size, *range(1, size)]  # the response takes the constant's place
    products = Gram.of(moments, survey.columns, compact=False).matrix[order, order]
    by_level, cells = stream.reduce(partial(_sums, survey.target, matrix, counts))
    position = Position([0.0] * size, tables)
    return Point.of_squares(likelihood, position, moments, products, by_level)._replace(cells=cells)


def _sums(
    target: Target, matrix: ModelMatrix, counts: Sequence[int], batch: Batch
) -> tuple[tuple[LevelSums, ...], Cells | None]:
    outcomes, codes = batch.outcomes(target.family.classes), batch.sides[Side.ABSORBED]
    unshifted, shift = target.column(batch, outcomes, matrix.basis, False)
    response = unshifted.minus(shift)
    columns = matrix.rows(batch).densified(matrix.columns).shifted()
    panels, weights = [column.high for column in (response, *columns)], outcomes.shares.weights
    by_level = sums_by_level(panels, weights, None, counts, batch)
    return by_level, None if weights is None else Cells.of(codes, counts, weights)


def _linked(family: Family, average: float, outcomes: Outcomes) -> Matrix:
    return family.linked(family.start(outcomes, average))


def _is_final(sample: Sample, rule: Absorbing, point: Point, step: Step) -> bool:
    """Whether errors in the sums leave each slope within tolerance of itself or its error.

    That can be told only for plain columns, and where no weak link can hide from the solve.
    """
    design, rows = sample.survey.design, sample.survey.stream.tally.used
    is_plain = design.family.least_squares and design.degree <= 1 and design.terms.offset is None
    lightest = 1.0 if point.cells is None else -Largest.of(-point.cells.sums)
    if not is_plain or rule.system.poorly_connected or lightest < _LIGHTEST_LINK * rule.weight:
        return False
    error = Precision.FAST.error * math.sqrt(max(map(Largest.of, sample.cells.by_level)))
    tolerance = min(max(rows * tiers.TOLERANCE_PER_ROW, tiers.TIGHTEST_TOLERANCE), tiers.TOLERANCE)
    rss, magnitude = point.deviance - step.gain, rule.magnitude(step.change)
    growth = step.growth(rule.squares)
    if error * growth > tolerance or error * magnitude >= tolerance * rss:
        return False
    noise = error * math.sqrt(magnitude * growth) / tolerance
    return noise <= math.sqrt(rss / rows) or all(
        noise * math.sqrt(v) <= abs(slope) for v, slope in zip(step.inverse.variances, step.change)
    )
