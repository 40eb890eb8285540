"""Moments laid out as the cross-product matrix, or Gram matrix, of the model's own columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import chain, compress
from operator import add
from typing import TYPE_CHECKING, NamedTuple

from purereg import limits
from purereg.algebra import PYTHON, Backend
from purereg.algebra.precision import AnyMatrix, Number, Precision
from purereg.design.cells import Labels
from purereg.design.columns import Columns
from purereg.design.moments import Moments
from purereg.design.tally import too_many_coefficients

if TYPE_CHECKING:
    from purereg.design.cell_sums import Places

# From this many levels on, solving a category apart beats solving it with the rest.
_FEWEST_APART = 40
_NO_SLOT = -1  # stands for the cells that have no column, such as a baseline


class Gram(NamedTuple):
    """The indicators of one large category never overlap, so their block is only a diagonal."""

    matrix: AnyMatrix  # for `slots`, and last for the response if the moments have one
    slots: list[int]
    precision: Precision
    apart: Sequence[int] = ()  # the slots of that category
    diagonal: Sequence[Number] = ()  # for each of those, its square
    border: AnyMatrix = None  # and a row of its products with the columns of `matrix`
    empty: Sequence[int] = ()  # the slots of cells without rows

    @classmethod
    def of(cls, moments: Moments, columns: Columns, compact: bool = True) -> Gram:
        """Without `compact`, the matrix holds every slot."""
        precision = moments.precision
        if not moments.cells:
            return cls(moments.dense, list(range(columns.size)), precision)
        blocks = _Blocks(moments, columns)
        largest = largest_category(columns) if compact else None
        others = [None, *(effect for effect in moments.cells if effect != largest)]
        apart = [] if largest is None else blocks.slots[largest][:-1]
        slots = sorted(set(range(columns.size)).difference(apart))
        if len(slots) - 1 > limits.DENSE_COEFFICIENTS:
            raise too_many_coefficients(len(slots), limits.DENSE_COEFFICIENTS)
        wanted = [*slots, *blocks.response]
        matrix = blocks.products(others, wanted, others, wanted)
        empty = [slot for slot in range(columns.size) if slot not in blocks.filled]
        if largest is None:
            return cls(matrix, slots, precision, empty=empty)
        border = blocks.products([largest], apart, others, wanted)
        return cls(matrix, slots, precision, apart, blocks.squares(largest)[:-1], border, empty)

    @classmethod
    def of_outputs(
        cls,
        parts: Sequence[Moments],
        patterns: Sequence[Sequence[Sequence[float]]],
        columns: Columns,
        compact: bool = True,
    ) -> Gram:
        """For several linear predictors: block (a, b) is the sum of pattern[a][b] · moments."""
        precision, outputs = parts[0].precision, range(len(patterns[0]))
        grams = [cls.of(part, columns, compact and len(outputs) == 1) for part in parts]
        if len(outputs) == 1:
            return reduce(add, (g * pattern[0][0] for g, pattern in zip(grams, patterns)))

        def block(a: int, b: int) -> AnyMatrix:
            terms = (gram * p[a][b] for gram, p in zip(grams, patterns) if p[a][b])
            return reduce(add, terms).matrix

        strips = [precision.beside([block(a, b) for b in outputs]).T for a in outputs]
        return cls(precision.beside(strips), list(range(len(outputs) * columns.size)), precision)

    def __mul__(self, factor: float) -> Gram:  # type: ignore[override]
        if factor == 1:
            return self
        number = self.precision.number(factor)

        def scaled(part: AnyMatrix) -> AnyMatrix:
            return part * self.precision.matrix([[number] * len(part)])

        border = scaled(self.border) if self.apart else None
        diagonal = [number * square for square in self.diagonal]
        return self._replace(matrix=scaled(self.matrix), diagonal=diagonal, border=border)

    def __add__(self, other: Gram) -> Gram:  # type: ignore[override]
        """Of the same rows, under other weights."""
        border = self.border + other.border if self.apart else None
        diagonal = list(map(add, self.diagonal, other.diagonal))
        return self._replace(matrix=self.matrix + other.matrix, diagonal=diagonal, border=border)

    @property
    def size(self) -> int:
        return len(self.slots) + len(self.apart)

    def like(self, columns: list[list[Number]]) -> AnyMatrix:
        """Another matrix of the same kind."""
        return _like(self.matrix, self.precision, columns)

    def rounded(self, backend: Backend) -> Gram:
        """In floats."""
        matrix, border = (
            None if part is None else self.precision.rounded(part).on(backend)
            for part in (self.matrix, self.border)
        )
        diagonal = list(map(float, self.diagonal))
        return self._replace(
            matrix=matrix, precision=Precision.FAST, diagonal=diagonal, border=border
        )

    def product(self, factors: AnyMatrix) -> AnyMatrix:
        """The slots' own block times a matrix with a row for each slot."""
        within = slice(len(self.slots))
        own = factors[self.slots, :]
        above = self.matrix[within, within] @ own
        if not self.apart:
            return above
        border, apart = self.border[:, within], factors[list(self.apart), :]
        below = border @ own + apart * self.like([list(self.diagonal)])
        stacked = self.precision.beside([(above + border.T @ apart).T, below.T])
        return stacked[:, self.by_slot(range(len(own)), range(len(own), self.size))].T

    def times(self, vector: list[Number]) -> list[Number]:
        return list(self.product(self.like([vector])).column())

    def by_slot(self, own: Sequence[Number], apart: Sequence[Number]) -> list[Number]:
        """Values for `slots` and for `apart`, as one list."""
        if not self.apart:
            return list(own[: self.size])
        values = dict(zip(self.slots, own)) | dict(zip(self.apart, apart))
        return [values[slot] for slot in range(self.size)]

    def squares(self) -> list[Number]:
        return self.by_slot(self.matrix.diagonal(), self.diagonal)

    def products_with(self, position: int) -> list[Number]:
        """Of each slot's column with a column of `matrix`: 0 for the constant, −1 the response."""
        apart = self.border.column(position) if self.apart else ()
        return self.by_slot(self.matrix.column(position), apart)


class _Blocks:
    """The Gram matrix by effects, where None stands for the dense columns.

    An effect's block has a place for each of its slots, and a last one for `_NO_SLOT`.
    """

    def __init__(self, moments: Moments, columns: Columns) -> None:
        self._moments, self._columns, self._precision = moments, columns, moments.precision
        self.response = [columns.size] if len(moments.dense) > len(columns.dense_slots) else []
        self.slots: dict[int | None, list[int]] = {None: [*columns.dense_slots, *self.response]}
        self.filled = set(columns.dense_slots)
        self._sums = {}
        for effect, found in moments.cells.items():
            self.slots[effect] = [*columns.slots_of_effect(effect), _NO_SLOT]
            self._sums[effect] = self._precision.of_double(found.at(self._at(effect, found.cells)))
            self.filled.update(compress(self.slots[effect][:-1], self._sums[effect].column(0)))

    def products(
        self, above: list[int | None], rows: list[int], beside: list[int | None], columns: list[int]
    ) -> AnyMatrix:
        """Of some slots of the effects `above`, with some slots of the effects `beside`."""
        strips = (self._precision.beside([self._block(a, b) for b in beside]) for a in above)
        whole = self._precision.beside([strip.T for strip in strips]).T
        return whole[self._places(above, rows), self._places(beside, columns)]

    def squares(self, effect: int) -> list[Number]:
        return list(self._sums[effect].column(-1))

    def _places(self, effects: list[int | None], slots: list[int]) -> list[int]:
        held = chain.from_iterable(self.slots[effect] for effect in effects)
        places = {slot: place for place, slot in enumerate(held)}
        return [places[slot] for slot in slots]

    def _block(self, a: int | None, b: int | None) -> AnyMatrix:
        if a is None:
            return self._moments.dense if b is None else self._block(b, a).T
        if b is None:
            return self._sums[a][:, 1:-1]
        if a == b:
            zeros, squares = [self._precision.number(0)] * len(self.slots[a]), self.squares(a)
            return self._matrix([[*zeros[:j], x, *zeros[j + 1 :]] for j, x in enumerate(squares)])
        if (a, b) not in self._moments.pairs:
            return self._block(b, a).T
        crossing = self._moments.pairs[a, b]
        table = crossing.at(self._at(a, crossing.first), self._at(b, crossing.second))
        return self._precision.of_double(table)

    def _at(self, effect: int, cells: Sequence[Labels]) -> Places:
        from purereg.design.cell_sums import Places

        places = {slot: place for place, slot in enumerate(self.slots[effect])}
        slots = self._columns.slots_of(effect, cells)
        return Places([places[slot or _NO_SLOT] for slot in slots], len(places))

    def _matrix(self, columns: list[list[Number]]) -> AnyMatrix:
        return _like(self._moments.dense, self._precision, columns)


def _like(matrix: AnyMatrix, precision: Precision, columns: list[list[Number]]) -> AnyMatrix:
    return precision.matrix(columns, PYTHON if precision.extended else matrix.backend)


def largest_category(columns: Columns) -> int | None:
    """The effect that is solved apart, if one is."""
    design = columns.design
    counts = design.column_counts(list(map(len, columns.levels)))
    pure = [effect for effect in design.categorical if not design.effects[effect].powers]
    largest = max(pure, key=counts.__getitem__, default=None)
    return None if largest is None or counts[largest] < _FEWEST_APART else largest
