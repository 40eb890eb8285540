"""Sandwich covariances: (XᵀWX)⁻¹ (Σ u uᵀ) (XᵀWX)⁻¹, where u is a row's or a cluster's score."""

import math
from functools import partial
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.pure.systems import square_root
from purereg.design.batch import Batch
from purereg.design.layout import Layout
from purereg.design.levels import Levels
from purereg.design.rows import Block, Rows
from purereg.design.summary import FAST, Summary, cell_sums, many_digits, summarize
from purereg.errors import PureregError, quoted
from purereg.solvers.fit import Fit, in_floats
from purereg.solvers.normalization import full_gram
from purereg.solvers.passes import Passes
from purereg.solvers.residuals import Evaluator

# Past this, sums of the columns themselves lose digits, so each row is whitened first.
_MOST_INFLATION = 1e5
_CLUSTER = -1
_CLUSTERS_AT_ONCE = 4096


def make_robust(passes: Passes, fit: Fit, errors: str) -> None:
    """Set `fit.middle`. `errors` is hc1, hc3 or cluster."""
    backend, layout = passes.data.backend, fit.layout
    rows, count = fit.rows, len(fit.slots)
    if fit.root is None or rows == count:
        return
    leverage = Evaluator.of(fit).on(backend)
    if fit.diagonal:  # a sandwich needs the root of the whole inverse
        with many_digits():
            absorbed = [
                (slot, square_root(extra)) for slot, extra in enumerate(fit.diagonal) if extra
            ]
        zero = fit.diagonal[0] * 0
        columns = [[zero] * slot + [x] + [zero] * (layout.size - slot - 1) for slot, x in absorbed]
        fit.root, fit.diagonal = (
            fit.root.backend.stack([fit.root, Matrix.from_columns(columns)]),
            None,
        )
    whiten = Evaluator.of(fit).on(backend).root if fit.inflation > _MOST_INFLATION else None
    # Scores are squared, which under extreme weights would leave the range of floats.
    unit = math.sqrt(fit.rss / rows) or 1.0
    summary = passes.data.reduce(partial(_scores, leverage, whiten, errors, unit))
    # Whitened rows stand after the constant, and need no root of their own.
    root = Matrix.identity(count + 1)[:, 1:] if whiten else in_floats(fit.root)
    root = root.on(backend) * unit
    if errors == "cluster":
        middle, fit.clusters = _cluster_middle(summary, None if whiten else layout, root)
        if fit.clusters < 2:
            raise PureregError(
                f"--cluster needs two clusters or more in {quoted(layout.design.cluster or '')}."
            )
        fit.middle = middle * (fit.clusters / (fit.clusters - 1) * (rows - 1) / (rows - count))
        if sum(middle.diagonal()) < 1e-20 * fit.rss / rows:
            fit.notes.append(
                "The terms fit every cluster's mean exactly, so the clustered errors are only "
                "rounding, and their tests mean nothing."
            )
        return
    meat = (summary.dense if whiten else full_gram(summary, layout, backend))[:-1, :-1]
    if not math.isfinite(meat.sum()):
        raise PureregError(
            "HC3 standard errors are undefined, because a row has leverage 1, as the only row of "
            "a category does. Use --errors hc1, or merge the category with another."
        )
    fit.middle = root.T @ (meat @ root) * (rows / (rows - count) if errors == "hc1" else 1.0)


def _scores(
    evaluator: Evaluator, whiten: Double | None, errors: str, unit: float, batch: Batch
) -> Summary:
    rows = evaluator.rows(batch)
    residuals, curvatures = evaluator.residuals(batch, evaluator.fitted(rows))
    scores = residuals / unit if batch.weights is None else residuals / unit * batch.weights
    if errors == "hc3":
        room = 1.0 - evaluator.leverages(batch, curvatures)
        scores /= room * (1.0 - room.apply("less", 1e-10))
    if whiten:
        columns = rows.times(evaluator.layout, whiten).rounded()
        rows = Rows(batch.backend, [columns], [None], [0.0] * columns.shape[1], [], False)
    elif rows.precise:
        rows = Rows.of(batch, evaluator.layout.design, evaluator.basis)
    if batch.cluster is None:
        return summarize(rows.beside(residuals, 0.0), scores * scores)
    cells = [(label,) for label in batch.cluster.labels]
    cluster = Block(_CLUSTER, batch.cluster.codes, cells, Double(scores, None, False))
    pairs = [(cluster, block) for block in rows.blocks]
    return Summary(Matrix.zeros(1), *cell_sums(rows, None, [cluster], pairs), FAST)


def _cluster_middle(summary: Summary, layout: Layout | None, root: Matrix) -> tuple[Matrix, int]:
    """Σ (rootᵀu)(rootᵀu)ᵀ over the clusters, and their number."""
    levels = Levels.of(labels[0] for _, labels in summary.cells)
    dense = layout.dense_slots if layout else range(len(root))
    scores: list[list[tuple[int, Any]]] = [[] for _ in levels.labels]
    for (_, (label,)), sums in summary.cells.items():
        scores[levels.position(label) or 0] += zip(dense, sums)
    slots = {cell: layout and layout.slot_of(*cell) for cell in {cell for _, cell in summary.pairs}}
    for ((_, (label,)), cell), (total,) in summary.pairs.items():
        if slot := slots[cell]:
            scores[levels.position(label) or 0].append((slot, total))
    middle = Matrix.zeros(1)
    for start in range(0, len(scores), _CLUSTERS_AT_ONCE):
        columns = []
        for entries in scores[start : start + _CLUSTERS_AT_ONCE]:
            columns.append([0.0] * len(root))
            for slot, total in entries:
                columns[-1][slot] += total
        whitened = root.T @ Matrix.from_columns(columns)
        middle = whitened @ whitened.T + middle
    return middle, len(levels)
