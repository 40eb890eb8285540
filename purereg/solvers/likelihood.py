"""Passes for logistic regression: the log loss at some coefficients, and its derivatives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.data.cells import number_label
from purereg.design.basis import Basis
from purereg.design.batch import Batch, outcomes, seen_rows
from purereg.design.design import source_of
from purereg.design.layout import Layout
from purereg.design.levels import Levels
from purereg.design.rows import Rows
from purereg.design.summary import Summary, summarize
from purereg.errors import PureregError, quoted
from purereg.solvers.fit import in_doubles
from purereg.solvers.passes import Passes, fold_rows


def choose_classes(passes: Passes, positive: Any) -> list[str]:
    """The negative class, then the positive one."""
    response = source_of(passes.layout.design.terms.response)
    levels = Levels.of(passes.data.tallies[0].classes, passes.orders.get(response.text, ()))
    label = number_label(positive) if isinstance(positive, float) else str(positive).strip()
    position = 1 if positive is None else levels.position(label)
    if position is None:
        first, second = map(quoted, levels.labels)
        raise PureregError(
            f"--positive {quoted(label)} is not a class. They are {first} and {second}."
        )
    return [levels.labels[1 - position], levels.labels[position]]


class Evaluation(NamedTuple):
    loss: float  # summed over the rows
    derivatives: Any


class Likelihood(NamedTuple):
    """The summed log loss over a role's rows: all, or those `inside` or outside a fold."""

    layout: Layout
    basis: Basis
    classes: Sequence[str]
    precise: bool = False
    role: int = 0
    fold: int | None = None
    inside: bool = False
    guarded: bool = False  # no row may pull its logit much further than back to zero

    def newton(self, passes: Passes, coefficients: Matrix) -> Evaluation:
        """With the summary whose least-squares solution is Newton's step."""
        return self._pass(passes, _newton, coefficients)

    def gradient(self, passes: Passes, coefficients: Matrix) -> Evaluation:
        return self._pass(passes, _gradient, coefficients)

    def losses(self, passes: Passes, columns: Matrix) -> tuple[float, list[float]] | None:
        """The rows' total weight, and the loss for each column of coefficients."""
        task = partial(_losses, self, in_doubles(columns, False))
        totals = passes.data.reduce(task, self.role)
        return totals and (totals[0], list(totals[1:]))

    def _pass(self, passes: Passes, task: Any, coefficients: Matrix) -> Evaluation:
        evaluation = Evaluation(
            *passes.data.reduce(partial(task, self, in_doubles(coefficients, self.precise)))
        )
        if not math.isfinite(evaluation.loss):
            passes.data.suspect()
        return evaluation

    def selected(self, batch: Batch) -> Batch:
        if self.role:
            return seen_rows(batch, self.layout.design, self.layout.levels)[0]
        return batch if self.fold is None else fold_rows(batch, self.fold, self.inside)

    def at(self, batch: Batch, coefficients: Double) -> tuple[Rows, float, Matrix, Matrix]:
        rows = Rows.of(batch, self.layout.design, self.basis, self.precise)
        actual = outcomes(batch.response, self.classes)
        logits = rows.times(self.layout, coefficients).rounded()
        loss, errors, curvatures = batch.backend.logistic(logits, actual, batch.weights)
        if self.guarded:
            curvatures += abs(errors) / (abs(logits) + 4.0)
        return rows, loss, errors, curvatures


def _newton(
    likelihood: Likelihood, coefficients: Double, batch: Batch
) -> tuple[float, Summary] | None:
    batch = likelihood.selected(batch)
    if not batch.size:
        return None
    rows, loss, errors, curvatures = likelihood.at(batch, coefficients)
    weights = curvatures if batch.weights is None else curvatures * batch.weights
    return loss, summarize(rows.beside(errors / curvatures, 0.0), weights)


def _gradient(likelihood: Likelihood, coefficients: Double, batch: Batch) -> tuple[float, Matrix]:
    rows, loss, errors, _ = likelihood.at(batch, coefficients)
    pulls = errors if batch.weights is None else errors * batch.weights
    return loss, -rows.transposed_times(likelihood.layout, likelihood.basis, pulls)


def _losses(likelihood: Likelihood, columns: Double, batch: Batch) -> tuple[float, ...] | None:
    batch, layout = likelihood.selected(batch), likelihood.layout
    if not batch.size:
        return None
    logits = Rows.of(batch, layout.design, likelihood.basis).times(layout, columns).high
    actual, weights = outcomes(batch.response, likelihood.classes), batch.weights
    losses = (
        batch.backend.logistic(logits[:, j], actual, weights)[0] for j in range(logits.shape[1])
    )
    return batch.size if weights is None else weights.sum(), *losses


def class_weights(passes: Passes, classes: Sequence[str]) -> list[float]:
    if passes.design.weights:
        return list(passes.data.reduce(partial(_class_weights, classes)))
    levels, totals = Levels(classes), [0.0, 0.0]
    for label, rows in passes.data.tallies[0].classes.items():
        totals[levels.position(label) or 0] += rows
    return totals


def _class_weights(classes: Sequence[str], batch: Batch) -> tuple[float, float]:
    assert batch.weights is not None
    positive = outcomes(batch.response, classes)
    return ((1.0 - positive) * batch.weights).sum(), (positive * batch.weights).sum()


def null_model(passes: Passes, totals: list[float]) -> tuple[Matrix, float]:
    """The coefficients and the deviance with no term but the intercept, if there is one."""
    slopes = [0.0] * (passes.layout.size - 1)
    if not passes.design.intercept:
        return Matrix([0.0, *slopes]), 2 * sum(totals) * math.log(2)
    deviance = -2 * sum(total * math.log(total / sum(totals)) for total in totals)
    return Matrix([math.log(totals[1] / totals[0]), *slopes]), deviance
