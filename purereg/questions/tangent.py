"""The derivative of the model matrix by one input. Its columns of zeros are not built."""

from functools import reduce
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.design.batch import Batch
from purereg.design.cells import cells_of
from purereg.design.evaluation import Evaluator
from purereg.design.model_matrix import Combination
from purereg.design.rows import Rows, scaled
from purereg.model.coefficients import combined
from purereg.model.predictor import Predictor
from purereg.questions.inputs import Input


class _Part(NamedTuple):
    """Of one effect: each row has its value in the column of its cell."""

    values: Double  # perhaps one for all rows
    codes: Matrix | None  # of the cells, if the effect has factors
    slots: list[int | None]  # for each code, with None for a baseline


class Tangent:
    def __init__(
        self, predictor: Predictor, batch: Batch, evaluator: Evaluator, input: Input
    ) -> None:
        self._predictor, self._batch = predictor, batch
        self._precise, design = predictor.coefficients.precise, predictor.design
        slopes = {node: evaluator.slopes(node, input.name) for node in input.smooth}
        self._offset = slopes.get(design.terms.offset) if design.terms.offset else None
        self._parts = [
            self._part(position, variable, slope)
            for position, effect in enumerate(design.effects)
            for variable, _ in effect.powers
            if (slope := slopes.get(design.variables[variable])) is not None
        ]

    def of_linear_predictor(self) -> Matrix:
        """∂Z B + ∂offset. It has one row if that is the same for all."""
        predictor, backend = self._predictor, self._batch.backend
        zeros = Matrix.zeros(1, predictor.matrix.outputs, backend)
        total = Double(zeros, None, self._precise)
        for values, codes, slots in self._parts:
            factors = predictor.coefficients.rows([slot or 0 for slot in slots])
            if codes is not None:
                has_column = Matrix([slot is not None for slot in slots])
                factors = factors.map(has_column.__mul__).taken(backend, codes)
            total = total.plus(values.times(factors))
        if self._offset is None:
            return total.rounded()
        offset = scaled(self._offset, predictor.matrix.basis.exponents[-1])
        return total.rounded() + offset * Matrix.full(1, total.width, 1.0)

    def transposed_times(self, values: Matrix) -> Combination:
        """(∂Z)ᵀ v, for values with a column for each linear predictor."""
        batch, size = self._batch, self._predictor.columns.size
        rows, found = Rows(batch.backend, [], [], [], [], self._precise), []
        for slopes, codes, slots in self._parts:
            products = Double(values, None, self._precise).times(slopes)
            if codes is None and not self._precise:
                sums = [[products.high[:, j].sum() for j in range(products.width)]]
            else:
                codes = Matrix.zeros(len(values), 1, batch.backend) if codes is None else codes
                sums = rows.sums_by_code([products], codes, len(slots)).tolist()
            for slot, by_output in zip(slots, sums):
                if slot is not None:
                    found.append({j * size + slot: total for j, total in enumerate(by_output)})
        return combined((1, part) for part in found)

    def _part(self, position: int, variable: int, slope: Matrix) -> _Part:
        """One term of the product rule: that in which this variable is differentiated."""
        predictor, basis = self._predictor, self._predictor.matrix.basis
        effect = predictor.design.effects[position]
        factors = [Double(scaled(slope, basis.exponents[variable]), None, self._precise)]
        for other, power in effect.powers:
            if other == variable:
                factors.append(Double(Matrix.full(1, 1, float(power)), None, self._precise))
                power -= 1
            if power:
                column = scaled(self._batch.variable(other), basis.exponents[other])
                centre = basis.centres[other] if basis.centred[position] else 0.0
                factors += [Double(column, None, self._precise).minus(centre)] * power
        values = reduce(Double.times, factors)
        if not effect.factors:
            return _Part(values, None, [predictor.columns.slot_of(position, ())])
        codes, cells = cells_of([self._batch.factors[factor] for factor in effect.factors])
        return _Part(values, codes, predictor.columns.slots_of(position, cells))
