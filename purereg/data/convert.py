"""Typing a chunk's columns. Every reader's values pass through here, so all mean the same."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn

from purereg.algebra import Backend, Matrix
from purereg.data import cells
from purereg.data.chunk import MISSING, Categories, Chunk, Dates, Kind, Part, RawColumn, Request
from purereg.data.names import tidy
from purereg.errors import PureregError, option, quoted
from purereg.formula.nodes import as_typed


def typed_chunks(part: Part, request: Request, backend: Backend) -> Iterator[Chunk]:
    return (convert(chunk, request, backend) for chunk in part.chunks(request, backend))


def convert(chunk: Chunk, request: Request, backend: Backend) -> Chunk:
    """Make each column a Matrix with NaN for missing values, or Categories with tidy labels."""
    typed = Chunk(chunk.size, {}, chunk.locate)
    typed.verbatim, typed.panel, typed.bare_rows = chunk.verbatim, chunk.panel, chunk.bare_rows
    for name, raw in chunk.columns.items():
        column = _Column(name, chunk, request, backend)
        if not request.kinds[name].numeric:
            typed.columns[name], markers = column.categories(raw)
            if markers:
                typed.gaps[name] = markers
        elif chunk.panel is not None and isinstance(raw, Matrix) and request.na is None:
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
        self._markers, self._marker_values = number_markers(request.na, chunk.decimal)

    def numbers(self, raw: RawColumn) -> tuple[Matrix, bool]:
        """The values, and whether none is missing."""
        if isinstance(raw, Dates | Matrix):
            values = raw.days if isinstance(raw, Dates) else raw
            if isinstance(raw, Dates) != (self._kind is Kind.DATE):
                present = first_row(values.on(self._backend).apply("equal", values))
                if present is not None:
                    self._fail(present, f"The model needs a {self._kind.value} here.")
        elif isinstance(raw, list) and self._kind is Kind.NUMBER:
            values = Matrix.from_columns([self._parsed(raw)])
        else:
            coded = encode(raw, self._backend) if isinstance(raw, list) else raw
            parsed = [self._value(label) for label in coded.labels]
            odd = self._first_with(coded, [value is None for value in parsed])
            if odd is not None:
                self._refuse(odd, coded.labels[int(coded.codes[odd, 0])])
            by_code = Matrix.from_columns([[value or 0.0 for value in parsed]])
            values = self._backend.take(by_code, coded.codes)
        values = values.on(self._backend)
        for marker in self._marker_values:
            values = _without(values, marker)
        if math.isfinite(sum(values.column()) if type(values.data) is list else values.sum()):
            return values, True
        infinite = first_row(abs(values).apply("equal", math.inf))
        if infinite is not None:
            self._fail(
                infinite, "The value is infinite. Correct it, or leave it out with --na inf."
            )
        return values, False

    def _parsed(self, texts: list[str]) -> list[float]:
        decimal, plain = self._chunk.decimal, texts
        joined = (
            "\0".join(texts)
            if self._chunk.underscores or decimal not in (".", cells.EITHER)
            else ""
        )
        if decimal == "," and "." not in joined and joined.count("\0") == len(texts) - 1:
            plain = joined.replace(",", ".").split("\0")
        elif decimal not in (".", cells.EITHER) and "." in joined:
            plain = []
        if plain and "_" not in joined:
            try:
                return list(map(float, plain))
            except ValueError:
                markers = self._markers
            try:
                return [math.nan if t in markers else float(p) for t, p in zip(texts, plain)]
            except ValueError:
                pass
        values = []
        for row, text in enumerate(texts):
            value = self._value(text)
            values.append(self._refuse(row, text) if value is None else value)
        return values

    def _value(self, text: str) -> float | None:
        text = text.strip()
        if text in self._markers:
            return math.nan
        if self._kind is Kind.DATE:
            return cells.to_days(text, self._request.date_format)
        if self._kind is Kind.BOOLEAN and text in cells.TRUTH_VALUES:
            return cells.TRUTH_VALUES[text]
        return cells.to_number(text, self._chunk.decimal)

    def categories(self, raw: RawColumn) -> tuple[Categories, frozenset[str]]:
        """The categories, and those of their labels that mean "missing"."""
        if isinstance(raw, Dates):
            coded = categorize(raw.days.on(self._backend))
            coded = coded._replace(labels=list(map(date_label, coded.labels)))
        elif isinstance(raw, Matrix):
            coded = categorize(raw.on(self._backend))
        else:
            coded = encode(raw, self._backend) if isinstance(raw, list) else raw
        labels, na, decimal = list(map(tidy, coded.labels)), self._request.na, self._chunk.decimal
        markers = self._markers
        if self._kind is Kind.CODE:
            markers |= {n for n in labels if cells.to_number(n, decimal) in self._marker_values}
            if decimal != ".":
                labels = [
                    n.replace(",", ".") if n not in markers and cells.is_number(n, decimal) else n
                    for n in labels
                ]
        elif na is not None:
            markers = frozenset(["", *map(tidy, na)])
        coded = Categories(coded.codes.on(self._backend), labels, coded.declared)
        if self._kind is Kind.TEXT:
            numbers = [n not in markers and cells.is_number(n, decimal) for n in labels]
            odd = self._first_with(coded, numbers)
            if odd is not None:
                label = quoted(labels[int(coded.codes[odd, 0])])
                self._fail(odd, f"{label} is a number, in a column of text.\n{self._as_factor}")
        return coded, markers.intersection(labels)

    def _first_with(self, coded: Categories, flags: list[bool]) -> int | None:
        if not any(flags):
            return None
        return first_row(self._backend.take(Matrix(flags), coded.codes))

    def _refuse(self, row: int, text: str) -> NoReturn:
        text = text.strip()
        if self._kind is Kind.DATE:
            spelling = self._request.date_format or "%Y-%m-%d"
            self._fail(
                row,
                f"{quoted(text)} is not a date spelled {quoted(spelling)}.\n"
                "Correct it, or give the spelling with --date-format.",
            )
        advice = cells.advice(text, self._chunk.decimal)
        if text.casefold() == self._name.casefold():
            advice = "The header seems to be repeated here: remove the line."
        elif row == 0 and text.isalpha() and self._name == self._request.response:
            advice = f"For a response of two classes, pass {option('family', 'binomial')}."
        elif row == 0 and not any(map(str.isdigit, text)):
            advice += " If the line is a row of units or a second header, remove it."
        self._fail(row, f"{quoted(text)} is not a number.\n{advice}\n{self._as_factor}")

    @property
    def _as_factor(self) -> str:
        return f"If the column holds categories, fit it as factor({as_typed(self._name)})."

    def _fail(self, row: int, problem: str) -> NoReturn:
        raise PureregError(f"{self._chunk.locate(row)}, column {quoted(self._name)}: {problem}")


def _without(values: Matrix, marker: float) -> Matrix:
    """NaN in place of the marker: 0 / 0 there, and 0 / 1 elsewhere."""
    return values + 0.0 / (1.0 - values.apply("equal", marker))


def date_label(days: str) -> str:
    from datetime import datetime, timedelta

    moment = datetime(1970, 1, 1) + timedelta(float(days or 0))
    return days and moment.isoformat(" ").removesuffix(" 00:00:00")
