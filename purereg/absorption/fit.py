"""One fit with absorbed effects, from the rows to an estimate."""

from __future__ import annotations

import math
from functools import partial

from purereg.absorption.likelihood import Likelihood, Position
from purereg.absorption.newton import NO_RESIDUALS, Maximum, Newton
from purereg.absorption.rank import dependencies_of, may_be_dependent
from purereg.absorption.redundancy import MOST_PROBES, normalized
from purereg.absorption.sample import Sample
from purereg.absorption.step import Step
from purereg.absorption.streams import InSlabs
from purereg.absorption.system import System
from purereg.algebra import Matrix
from purereg.algebra import precision as tiers
from purereg.algebra.decimals import many_digits
from purereg.algebra.double import Double
from purereg.algebra.precision import Precision
from purereg.design.absorbed import Absorbed
from purereg.design.sides import Side
from purereg.families import Family, Outcomes
from purereg.solvers.convergence import not_converged
from purereg.solvers.estimate import Estimate, Relation
from purereg.solvers.least_squares import EXACT_FIT, EXACT_FIT_NOTE, total_squares
from purereg.solvers.newton import MOST_STEPS
from purereg.solvers.null_model import fit_null_model
from purereg.solvers.settle import centred_on


class AbsorbedFit:
    """Settles the columns at once, and then gives an estimate in any precision."""

    position: Position

    def __init__(self, sample: Sample) -> None:
        self._sample, self.survey = sample, sample.survey
        if self.survey.design.degree > 1:
            self.survey.look_at_all_rows()
        with many_digits():
            while not self._start():
                pass

    @property
    def likelihood(self) -> Likelihood:
        return self._newton.likelihood

    def estimate(self, at_least: Precision = Precision.FAST) -> Estimate:
        """This moves `position` to the maximum."""
        newton = self._newton
        if at_least.extended:
            newton.likelihood = newton.likelihood._replace(
                precise=True, precision=Precision.PRECISE
            )
        with many_digits():
            is_linear = self.survey.family.least_squares
            maximum = newton.least_squares(self.position) if is_linear else self._most_likely()
            self.position = maximum.position
            estimate = self._estimate(maximum)
            if is_linear:
                return self._of_least_squares(estimate, maximum)
            return self._of_glm(estimate)

    def _start(self) -> bool:
        """Fit the linked response by least squares. False if the basis had to change."""
        self._moments = self.survey.moments()  # which settles the basis
        survey, matrix, family = self.survey, self.survey.matrix, self.survey.family
        target = None if family.least_squares else partial(_linked, family, survey.totals.means[0])
        stream = InSlabs(survey.stream, matrix.size)
        likelihood = Likelihood(stream, matrix, family, self._sample.cells.counts, target=target)
        position = Position([0.0] * matrix.size, [])
        is_weighted = not {Side.WEIGHTS, Side.TRIALS}.isdisjoint(survey.design.sides)
        first = likelihood.at(position, with_cells=is_weighted)
        cells = self._sample.cells
        system = first.system() if is_weighted else System(cells, cells.by_level)
        self._newton = newton = Newton(likelihood, system, first)

        projection = newton.projection(first)
        step, self._dependencies = Step.of(projection, ()), dict[int, Relation]()
        if step is None or may_be_dependent(newton, step):
            position, self._dependencies = dependencies_of(newton, projection.improved(position))
            if effects := centred_on(matrix, set(self._dependencies)):
                survey.uncentre(effects)
                return False
            newton.dropped = set(self._dependencies)
            position = position if target is None else newton.least_squares(position).position
        else:
            newton.within_squares = list(map(float, projection.gram.squares()))
            position = step.taken_from(position, 1.0, precise=False)
        newton.likelihood = newton.likelihood._replace(target=None)
        self.position = position
        return True

    def _most_likely(self) -> Maximum:
        """Fit the coefficients and any parameter of the family's own in turn."""
        newton, position = self._newton, self.position
        newton.likelihood = newton.likelihood._replace(expected=False)
        for _ in range(MOST_STEPS):
            maximum = newton.maximize(position)
            likelihood, position = newton.likelihood, maximum.position
            family = likelihood.family.tuned(partial(likelihood.summed, position))
            if family is not likelihood.family:
                newton.likelihood = likelihood._replace(family=family)
                continue
            if family.is_canonical:
                return maximum
            position, step = newton.information(position)
            return Maximum(position, maximum.deviance, step)
        raise not_converged()

    def _estimate(self, maximum: Maximum) -> Estimate:
        likelihood, inverse = self.likelihood, maximum.step.inverse
        precision = Precision.PRECISE if likelihood.precise else inverse.precision
        columns = likelihood.matrix.columns.absorbing(self._absorbed(maximum.position))
        notes = []
        if not self._sample.redundancy.is_exact:
            notes.append(
                f"The absorbed effects repeat each other in more than {MOST_PROBES} ways beside "
                "their connected parts, so the degrees of freedom are on the safe side."
            )
        return Estimate(
            matrix=likelihood.matrix._replace(columns=columns),
            family=likelihood.family,
            coefficients=list(map(precision.number, maximum.position.slopes)),
            precision=precision,
            rows=self.survey.stream.tally.used,
            moments=self._moments,
            dependencies=self._dependencies,
            deviance=maximum.deviance,
            explained=0.0,
            likelihood_sums=(),
            inverse=inverse,
            cancels=likelihood.precise or inverse.inflation > tiers.CANCELLING_VARIANCE,
            notes=notes,
            perfect_rows=self._sample.perfect_rows,
        )

    def _absorbed(self, position: Position) -> Absorbed:
        size, values = len(position.slopes), []
        relations = [
            [float(relation.get(slot, 0)) for slot in range(size)]
            for relation in self._dependencies.values()
        ]
        mixtures = Matrix.from_columns([[1.0] + [0.0] * (size - 1), *relations])
        for table in position.tables:
            values.append(table.map(lambda part: part @ mixtures)._replace(precise=True))
        values = normalized(values, self._sample.redundancy.links)
        if not self.likelihood.precise:
            values = [Double(part.rounded(), None, False) for part in values]
        absorbed = Absorbed(self._sample.groupings, values, self._sample.cells.by_level, [], 0)
        rank = sum(absorbed.counts) - self._sample.redundancy.count
        return absorbed._replace(freedom=self._sample.redundancy.freedom, rank=rank)

    def _of_least_squares(self, estimate: Estimate, maximum: Maximum) -> Estimate:
        tally, rss, notes = self.survey.stream.tally, maximum.deviance, list(estimate.notes)
        gram = maximum.step.projection.gram
        slopes = list(map(gram.precision.number, maximum.position.slopes))
        by_slopes = max(float(sum(b * p for b, p in zip(slopes, gram.times(slopes)))), 0.0)
        total, magnitude = self._total_squares(), self._newton.magnitude(maximum.position)
        if total and rss < EXACT_FIT * magnitude and estimate.rows > estimate.rank:
            notes.append(EXACT_FIT_NOTE)
        is_precise = maximum.step.inverse.precision.extended
        is_rounding = by_slopes + rss < EXACT_FIT * magnitude
        return estimate._replace(
            explained=max(total - rss, 0.0),
            explained_within=0.0 if is_rounding else by_slopes,
            likelihood_sums=(tally.used, tally.log_weights),
            pearson=rss,
            rounding=math.sqrt(NO_RESIDUALS * magnitude) if is_precise else 0.0,
            notes=notes,
        )

    def _total_squares(self) -> float:
        """About the mean. The basis has centred the response, but not an offset."""
        if self.survey.design.terms.offset is None:
            return total_squares(self._moments, intercept=True)
        return total_squares(self.survey.moments(Precision.PRECISE), intercept=True)

    def _of_glm(self, estimate: Estimate) -> Estimate:
        survey, family = self.survey, estimate.family
        totals = survey.totals
        if family is not survey.family:  # its own parameter has been fitted
            totals = totals.over(survey.stream, family)
        pearson = pearson_squares = None
        if family.dispersed or not family.categorical:
            pearson, pearson_squares = self.likelihood.summed(self.position, family.chi_squared)
        return estimate._replace(
            explained=fit_null_model(survey, family).deviance - estimate.deviance,
            likelihood_sums=totals.likelihood_sums,
            pearson=pearson,
            pearson_squares=pearson_squares,
            iterations=self._newton.steps,
        )


def _linked(family: Family, average: float, outcomes: Outcomes) -> Matrix:
    return family.linked(family.start(outcomes, average))
