"""Each row's score u = z s, from which all robust errors are made, and the sums of its squares."""

from __future__ import annotations

import math
from functools import partial, reduce
from itertools import combinations
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double, two_sum
from purereg.algebra.keyed_sums import joined
from purereg.algebra.precision import AnyMatrix, Precision
from purereg.design.batch import Batch
from purereg.design.gram import Gram
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.rows import Rows
from purereg.design.stream import Largest, Stream
from purereg.errors import PureregError, option
from purereg.families import Family
from purereg.inference.covariance import Covariance
from purereg.inference.residuals import least_squares_residuals
from purereg.solvers.estimate import Estimate

# A row with less room than this below leverage 1 is fitted exactly, whatever its response.
LEAST_ROOM = 1e-10


class Scores(NamedTuple):
    """Works out s, the derivative of each row's log-likelihood, in multiples of `unit`."""

    matrix: ModelMatrix
    family: Family
    coefficients: Double
    precision: Precision  # of the sums
    unit: float

    @classmethod
    def of(cls, estimate: Estimate, precision: Precision) -> Scores:
        precise = precision.extended or estimate.precision.extended
        factors = estimate.matrix.factors(estimate.coefficients, precise)
        # Scores are squared, which under extreme weights would leave the range of floats.
        unit = math.sqrt(estimate.deviance / estimate.rows) or 1.0
        return cls(estimate.matrix, estimate.family, factors, precision, unit)

    def evaluated(self, batch: Batch) -> tuple[Batch, Rows, Double, Matrix]:
        """The batch and its rows, in the precision of the sums, the scores and η."""
        matrix, precise = self.matrix, self.coefficients.precise
        batch, rows = matrix.rows_in(self.precision, batch)
        own_rows = rows if rows.precise == precise else matrix.rows(batch, precise)
        eta = matrix.linear_predictor(batch, own_rows, self.coefficients)
        if self.family.least_squares:
            scores = least_squares_residuals(batch, matrix.basis, eta)
            if batch.weights is not None:
                scores = scores.times(Double(batch.weights, None, precise))
        else:
            outcomes = batch.outcomes(self.family.classes)
            scores = Double(self.family.row_terms(outcomes, eta.rounded()).scores, None, False)
        per_unit = Double(Matrix.full(1, 1, 1 / self.unit), None, scores.precise)
        return batch, rows, scores.times(per_unit), eta.high

    def by_output(self, batch: Batch) -> tuple[Batch, Rows, list[Double]]:
        """The same with a column of scores for each output, which is as precise as the rows."""
        batch, rows, scores, _ = self.evaluated(batch)
        if not rows.precise:
            scores = Double(scores.rounded(), None, False)
        scores = scores._replace(precise=rows.precise)
        return batch, rows, list(map(scores.column, range(scores.width)))


def dense_scores(rows: Rows, scores: list[Double]) -> Double:
    """Each row's u, as far as the dense columns go."""
    dense = rows.shifted()
    return joined(rows.backend.stack, [u for s in scores for u in (s, *map(s.times, dense))])


def outer_products(u: Double) -> Moments:
    """Σ u uᵀ over the rows, behind a row and a column for the constant."""
    high, low = (u.high, None) if u.low is None else two_sum(u.high, u.low)
    return Moments.of(Rows(high.backend, [high], [low], [0.0] * u.width, [], u.precise), None)


def without_constant(products: Moments) -> AnyMatrix:
    return products.dense[1:, 1:]


def summed_squares(
    stream: Stream, scores: Scores, leverage: Covariance | None, power: float, compact: bool
) -> tuple[Gram, float]:
    """Σ u uᵀ, with each u over (1 − leverage)^power. Also the most that 1 − leverage cancels."""
    *moments, cancellation = stream.reduce(partial(_squares, scores, leverage, power))
    if not all(part.is_finite() for part in moments):
        raise PureregError(
            "These standard errors are undefined, because a row has leverage 1, as the only row of "
            f"a category does. Use {option('errors', 'hc1')}, or merge the category with another."
        )
    outputs = scores.matrix.outputs
    patterns = [_pattern(outputs, pair) for pair in _pairs(outputs)]
    return Gram.of_outputs(moments, patterns, scores.matrix.columns, compact), cancellation


def _squares(
    scores: Scores, leverage: Covariance | None, power: float, batch: Batch
) -> tuple[Any, ...]:
    batch, rows, doubles, eta = scores.evaluated(batch)
    values, cancellation = doubles.rounded(), Largest(1.0)
    if leverage is not None:
        room = _room(scores, leverage, batch, eta)
        room *= 1.0 - room.apply("less", LEAST_ROOM)
        values /= room if power == 1 else room**power
        cancellation = Largest.of(1.0 / abs(room))
    sums = [
        values[:, a] if a == b else values[:, a] + values[:, b] for a, b in _pairs(doubles.width)
    ]
    return *(Moments.of(rows, column * column) for column in sums), cancellation


def _room(scores: Scores, leverage: Covariance, batch: Batch, eta: Matrix) -> Matrix:
    """1 − leverage."""
    family, matrix = scores.family, scores.matrix
    weights = batch.weights
    if not family.least_squares:
        weights = family.information(batch.outcomes(family.classes), eta)
    if not scores.precision.extended or leverage.root is None or leverage.diagonal is not None:
        variances = leverage.of_rows(batch, matrix)
        return 1.0 - (variances if weights is None else variances * weights)
    whitened = matrix.rows(batch, True).times(matrix.columns, leverage.root)
    if weights is not None:
        whitened = whitened.times(Double(weights.apply("sqrt"), None, True))
    squares = whitened.times(whitened)
    return -reduce(Double.plus, map(squares.column, range(squares.width))).minus(1.0).rounded()


def _pairs(outputs: int) -> list[tuple[int, int]]:
    return [*((a, a) for a in range(outputs)), *combinations(range(outputs), 2)]


def _pattern(outputs: int, pair: tuple[int, int]) -> list[list[float]]:
    """Weights cannot be negative, so a product of two scores is ((a + b)² − a² − b²) / 2."""
    first, second = pair

    def share(a: int, b: int) -> float:
        if first != second:
            return 0.5 if {a, b} == {first, second} else 0.0
        return 0.0 if first not in (a, b) else 1.0 if a == b else -0.5

    return [[share(a, b) for b in range(outputs)] for a in range(outputs)]
