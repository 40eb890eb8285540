"""Which terms the effects absorb, alone or with the help of earlier terms."""

from __future__ import annotations

import math
from decimal import Decimal
from functools import partial

from purereg.absorption.likelihood import Likelihood, Point, Position
from purereg.absorption.rule import MOST_CANCELLATION, Absorbing
from purereg.absorption.step import Projection, Step
from purereg.algebra import Matrix
from purereg.algebra.precision import WIDE, Precision
from purereg.design.batch import Batch
from purereg.design.stream import Largest
from purereg.solvers.estimate import Relation
from purereg.solvers.rank import column_noise, invert_with_rank
from purereg.solvers.settle import hidden_by_weights

# A solve leaves a column within the levels with an error of about this many of its roundings.
_SOLVE_ROUNDINGS = 1e4
# Noise counts this many times over, so that a column within 10⁴ of it gets a closer look.
_CLEAR_OF_NOISE = 1e16
# A row breaks a relation by more than rounding past these shares of its terms' spreads and shifts.
_OF_SPREAD, _OF_SHIFT = 1e-6, 1e-12


def may_be_dependent(rule: Absorbing, step: Step) -> bool:
    """Whether what is left of some column is too little for the first, rough sums to vouch for."""
    sizes = list(map(math.sqrt, [rule.weight, *rule.squares[1:]]))
    noise = column_noise(step.projection.likelihood.matrix, sizes)
    growth = max(step.growth(rule.squares), step.growth([n * n for n in noise]) * _CLEAR_OF_NOISE)
    return growth > MOST_CANCELLATION


def dependencies_of(
    rule: Absorbing, point: Point, projection: Projection
) -> tuple[Point, Projection, dict[int, Relation]]:
    """The point and its projection with a precise A, and each dropped slot's relation."""
    likelihood = point.likelihood._replace(precise=True, precision=Precision.PRECISE)
    for finer in (point.likelihood, likelihood):  # the first takes A as far as floats go
        point = finer.at(projection.improved(point.coefficients))
        projection = rule.projection(point)

    matrix, gram = likelihood.matrix, projection.gram
    rule.within_squares = [max(float(square), 0.0) for square in gram.squares()]
    within = list(map(math.sqrt, rule.within_squares))
    # It is the whole column that was rounded, and not just what is left of it.
    sizes = [math.sqrt(raw) + _SOLVE_ROUNDINGS * left for raw, left in zip(rule.squares, within)]
    sizes[0] = math.sqrt(rule.weight)
    noise = column_noise(matrix, sizes)
    absorbed = [slot for slot in range(1, gram.size) if within[slot] <= noise[slot]]
    relations: dict[int, Relation] = {slot: {slot: Decimal(1)} for slot in absorbed}
    if len(absorbed) + 2 < gram.size:
        helper = likelihood.stream.backend if gram.size >= WIDE else None
        relations |= invert_with_rank(gram, matrix, {0, *absorbed}, helper, noise)[1]
    if relations and matrix.design.weights:
        _check_in_light_rows(likelihood, projection.improved(point.coefficients), relations)
    return point, projection, relations


def _check_in_light_rows(
    likelihood: Likelihood, position: Position, relations: dict[int, Relation]
) -> None:
    """Positive weights cannot make columns dependent, but extreme ones can make them look so."""
    matrix, within = likelihood.matrix, likelihood.partialled(position)
    shifts = matrix.basis.shifts(matrix.columns)
    slack = [_OF_SPREAD * matrix.spread_of(j) + _OF_SHIFT * abs(s) for j, s in enumerate(shifts)]
    hidden = []
    for dropped, relation in relations.items():
        multiples = Matrix([float(relation.get(slot, 0)) for slot in range(1, matrix.size)])
        tolerance = sum(abs(float(multiple)) * slack[slot] for slot, multiple in relation.items())
        if within.reduce(partial(_largest_breach, multiples)) > tolerance:
            hidden.append(matrix.columns.names[dropped])
    if hidden:
        raise hidden_by_weights(hidden)


def _largest_breach(multiples: Matrix, batch: Batch) -> Largest:
    return Largest.of(abs(batch.numbers[0] @ multiples))
