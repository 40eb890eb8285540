"""Saving passes of Newton's method by working on rows from across the data."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Any

from purereg.algebra.optional import kernel
from purereg.algebra.pure.systems import dot
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.rows import Rows
from purereg.solvers.convergence import Step, moved
from purereg.solvers.estimate import Margins
from purereg.solvers.inverse import Inverse
from purereg.solvers.likelihood import Likelihood, Point
from purereg.solvers.newton import LongerStep
from purereg.solvers.survey import Survey, Target

_STRIDE = 31  # a prime, as rows often come sorted or in cycles
_FEWEST_ROWS_PER_TERM = 100  # with fewer, the subsample's fit is no better a start than any
_LONGEST_CORRECTED = 0.3  # a longer step is past where a second-order correction holds
# As a share of the step, in the Hessian's measure. A larger one comes from a few extreme rows, each
# of which the subsample counts many times, and it could turn the step downhill.
_LARGEST_CORRECTION = 0.5


def thinned(survey: Survey) -> Survey | None:
    """Of evenly spaced rows, if the data is large and they can be had at little cost."""
    if survey.columns.size * _STRIDE * _FEWEST_ROWS_PER_TERM > survey.stream.tally.used:
        return None
    stream = survey.stream.thinned(_STRIDE)
    return None if stream is None else survey.of(stream, survey.raw)


def margins(survey: Survey, basis: Basis) -> Margins:
    """Of all rows. They are what tells this data from any other, at a small part of a pass."""
    sums, products = survey.stream.reduce(partial(_margins, survey.target, survey.design, basis))
    return Margins(sums, products)


def _margins(target: Target, design: Design, basis: Basis, batch: Batch) -> tuple[Any, ...]:
    outcomes, backend = batch.outcomes(target.family.classes), batch.backend
    column, shift = target.column(batch, outcomes, basis, False)
    rows = Rows.of(batch, design, basis).beside(column, shift)
    ones = column.high * 0.0 + 1.0
    factors = [outcomes.shares.weighted(values) for values in (ones, column.high - shift)]
    sums = kernel(backend, "transposed_linear")(rows.panels, rows.shift, backend.stack(factors))
    return tuple(map(tuple, sums.columns()))


class Corrected(LongerStep):
    """Newton's step, less its second-order error as the subsample shows it (Chebyshev's method)."""

    def __init__(self, dropped: Collection[int], units: list[float], thin: Survey) -> None:
        super().__init__(dropped, units)
        self._thin = thin

    def improved(self, point: Point, step: Step, inverse: Inverse) -> list[float] | None:
        if step.largest_share(self.units) > _LONGEST_CORRECTED:
            return None
        whole = point.likelihood
        likelihood = Likelihood(self._thin.stream, whole.matrix, whole.family)
        behind, here, ahead = (
            likelihood.gradient(moved(point.coefficients, step.change, side))[1]
            for side in (-1, 0, 1)
        )
        scale = whole.stream.tally.used / self._thin.stream.tally.used
        bend = [((a + b) / 2 - h) * scale for a, h, b in zip(ahead, here, behind)]
        correction = inverse.solve(bend)
        if not dot(bend, correction) < _LARGEST_CORRECTION**2 * step.gain:
            return None
        return [d + c for d, c in zip(step.change, correction)]
