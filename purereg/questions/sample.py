"""The sums over some rows from which average predictions and slopes follow, with their gradients.

An average's gradient by the coefficients is Zᵀ times a column, so that its standard error is that
of one combination of them. Everything is in the basis.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.data.chunk import Categories, Chunk
from purereg.design.batch import Batch
from purereg.design.evaluation import Evaluator
from purereg.design.model_matrix import Combination
from purereg.design.preparation import prepare
from purereg.design.rows import Rows
from purereg.design.unseen import seen_rows
from purereg.model.caveats import pinned_to_limits, separated_rows
from purereg.model.coefficients import combined
from purereg.model.predictor import Predictor
from purereg.questions.inputs import Input, Value
from purereg.questions.response import Response, response_at
from purereg.questions.tangent import Tangent


class Total(NamedTuple):
    """Weighted sums of a quantity, with an entry for each outcome."""

    values: list[float]
    gradients: list[Combination]
    weight: float
    rows: int
    separated: int  # of those rows, with a level that has only one outcome
    unseen: int = 0  # with a level, or a combination of them, that the fit did not have

    def __add__(self, other: Any) -> Total:
        return Total(
            [a + b for a, b in zip(self.values, other.values)],
            [combined([(1, a), (1, b)]) for a, b in zip(self.gradients, other.gradients)],
            self.weight + other.weight,
            self.rows + other.rows,
            self.separated + other.separated,
            self.unseen + other.unseen,
        )


class Sample:
    """Usable rows, as the columns of a chunk and as a batch."""

    def __init__(self, predictor: Predictor, chunk: Chunk, batch: Batch) -> None:
        self._predictor, self._chunk, self._batch = predictor, chunk, batch

    def holds_only_0_and_1(self, name: str) -> bool:
        column = self._columns[name]
        return not abs(column * (column - 1.0)).sum()

    def with_input(self, name: str, value: Value) -> Sample:
        """The same rows, if all of them had this value."""
        size, backend = self._batch.size, self._batch.backend
        column = Matrix.full(size, 1, 0.0 if isinstance(value, str) else value).on(backend)
        columns = self._columns | {
            name: Categories(column, [value]) if isinstance(value, str) else column
        }
        chunk = Chunk(size, columns, self._chunk.locate)
        return Sample(self._predictor, chunk, prepare(chunk, self._predictor.design, backend)[0])

    def predictions(self) -> Total:
        """Σ w μ, whose gradient is Zᵀ w μ′."""
        values = [self._weighted(mean).sum() for mean in self.response.means]
        unseen = seen_rows(self._batch, self._predictor.columns)[1].unseen_rows
        gradients = list(map(self._transposed, self._slopes))
        return self._total(values, gradients)._replace(unseen=unseen)

    def slopes(self, input: Input) -> Total:
        """Σ w μ′ ∂η, whose gradient is Zᵀ w μ″ ∂η + (∂Z)ᵀ w μ′, for ∂ the slope by the input."""
        tangent = Tangent(self._predictor, self._batch, self._evaluator, input)
        step = tangent.of_linear_predictor()
        slopes = self._summed_slopes if len(step) == 1 else self._slopes  # a constant factors out
        values = [(slope * step).sum() for slope in slopes]
        if step.shape == (1, 1):  # as for every input that is just a term, so they share the work
            through_eta = [combined([(step[0, 0], bend)]) for bend in self._unit_bends]
        else:
            through_eta = self._bends(step)
        direct = map(tangent.transposed_times, slopes)
        return self._total(
            values, [combined([(1, a), (1, b)]) for a, b in zip(through_eta, direct)]
        )

    @cached_property
    def eta(self) -> Matrix:
        predictor, batch = self._predictor, self._batch
        eta = predictor.matrix.linear_predictor(batch, self._rows, predictor.coefficients)
        return pinned_to_limits(eta, batch, predictor.columns, predictor.family).rounded()

    @cached_property
    def response(self) -> Response:
        return response_at(self._predictor.family, self.eta)

    @cached_property
    def _rows(self) -> Rows:
        return self._predictor.matrix.rows(self._batch, self._predictor.coefficients.precise)

    @cached_property
    def _columns(self) -> dict[str, Any]:
        """Those that a prediction is made of, and the weights."""
        design, chunk = self._predictor.design, self._chunk
        columns = dict(chunk.columns)
        if chunk.panel is not None:
            columns |= {name: chunk.panel[:, j] for j, name in enumerate(design.inputs)}
        return {n: columns[n] for n in (*design.inputs, design.weights) if n and n in columns}

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self._columns, self._predictor.design.terms.learned)

    @cached_property
    def _slopes(self) -> list[Matrix]:
        return list(map(self._weighted, self.response.slopes))

    @cached_property
    def _summed_slopes(self) -> list[Matrix]:
        sums = ([slope[:, j].sum() for j in range(slope.shape[1])] for slope in self._slopes)
        return [Matrix([row]).on(self._batch.backend) for row in sums]

    @cached_property
    def _unit_bends(self) -> list[Combination]:
        return self._bends(Matrix.full(1, 1, 1.0))

    def _bends(self, step: Matrix) -> list[Combination]:
        if self._predictor.family.least_squares:
            return [{}]
        return [self._transposed(self._weighted(bend)) for bend in self.response.bends(step)]

    def _weighted(self, values: Matrix) -> Matrix:
        return values if self._batch.weights is None else values * self._batch.weights

    def _transposed(self, values: Matrix) -> Combination:
        """Zᵀ v, for values with a column for each linear predictor."""
        by_output = self._rows.transposed_times(self._predictor.columns, values)
        sums = (total for by_slot in by_output for total in by_slot)
        return {position: total for position, total in enumerate(sums) if total}

    def _total(self, values: list[float], gradients: list[Combination]) -> Total:
        is_finite = [all(map(math.isfinite, gradient.values())) for gradient in gradients]
        values = [float(value) if ok else math.nan for value, ok in zip(values, is_finite)]
        return Total(values, gradients, self._weight, self._batch.size, self._separated)

    @cached_property
    def _weight(self) -> float:
        weights = self._batch.weights
        return float(self._batch.size if weights is None else weights.sum())

    @cached_property
    def _separated(self) -> int:
        flags = separated_rows(self._batch, self._predictor.columns)
        return 0 if flags is None else int(flags.sum())
