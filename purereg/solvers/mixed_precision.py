"""A shortcut for precise solves with many columns, of which only a few are nearly dependent.

Factoring in decimals costs k³ slow operations. Here the backend factors the well-conditioned
columns in floats, and iterative refinement fits each other column on them, at k² a column.
"""

from __future__ import annotations

from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.decimals import DecimalMatrix
from purereg.algebra.precision import WIDE, Precision
from purereg.algebra.pure.systems import dot
from purereg.solvers.inverse import refined, row_squares

Vector = list[Any]

# With a larger share of doubtful columns, the shortcut saves little.
_MOST_DOUBTFUL = 0.1
# A column is sound if earlier ones leave this share of its square. A slight ridge lets the trial
# factorization get past the others.
_LEAST_PIVOT, _RIDGE = 1e-4, 1e-11
# Standard errors come from the float factor, so it must keep 11 digits.
_MOST_INFLATION = 5e4


class Split(NamedTuple):
    """Some columns eliminated from a gram. By default, none."""

    sound: list[int]
    doubtful: list[int]
    fits: list[Vector]  # of each doubtful column on the sound ones
    remainder: list[Vector]  # the products of what those fits leave
    root: Matrix | None  # of the sound columns, in floats

    @classmethod
    def of(cls, gram: DecimalMatrix, backend: Backend | None) -> Split:
        columns, everything = gram.columns(), list(range(len(gram)))
        found = _sound_columns(gram, backend) if backend and len(gram) >= WIDE else None
        if found is None:
            return cls([], everything, [[] for _ in everything], columns, None)
        sound, root = found
        doubtful = sorted(set(everything).difference(sound))
        inner, borders = gram[sound, sound], gram[sound, doubtful].columns()
        fits = [refined(inner.times, border, partial(_through, root)) for border in borders]
        remainder = [
            [columns[j][i] - dot(border, fit) for i, border in zip(doubtful, borders)]
            for j, fit in zip(doubtful, fits)
        ]
        return cls(sound, doubtful, fits, remainder, root)

    def combination(self, multiples: dict[int, Any]) -> dict[int, Any]:
        """By column of the gram, a sum of the doubtful columns' remainders, given by position."""
        on_sound = zip(*(self.fits[position] for position in multiples))
        combined = {j: -dot(fit, multiples.values()) for j, fit in zip(self.sound, on_sound)}
        return combined | {self.doubtful[position]: m for position, m in multiples.items()}

    def whole_root(self, kept: list[int], kept_root: list[Vector]) -> DecimalMatrix:
        """W for the sound columns and the kept doubtful ones, given W for those alone."""
        rows, zero = sorted([*self.sound, *(self.doubtful[i] for i in kept)]), Decimal(0)
        floats = [] if self.root is None else self.root.columns()
        columns = [dict(zip(self.sound, map(Decimal, c[: j + 1]))) for j, c in enumerate(floats)]
        columns += [self.combination(dict(zip(kept, column))) for column in kept_root]
        return DecimalMatrix([[column.get(row, zero) for row in rows] for column in columns])


def _through(root: Matrix, right: Vector) -> Vector:
    return list(map(Decimal, (root @ (root.T @ Matrix(right))).column()))


def _sound_columns(gram: DecimalMatrix, backend: Backend) -> tuple[list[int], Matrix] | None:
    floats = Precision.PRECISE.rounded(gram).on(backend)
    squares = floats.diagonal()
    trial = backend.factor(floats + Matrix.from_diagonal([_RIDGE * abs(s) or 1.0 for s in squares]))
    if trial is None:
        return None
    pivots = [1 / (w * w) for w in trial.diagonal()]
    sound = [j for j, square in enumerate(squares) if pivots[j] > _LEAST_PIVOT * square > 0]
    root = backend.factor(floats[sound, sound])
    if root is None or len(sound) < (1 - _MOST_DOUBTFUL) * len(gram):
        return None
    inflation = max(variance * squares[j] for variance, j in zip(row_squares(root), sound))
    return (sound, root) if inflation < _MOST_INFLATION else None
