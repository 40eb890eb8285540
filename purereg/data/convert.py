"""Typing a chunk's columns. Every reader's values pass through here, so all mean the same."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NoReturn

from purereg.algebra import Backend, Matrix
from purereg.algebra.scipy_sparse import is_sparse
from purereg.data import cells
from purereg.data.chunk import (
    HEAD_ROWS,
    MISSING,
    Categories,
    Chunk,
    Dates,
    Kind,
    Part,
    RawColumn,
    Request,
)
from purereg.data.dates import to_days
from purereg.data.names import tidy
from purereg.data.notation import Notation

if TYPE_CHECKING:
    from purereg.data.refusals import OddCell

_PLAIN = Notation()


def typed_chunks(part: Part, request: Request, backend: Backend) -> Iterator[Chunk]:
    return (convert(chunk, request, backend) for chunk in part.chunks(request, backend))


def convert(chunk: Chunk, request: Request, backend: Backend) -> Chunk:
    """Make each column a Matrix with NaN for missing values, or Categories with tidy labels."""
    if chunk.is_typed:
        return chunk
    typed = Chunk(chunk.size, {}, chunk.locate)
    typed.verbatim, typed.panel, typed.bare_rows = chunk.verbatim, chunk.panel, chunk.bare_rows
    typed.where = request.where
    # Beside a whole matrix, a gap in another column also shows in the sums.
    on_trust = chunk.panel is not None and not is_sparse(chunk.panel) and request.na is None
    for name, raw in chunk.columns.items():
        column = _Column(name, chunk, request, backend)
        if not request.kinds[name].numeric:
            typed.columns[name], markers = column.categories(raw)
            if markers:
                typed.gaps[name] = markers
        elif on_trust and isinstance(raw, Matrix):
            typed.columns[name] = Matrix(raw, backend)
        else:
            typed.columns[name], complete = column.numbers(raw)
            if not complete:
                typed.gaps[name] = frozenset()
    return typed


def encode(texts: list[str], backend: Backend) -> Categories:
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    column = Matrix.from_columns([list(map(codes.__getitem__, texts))])
    return Categories(column.on(backend), list(codes))


def categorize(numbers: Matrix) -> Categories:
    backend = numbers.backend
    if not math.isnan(numbers.sum()):
        values, codes = backend.unique(numbers)
        return Categories(codes, list(map(cells.number_label, values.column())))
    return encode(list(map(cells.number_label, numbers.column())), backend)


def first_row(mask: Matrix) -> int | None:
    rows = mask.backend.nonzero(mask)
    return int(rows[0, 0]) if len(rows) else None


@lru_cache(maxsize=8)
def number_markers(na: tuple[str, ...] | None, decimal: str) -> tuple[frozenset[str], list[float]]:
    """What means "missing" among numbers: texts, and values."""
    given = [tidy(marker) for marker in na or ()]
    values = [cells.to_number(marker, mark) for marker in given for mark in {".", decimal}]
    return MISSING.union(given), [value for value in values if value is not None]


class _Column:
    def __init__(self, name: str, chunk: Chunk, request: Request, backend: Backend) -> None:
        self._name, self._chunk, self._request, self._backend = name, chunk, request, backend
        self._kind = request.kinds[name]
        self._notation = request.notations.get(name, _PLAIN)
        if chunk.notation:  # a file's marks hold for all its columns
            self._notation = chunk.notation._replace(sign=self._notation.sign)
        self._markers, self._marker_values = number_markers(request.na, self._notation.decimal)

    def numbers(self, raw: RawColumn) -> tuple[Matrix, bool]:
        """The values, and whether none is missing."""
        if isinstance(raw, Dates | Matrix):
            values = self._already_typed(raw)
        elif isinstance(raw, list) and self._kind is Kind.NUMBER:
            values = Matrix.from_columns([self._all_at_once(raw) or self._cell_by_cell(raw)])
        else:
            values = self._label_by_label(self._coded(raw))
        values = values.on(self._backend)
        for marker in self._marker_values:
            values = _without(values, marker)
        if math.isfinite(values.sum()):
            return values, True
        row = first_row(abs(values).apply("equal", math.inf))
        if row is not None:
            raise self._odd(row, str(values[row, 0])).refusal("The value is infinite.")
        return values, False

    def categories(self, raw: RawColumn) -> tuple[Categories, frozenset[str]]:
        """The categories, and those of their labels that mean "missing"."""
        coded = self._coded(raw)
        labels, decimal = list(map(tidy, coded.labels)), self._chunk.decimal
        markers = self._markers_among(labels)
        if self._kind is Kind.CODE and decimal != ".":
            labels = [n if n in markers else _with_point(n, decimal) for n in labels]
        coded = Categories(coded.codes.on(self._backend), labels, coded.declared)
        if self._kind is Kind.TEXT:
            numbers = [n not in markers and cells.is_number(n, decimal) for n in labels]
            if odd := self._first_odd(coded, numbers):
                raise odd.number_among_text()
        return coded, markers.intersection(labels)

    def _already_typed(self, raw: Dates | Matrix) -> Matrix:
        values = raw.days if isinstance(raw, Dates) else raw
        if isinstance(raw, Dates) != (self._kind is Kind.DATE):
            row = first_row(values.on(self._backend).apply("equal", values))
            if row is not None:
                raise self._odd(row, "").refusal(f"The model needs a {self._kind.value} here.")
        return values

    def _all_at_once(self, texts: list[str]) -> list[float] | None:
        if self._notation.sign:
            return None
        decimal = self._notation.decimal
        return cells.plain_numbers(texts, decimal, self._markers, self._chunk.underscores)

    def _cell_by_cell(self, texts: list[str]) -> list[float]:
        values = []
        for row, text in enumerate(texts):
            value = self._value(text)
            if value is None:
                self._refuse(self._odd(row, text, texts))
            values.append(value)
        return values

    def _label_by_label(self, coded: Categories) -> Matrix:
        parsed = list(map(self._value, coded.labels))
        if odd := self._first_odd(coded, [value is None for value in parsed]):
            self._refuse(odd)
        by_code = Matrix.from_columns([[value or 0.0 for value in parsed]])
        return self._backend.take(by_code, coded.codes)

    def _value(self, text: str) -> float | None:
        text = text.strip()
        if text in self._markers:
            return math.nan
        if self._kind is Kind.DATE:
            return to_days(text, self._request.date_format)
        if self._kind is Kind.BOOLEAN and text in cells.TRUTH_VALUES:
            return cells.TRUTH_VALUES[text]
        value = self._notation.value(text)
        if value is None and self._notation.sign:  # a marker such as -999 need not carry the sign
            bare = cells.to_number(text, self._notation.decimal)
            return math.nan if bare in self._marker_values else None
        return value

    def _coded(self, raw: RawColumn) -> Categories:
        if isinstance(raw, Dates):
            coded = categorize(raw.days.on(self._backend))
            return coded._replace(labels=list(map(date_label, coded.labels)))
        if isinstance(raw, Matrix):
            return categorize(raw.on(self._backend))
        return encode(raw, self._backend) if isinstance(raw, list) else raw

    def _markers_among(self, labels: list[str]) -> frozenset[str]:
        """Among numbers the user's markers add to the usual ones. In text they replace them."""
        na, decimal = self._request.na, self._chunk.decimal
        if na is None:
            return self._markers
        if self._kind is not Kind.CODE:
            return frozenset(["", *map(tidy, na)])
        by_value = {n for n in labels if cells.to_number(n, decimal) in self._marker_values}
        return self._markers | by_value

    def _first_odd(self, coded: Categories, is_odd: list[bool]) -> OddCell | None:
        """The first row whose label is marked as odd."""
        row = first_row(self._backend.take(Matrix(is_odd), coded.codes)) if any(is_odd) else None
        if row is None:
            return None
        return self._odd(row, coded.label_at(row), coded.labels)

    def _odd(self, row: int, text: str, column: Sequence[str] = ()) -> OddCell:
        from purereg.data.refusals import OddCell

        some = [cell.strip() for cell in column[:HEAD_ROWS]]
        return OddCell(self._chunk, self._name, row, text.strip(), some)

    def _refuse(self, odd: OddCell) -> NoReturn:
        if self._kind is Kind.DATE:
            raise odd.not_a_date(self._request.date_format)
        raise odd.not_a_number(self._notation, self._name == self._request.response)


def _with_point(label: str, decimal: str) -> str:
    return label.replace(",", ".") if cells.is_number(label, decimal) else label


def _without(values: Matrix, marker: float) -> Matrix:
    """NaN in place of the marker: 0 / 0 there, and 0 / 1 elsewhere."""
    return values + 0.0 / (1.0 - values.apply("equal", marker))


def date_label(days: str) -> str:
    from datetime import datetime, timedelta

    if not days:
        return ""
    moment = datetime(1970, 1, 1) + timedelta(float(days))
    return moment.isoformat(" ").removesuffix(" 00:00:00")
