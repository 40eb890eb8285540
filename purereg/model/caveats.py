"""Rows whose prediction rests on more than the coefficients, and that therefore get a note."""

from __future__ import annotations

import math
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.design.batch import Batch, by_label
from purereg.design.columns import Columns
from purereg.design.model_matrix import ModelMatrix
from purereg.design.preparation import in_none
from purereg.design.tally import Tally
from purereg.errors import counted, listed
from purereg.families import Family
from purereg.solvers.estimate import Estimate

# A linear predictor that stands for infinity. A true one would give NaN in differences.
CERTAIN = 1e150
# A relation holds in a row if it is met to this share of its terms' usual size, or to this share
# of the shifts that were taken off them, which is a few hundred roundings.
_OF_SPREAD, _OF_SHIFT = 1e-7, 1e-13


class Dependencies(NamedTuple):
    """The relations among the columns for which terms were dropped."""

    slots: list[int]  # the dropped ones
    multiples: Matrix  # a column for each relation, and a row for each slot
    tolerances: list[float]

    @classmethod
    def of(cls, estimate: Estimate) -> Dependencies | None:
        if not estimate.dependencies:
            return None
        matrix = estimate.matrix
        means, shifts = matrix.dense_means(estimate.moments), matrix.basis.shifts(matrix.columns)
        multiples, tolerances = [], []
        for relation in estimate.dependencies.values():
            multiples.append([0.0] * matrix.columns.size)
            tolerances.append(0.0)
            for slot, multiple in relation.items():
                size = math.sqrt(means[slot][1]) if slot in means else matrix.spread_of(slot)
                multiples[-1][slot] = float(multiple)
                tolerances[-1] += abs(float(multiple)) * (
                    _OF_SPREAD * size + _OF_SHIFT * abs(shifts[slot])
                )
        return cls(list(estimate.dependencies), Matrix.from_columns(multiples), tolerances)

    def broken_in(self, batch: Batch, matrix: ModelMatrix) -> Matrix:
        """1 for each row that breaks a relation."""
        sums = matrix.rows(batch).times(matrix.columns, Double(self.multiples, None, False)).high
        if matrix.columns.absorbed is not None:
            sums -= matrix.columns.absorbed.at(batch).rounded()[:, 1:]
        broken = (-abs(sums)).apply("less", -Matrix([self.tolerances]))
        return 1.0 - broken.row_sums().apply("equal", 0.0)


def _separated_positions(batch: Batch, columns: Columns) -> list[Matrix]:
    """For each factor with such levels, each row's position in `separated`, or its length."""
    found = []
    for factor in sorted({level.factor for level in columns.separated}):
        positions = (columns.separated_position(factor, n) for n in batch.factors[factor].labels)
        values = [
            len(columns.separated) if position is None else position for position in positions
        ]
        found.append(by_label(batch.factors[factor], values))
    return found


def _first_separated(batch: Batch, columns: Columns) -> Matrix | None:
    """The least of those. A level that was set aside earlier outweighs one found without it."""
    first = None
    for positions in _separated_positions(batch, columns):
        first = positions if first is None else (first + positions - abs(first - positions)) / 2.0
    return first


def _link_directions(batch: Batch, columns: Columns) -> Matrix | None:
    return None if columns.absorbed is None else columns.absorbed.directions(batch)


def separated_rows(batch: Batch, columns: Columns) -> Matrix | None:
    """1 for each row that has a level, or a pair of absorbed levels, with only one outcome."""
    first, links = _first_separated(batch, columns), _link_directions(batch, columns)
    masks = [] if first is None else [first.apply("less", len(columns.separated))]
    masks += [] if links is None else [abs(links)]
    return 1.0 - in_none(masks) if masks else None


def pinned_to_limits(eta: Double, batch: Batch, columns: Columns, family: Family) -> Double:
    """The linear predictor, so large in those rows that the mean is their only outcome."""
    first, signs = _first_separated(batch, columns), _link_directions(batch, columns)
    if first is not None:
        directions = family.limit_directions()
        table = [directions[level.limit] for level in columns.separated] + [[0] * family.outputs]
        own = batch.backend.take(Matrix(table), first)
        signs = own if signs is None else own + signs * own.apply("equal", 0.0)
    return eta if signs is None else Double(eta.rounded() + signs * CERTAIN, None, False)


def deviance_or_infinity(deviance: float, columns: Columns) -> float:
    """It is infinite if a row of such a level has another outcome after all."""
    return math.inf if columns.certain_names and deviance > math.sqrt(CERTAIN) else deviance


def count_caveats(
    batch: Batch, matrix: ModelMatrix, dependencies: Dependencies | None, tally: Tally
) -> None:
    separated = separated_rows(batch, matrix.columns)
    if separated is not None:
        tally.separated_rows = int(separated.sum())
        batch = batch.where(1.0 - separated)
    if dependencies is not None and batch.size:
        tally.dependent_rows = int(dependencies.broken_in(batch, matrix).sum())


def notes_on_caveats(tally: Tally, separated: list[str], dropped: list[str]) -> list[str]:
    notes = []
    if tally.separated_rows:
        notes.append(
            f"In {counted(tally.separated_rows, 'row')}, the prediction is the only outcome that "
            f"the fit saw for a level ({listed(separated)}), and is less sure than it looks."
        )
    if tally.dependent_rows:
        notes.append(
            f"In {counted(tally.dependent_rows, 'row')}, the dependency for which a term was "
            f"dropped ({listed(dropped)}) does not hold, so the prediction is one of many that fit "
            "the training data equally well."
        )
    return notes
