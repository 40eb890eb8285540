"""Robust errors with absorbed effects: the usual sandwich, on the columns within the levels.

The small-sample factors count coefficients as R's fixest does by default.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from purereg.absorption.clusters import by_level
from purereg.absorption.coding import absorbed_clusters
from purereg.absorption.fit import AbsorbedFit
from purereg.absorption.level_sums import LevelSums
from purereg.algebra import Matrix
from purereg.algebra.precision import Precision
from purereg.design.absorbed import Absorbed
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.binding import straight_design
from purereg.design.columns import Columns
from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.design.model_matrix import ModelMatrix
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.inference.cluster_sums import Clusters
from purereg.inference.error_kinds import error_kind
from purereg.inference.sandwich import Sandwich, sandwich
from purereg.options.inference import InferenceOptions
from purereg.solvers.estimate import Estimate


def robust(fit: AbsorbedFit, options: InferenceOptions) -> tuple[Estimate, Sandwich | None]:
    """A sandwich that lacks digits is taken again, from an estimate that has more."""
    estimate = fit.estimate()
    stream, absorbed, rows = fit.survey.stream, estimate.matrix.columns.absorbed, estimate.rows
    assert absorbed is not None
    slopes, kind = len(estimate.slots), by_level(error_kind(options, stream, rows))
    if not slopes or rows <= estimate.rank:
        return estimate, None
    found = None
    for precision in (Precision.FAST, Precision.PRECISE):
        if not (found and found.is_accurate):
            estimate = fit.estimate(precision) if precision.extended else estimate
            within = fit.likelihood.partialled(fit.position)
            found = sandwich(within, _within(estimate), kind, precision)
    assert found is not None
    nested = _nested(stream, absorbed, kind.ways)
    counted = slopes + 1 + sum(n - 1 for n, inside in zip(absorbed.counts, nested) if not inside)
    if counted >= rows:  # which only effects that repeat each other allow
        counted = estimate.rank
    scale = found.covariance.scale * kind.correction(rows, counted) / kind.correction(rows, slopes)
    covariance, notes = found.covariance._replace(scale=scale), _notes(stream.design, absorbed)
    return estimate, found._replace(covariance=covariance, notes=[*notes, *found.notes])


def _notes(design: Design, absorbed: Absorbed) -> Iterator[str]:
    """On the labels of the clusters that have taken an effect's codes."""
    for side, effect in absorbed_clusters(design).items():
        if isinstance(levels := absorbed.groupings[effect].indexes[0], Levels):
            yield from levels.notes(design.sides[side])


def _within(estimate: Estimate) -> Estimate:
    """The same fit as one of plain columns without a constant, which keep their slots."""
    names = tuple(estimate.matrix.columns.names[1:])
    design = straight_design(names, Side.ABSORBED.hidden, False, estimate.family, ())
    matrix = ModelMatrix(Columns(design, []), Basis.choose(design, None))
    return estimate._replace(
        matrix=matrix, coefficients=[estimate.precision.number(0)] * matrix.size
    )


def _nested(stream: Stream, absorbed: Absorbed, ways: Sequence[Clusters]) -> list[bool]:
    """Which effects have each level inside one cluster, and so cost no degrees of freedom.

    If every cluster column is an effect itself, only the effects that name one count as nested.
    """
    design = stream.design
    clusters = {design.sides[way.side] for way in ways}
    terms = [
        [part.text for part in term if part.kind == "column"] for term in design.terms.absorbed
    ]
    nested = [not clusters.isdisjoint(term) for term in terms]
    if all([name] in terms for name in clusters):
        return nested
    for effect, sizes in enumerate(absorbed.sizes):
        for way in ways:
            if not nested[effect]:
                sums = stream.reduce(partial(_cluster_sums, effect, len(sizes), way)).total()
                means = sums / (sizes + sizes.apply("equal", 0.0))
                nested[effect] = not stream.reduce(partial(_strays, effect, means, way))
    return nested


def _cluster_sums(effect: int, count: int, way: Clusters, batch: Batch) -> LevelSums:
    codes = batch.sides[Side.ABSORBED][effect]
    return LevelSums.of([way.of_rows(batch)], None, None, codes, count)


def _strays(effect: int, means: Matrix, way: Clusters, batch: Batch) -> float:
    """How far the rows' clusters are from the mean one of their level."""
    usual = batch.backend.take(means, batch.sides[Side.ABSORBED][effect])
    return float(abs(way.of_rows(batch) - usual).sum())
