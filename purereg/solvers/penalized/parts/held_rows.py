"""The rows of a table with more columns than rows, held in one piece."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.precision import Precision
from purereg.algebra.scipy_sparse import is_sparse
from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.model_matrix import ModelMatrix
from purereg.design.moments import Moments
from purereg.design.rows import scaled
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.families import Family, Outcomes
from purereg.solvers.penalized.caching import cached
from purereg.solvers.survey import Survey

# Mean squares within these bounds leave room in a float for products of products.
_LEAST_SQUARE, _MOST_SQUARE = 1e-100, 1e100


class _Piece(NamedTuple):
    """One batch: its columns by slot, from the first on and not yet shifted."""

    columns: Matrix
    y: Matrix
    weights: Matrix
    sides: dict[Side, Matrix]


class _Gathering:
    """The task that collects them, with their weighted sums, in which any NaN shows."""

    def __init__(self, matrix: ModelMatrix, family: Family) -> None:
        self.matrix, self.family = matrix, family

    @property
    def takes_sparse(self) -> bool:
        """Columns that must be scaled, to keep their squares within floats, come one by one."""
        return not any(self.matrix.basis.exponents)

    def __call__(self, batch: Batch) -> tuple[list[_Piece], Matrix, float]:
        backend, outcomes = batch.backend, batch.outcomes(self.family.classes)
        panels = self.matrix.rows(batch).densified(self.matrix.columns).panels
        columns = panels[0] if is_sparse(panels[0]) else backend.stack(panels)
        kept = (Side.WEIGHTS, Side.TRIALS, Side.OFFSET, Side.FOLD)
        sides = {side: batch.sides[side].on(backend) for side in kept if side in batch.sides}
        weights = outcomes.shares.weighted(Matrix.full(batch.size, 1, 1.0).on(backend))
        piece = _Piece(columns, outcomes.y.on(backend), weights, sides)
        return [piece], weights.T @ _table(columns), (weights * piece.y).sum()


class HeldRows:
    """`table` is the model matrix in the basis, with the constant first. It may be sparse."""

    def __init__(self, pieces: list[_Piece], matrix: ModelMatrix) -> None:
        self.matrix = matrix
        self.weights = Matrix.vstack([piece.weights for piece in pieces])  # with any trials
        self.sides = {s: Matrix.vstack([p.sides[s] for p in pieces]) for s in pieces[0].sides}
        y = Matrix.vstack([piece.y for piece in pieces])
        self.outcomes = Outcomes(y, self.sides.get(Side.WEIGHTS), self.sides.get(Side.TRIALS))
        self.offset = self.sides.get(Side.OFFSET, self.weights * 0.0)
        self.table = _shifted_table([piece.columns for piece in pieces], matrix)

    @classmethod
    def surveyed(cls, survey: Survey) -> HeldRows:
        """The training rows. The survey gets the basis that suits them."""
        survey.basis = Basis.choose(survey.design, None, survey.raw)
        rows = cls._centred(survey)
        if not rows._is_moderate():
            basis = survey.basis
            survey.look_at_all_rows()
            if any(survey.basis.exponents):
                return cls._centred(survey)
            survey.basis = basis
        return rows

    @classmethod
    def of(cls, stream: Stream, survey: Survey) -> HeldRows | None:
        """Other rows, in the present basis."""
        found = stream.reduce(_Gathering(survey.matrix, survey.family))
        return found and cls(found[0], survey.matrix)

    @classmethod
    def _centred(cls, survey: Survey) -> HeldRows:
        basis, columns = survey.basis, survey.columns
        pieces, sums, response = survey.stream.reduce(_Gathering(survey.matrix, survey.family))
        if survey.design.intercept:
            weight = sum(piece.weights.sum() for piece in pieces)
            means = (sums / weight * _shiftable([piece.columns for piece in pieces]))[0]
            mean = math.ldexp(response / weight, -basis.exponents[-1])
            shift = [means[slot - 1] for slot in columns.dense_slots[1:]]
            shift.append(mean if survey.family.least_squares else 0.0)
            survey.basis = basis._replace(shift=shift)
        return cls(pieces, survey.matrix)

    @cached
    def response(self) -> Matrix:
        """What least squares is fitted to, in the basis."""
        basis = self.matrix.basis
        exponent = basis.exponents[-1]
        return scaled(self.outcomes.y, exponent) - basis.shift[-1] - scaled(self.offset, exponent)

    def means(self, weights: Matrix) -> tuple[Matrix, Matrix]:
        """Of each column, and of its square."""
        shares = (weights / weights.sum()).T
        return (shares @ self.table).T, (shares @ self.squares).T

    @cached
    def own_means(self) -> tuple[Matrix, Matrix]:
        """The same for all the rows."""
        return self.means(self.weights)

    def moments(self, survey: Survey) -> Moments:
        """Only those that a report needs: of each column with 1, itself and the target."""
        family, target = survey.family, self.response
        if not family.least_squares:
            start = family.start(self.outcomes, survey.target.average)
            target = family.linked(start)[:, :1] - self.offset
        weighted = self.weights * target
        sums, squares = ((means * self.weights.sum()).column() for means in self.own_means)
        products, square = (weighted.T @ self.table).T.column(), (weighted * target).sum()
        margins = _Margins([*sums, weighted.sum()], [*squares, square], [*products, square])
        return Moments(margins, {}, {}, Precision.FAST)

    @cached
    def squares(self) -> Any:
        return self.table * self.table

    def _is_moderate(self) -> bool:
        """A column of zeros may be one of values too small to square, so it does not count."""
        squares = self.own_means[1]
        least, most, mean = squares.backend.column_stats(squares).column()
        response = (self.response * self.response).sum() / len(self.response)
        return all(_LEAST_SQUARE < x < _MOST_SQUARE for x in (least, most, mean, response))


class _Margins(NamedTuple):
    """The outer columns and the diagonal of a Gram matrix whose other entries are never summed."""

    first: list[float]
    squares: list[float]
    last: list[float]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.first), len(self.first)

    def column(self, position: int) -> list[float]:
        return {0: self.first, len(self.first) - 1: self.last}[position]

    def diagonal(self) -> list[float]:
        return self.squares


def _table(columns: Matrix) -> Any:
    if not is_sparse(columns):
        return columns
    from purereg.data.sparse import SparseTable

    return SparseTable(columns.data, columns.backend)


def _shiftable(pieces: list[Matrix]) -> Matrix | float:
    """1 for each column that is to be centred."""
    if not is_sparse(pieces[0]):
        return 1.0
    from purereg.data.sparse import mostly_filled

    return mostly_filled(pieces)


def _shifted_table(pieces: list[Matrix], matrix: ModelMatrix) -> Any:
    shifts, backend = matrix.basis.shifts(matrix.columns)[1:], pieces[0].backend
    if is_sparse(pieces[0]):
        from purereg.data.sparse import SparseTable

        return SparseTable.shifted(pieces, shifts)
    columns = Matrix.vstack(pieces)
    if backend.vectorized:  # solvers read a column at a time, so each should lie in one piece
        columns = backend.take(columns.T, Matrix.from_columns([list(range(len(shifts)))])).T
    columns = columns - Matrix.from_columns([shifts]).on(backend).T  # which frees the last copy
    return backend.stack([Matrix.full(len(columns), 1, 1.0), columns])
