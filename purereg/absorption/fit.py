"""One fit with absorbed effects, from the rows to an estimate."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from purereg.absorption.failures import explained
from purereg.absorption.likelihood import Likelihood, Position
from purereg.absorption.redundancy import MOST_PROBES, normalized
from purereg.absorption.rule import NO_RESIDUALS, AbsorbedConvergence
from purereg.absorption.sample import Sample
from purereg.absorption.start import Start
from purereg.algebra import Matrix
from purereg.algebra import precision as tiers
from purereg.algebra.decimals import many_digits
from purereg.algebra.double import Double
from purereg.algebra.precision import Precision
from purereg.design.absorbed import Absorbed
from purereg.solvers.estimate import Estimate
from purereg.solvers.least_squares import EXACT_FIT, EXACT_FIT_NOTE, total_squares
from purereg.solvers.newton import maximize_in_turn


class AbsorbedFit:
    """Settles the columns at once, and then gives an estimate in any precision."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self.survey, self._steps = sample, sample.survey, 0
        with many_digits(), explained(bool(self.survey.design.weights)):
            self._start = start = Start.of(sample)
            self._point, self._step, self._rule = start.point, start.step, start.rule
            self.position = start.step.taken_from(start.point.coefficients)
        # Dependent columns need more digits to be found than the others do to be fitted.
        plain = start.point.likelihood._replace(precise=False, precision=Precision.FAST)
        self.likelihood = plain._replace(target=None)

    def estimate(self, at_least: Precision = Precision.FAST) -> Estimate:
        """This moves `position` to the maximum."""
        family, is_weighted = self.survey.family, bool(self.survey.design.weights)
        if at_least.extended:
            self.likelihood = self.likelihood._replace(precise=True, precision=Precision.PRECISE)
        with many_digits(), explained(is_weighted, None if family.least_squares else family):
            if at_least.extended or not self._start.is_final:
                self._maximize(self.likelihood._replace(expected=False))
            if family.least_squares:
                return self._of_least_squares(self._estimate())
            if not family.is_canonical:  # errors rest on the columns under the expected curvatures
                self._maximize(self.likelihood._replace(expected=True))
            return self._of_glm(self._estimate())

    def _maximize(self, likelihood: Likelihood) -> None:
        """Newton's method asks of the points and steps only what these have too."""
        point: Any = likelihood.at(self.position)
        maximum: Any = maximize_in_turn(point, self._rule, AbsorbedConvergence(self._rule, point))
        self._point, self._step, self.position = maximum.point, maximum.step, maximum.coefficients
        self.likelihood, self._steps = self._point.likelihood, self._steps + maximum.steps

    def _estimate(self) -> Estimate:
        likelihood, inverse = self.likelihood, self._step.inverse
        precision = Precision.PRECISE if likelihood.precise else inverse.precision
        columns = likelihood.matrix.columns.absorbing(self._absorbed(self.position))
        notes = []
        if not self._sample.redundancy.is_exact:
            notes.append(
                f"The absorbed effects repeat each other in more than {MOST_PROBES} ways beside "
                "their connected parts, so the degrees of freedom are on the safe side."
            )
        return Estimate(
            matrix=likelihood.matrix._replace(columns=columns),
            family=likelihood.family,
            coefficients=list(map(precision.number, self.position.slopes)),
            precision=precision,
            rows=self.survey.stream.tally.used,
            moments=self._start.moments,
            dependencies=self._start.dependencies,
            deviance=max(self._point.deviance - self._step.gain, 0.0),
            inverse=inverse,
            cancels=likelihood.precise or inverse.inflation > tiers.CANCELLING_VARIANCE,
            notes=notes,
            perfect_rows=self._sample.perfect_rows,
        )

    def _absorbed(self, position: Position) -> Absorbed:
        sample, redundancy = self._sample, self._sample.redundancy
        size, values = len(position.slopes), []
        relations = [
            [float(relation.get(slot, 0)) for slot in range(size)]
            for relation in self._start.dependencies.values()
        ]
        mixtures = Matrix.from_columns([[1.0] + [0.0] * (size - 1), *relations])
        for table in position.tables:
            values.append(table.map(lambda part: part @ mixtures)._replace(precise=True))
        values = normalized(values, redundancy.connections)
        if not self.likelihood.precise:
            values = [Double(part.rounded(), None, False) for part in values]
        absorbed = Absorbed(
            sample.groupings, values, sample.cells.by_level, redundancy.freedom, 0, sample.links
        )
        return absorbed._replace(rank=sum(absorbed.counts) - redundancy.count)

    def _of_least_squares(self, estimate: Estimate) -> Estimate:
        gram, tally = self._step.projection.gram, self.survey.stream.tally
        slopes = list(map(gram.precision.number, self.position.slopes))
        by_slopes = max(float(sum(b * p for b, p in zip(slopes, gram.times(slopes)))), 0.0)
        total, magnitude = self._total_squares(), self._rule.magnitude(slopes)
        rss = estimate.deviance if self._point.deviance > NO_RESIDUALS * magnitude else 0.0
        is_exact = total and rss < EXACT_FIT * magnitude and estimate.rows > estimate.rank
        is_precise = self._step.inverse.precision.extended
        is_rounding = by_slopes + rss < EXACT_FIT * magnitude
        return estimate._replace(
            deviance=rss,
            explained=max(total - rss, 0.0),
            explained_within=0.0 if is_rounding else by_slopes,
            likelihood_sums=(tally.used, tally.log_weights),
            pearson=rss,
            rounding=math.sqrt(NO_RESIDUALS * magnitude) if is_precise else 0.0,
            notes=[*estimate.notes, EXACT_FIT_NOTE] if is_exact else estimate.notes,
        )

    def _total_squares(self) -> float:
        """About the mean. The basis has centred the response, but not an offset."""
        if self.survey.design.terms.offset is None:
            return total_squares(self._start.moments, intercept=True)
        return total_squares(self.survey.moments(Precision.PRECISE), intercept=True)

    def _of_glm(self, estimate: Estimate) -> Estimate:
        from purereg.solvers.glm import with_goodness

        summed = partial(self.likelihood.summed, self.position)
        estimate = estimate._replace(iterations=self._steps)
        return with_goodness(estimate, self.survey, None, summed, self._point.total_curvature)
