"""Deciding what each column holds from its first values. A later odd cell is an error."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from purereg.algebra import PYTHON, Matrix
from purereg.data import cells
from purereg.data.chunk import HEAD_ROWS, Categories, Chunk, Dates, Kind, RawColumn, Request, Source
from purereg.data.convert import number_markers
from purereg.data.dates import looks_like_date, to_days
from purereg.data.decimal_mark import Doubt, recognize_marks, said_of
from purereg.data.names import tidy
from purereg.data.notation import Notation, dressing, split_sign
from purereg.errors import PureregError, quoted
from purereg.limits import FIRST_INEXACT

T = TypeVar("T")
_NEARLY_ALL = 0.9  # of a column's cells, which leaves room for markers and slips


class Inferred:
    """What the first rows of a source have shown."""

    def __init__(self, source: Source, request: Request) -> None:
        self._source, self._request = source, request
        self.kinds: dict[str, Kind] = {}
        self.orders: dict[str, list[str]] = {}  # the levels that a frame declares
        self.first_values: dict[str, list[float]] = {}
        self.booleans: set[str] = set()  # columns of True and False: categories by default
        self.notations: dict[str, Notation] = {}

    def as_numbers(self, name: str) -> None:
        """Read a column as numbers. If it holds text, reading then names the first such cell."""
        if not self.kinds[name].numeric:
            self.kinds[name] = Kind.BOOLEAN if name in self.booleans else Kind.NUMBER

    def needs_no_labels(self, name: str) -> bool:
        """Whether a column of codes comes as floats that tell its levels apart.

        Clusters and absorbed effects may have millions of levels, too many to spell each.
        """
        if name not in self.first_values or self.kinds[name] is not Kind.CODE:
            return False
        are_large = any(abs(value) >= FIRST_INEXACT for value in self.first_values[name])
        return not (are_large or self._request.spells_codes)

    def completed(self, request: Request) -> Request:
        """The request with all that the first rows have shown."""
        return request._replace(kinds=self.kinds, notations=self.notations, widths=self._widths())

    def kind_of(self, name: str, chunk: Chunk, labelled: bool) -> Kind | None:
        """None if the column has no value in this chunk."""
        raw = chunk.columns[name]
        if isinstance(raw, Dates):
            return Kind.LABEL if labelled else Kind.DATE
        if isinstance(raw, Matrix):
            self.first_values[name] = raw.column()
            return Kind.CODE if labelled else Kind.NUMBER
        is_declared = isinstance(raw, Categories) and raw.declared
        present = (
            [n for n in raw.labels if n] if is_declared else _present(name, chunk, self._request)
        )
        if _mostly(present, cells.TRUTH_VALUES.__contains__):
            self.booleans.add(name)
        if is_declared:
            self.orders[name] = list(map(tidy, raw.order))
            return Kind.LABEL
        if not present:
            return None
        if labelled:
            values = _each(lambda text: cells.to_number(text, chunk.decimal), present)
            return Kind.CODE if 2 * values.count(None) <= len(values) else Kind.LABEL
        return self._kind_of_text(name, chunk, present)

    def _kind_of_text(self, name: str, chunk: Chunk, present: list[str]) -> Kind:
        date_format = self._request.date_format
        if date_format and _mostly(present, lambda text: to_days(text, date_format) is not None):
            return Kind.DATE
        if chunk.notation and (plain := cells.plain_numbers(present, chunk.decimal)):
            self.first_values[name] = plain
            return Kind.NUMBER
        notation = _notation_of(name, chunk, present, None)
        values = _each(notation.value_with_any_sign, present)
        if 2 * values.count(None) <= len(values):
            self.first_values[name] = [value for value in values if value is not None]
            self.notations |= _remembered(name, chunk, present, notation, self._source)
            return Kind.NUMBER
        if _mostly(present, lambda text: to_days(text) is not None):
            return Kind.DATE
        if date_format and _mostly(present, looks_like_date):
            return Kind.DATE  # reading then names the first that breaks the format
        others = [text for text, value in zip(present, values) if value is None]
        if _are_disguised(others):
            from purereg.data.refusals import OddCell

            row = _texts(name, chunk).index(others[0])
            odd = OddCell(chunk, name, row, others[0], others, is_typical=True)
            raise odd.not_a_number(notation)
        return Kind.TEXT

    def _widths(self) -> tuple[int, ...]:
        """New data may lack only the last column, as any other gap would renumber the rest."""
        header = self._source.header
        if not header.numbered:
            return ()
        width = len(header.names)
        uses_last = width - 1 in map(header.position, self.kinds)
        return (width, width - 1) if uses_last else (width,)


def infer_kinds(
    source: Source, names: Sequence[str], labelled: Collection[str], request: Request
) -> Inferred:
    """`labelled` columns are categories by the user's word, whatever they hold."""
    inferred = Inferred(source, request)
    inferred.kinds = {name: Kind.LABEL if name in labelled else Kind.NUMBER for name in names}
    undecided = list(names)
    as_text = request._replace(kinds=dict.fromkeys(names, Kind.LABEL))
    for chunk in source.head(as_text, PYTHON):
        for name in undecided[:]:
            kind = inferred.kind_of(name, chunk, name in labelled)
            if kind is not None:
                inferred.kinds[name] = kind
                undecided.remove(name)
                if not kind.numeric and _varies_much(chunk.columns[name]):
                    source.has_many_labels = True
        if not undecided:
            break
    return inferred


def for_new_data(request: Request, source: Source) -> Request:
    """A model's request, with the way that this source writes its numbers.

    New data may add or leave off a sign, but a sign other than the model's is refused.
    """
    numbers = [name for name, kind in request.kinds.items() if kind is Kind.NUMBER]
    if not numbers or source.input_names or (source.lazy and not request.notations):
        return request
    as_read = Request(dict.fromkeys(numbers, Kind.NUMBER), request.na)
    chunk = next(source.head(as_read, PYTHON), None)
    if chunk is None:
        return request
    notations = dict(request.notations)
    for name in numbers:
        is_text = isinstance(chunk.columns[name], list | Categories)
        if is_text and (present := _present(name, chunk, request)):
            trained = notations.pop(name, None)
            notation = _notation_of(name, chunk, present, trained)
            if trained and trained.sign and notation.sign:
                notation = notation._replace(sign=trained.sign)
            notations |= _remembered(name, chunk, present, notation, source)
    return request._replace(notations=notations)


def _texts(name: str, chunk: Chunk) -> list[str]:
    raw = chunk.columns[name]
    return list(map(str.strip, raw.column() if isinstance(raw, Categories) else raw))


def _varies_much(raw: RawColumn) -> bool:
    """Whether most of the first rows differ, as they do among hundreds of levels."""
    if isinstance(raw, Dates | Categories):
        raw = raw.days if isinstance(raw, Dates) else raw.codes
    values: list[Any] = raw.column() if isinstance(raw, Matrix) else raw
    return 2 * len(set(values[:HEAD_ROWS])) > HEAD_ROWS


def _present(name: str, chunk: Chunk, request: Request) -> list[str]:
    markers = number_markers(request.na, chunk.decimal)[0]
    return [text for text in _texts(name, chunk) if text not in markers][:HEAD_ROWS]


def _notation_of(name: str, chunk: Chunk, present: list[str], trained: Notation | None) -> Notation:
    """A file has one decimal mark. In a frame, each column of text has to show its own."""
    marks = chunk.notation or recognize_marks([present], [0])
    if isinstance(marks, Doubt):
        if not (trained and trained.thousands):
            raise PureregError(f"Column {quoted(name)}: {marks}. Convert the column to numbers.")
        marks = trained
    signs = Counter(_each(lambda text: split_sign(text)[0], present))
    return marks._replace(sign=max(signs, key=signs.__getitem__))


def _remembered(
    name: str, chunk: Chunk, present: list[str], notation: Notation, source: Source
) -> dict[str, Notation]:
    """Note what is unusual, and give what a request has to keep. A file keeps its own marks."""
    if chunk.notation:
        notation, clauses = Notation(sign=notation.sign), []
    else:
        clauses = said_of(notation, [present])
    if notation.sign:
        clauses.append(f"the numbers are read without their sign {quoted(notation.sign)}")
    if clauses:
        source.notes = [*source.notes, f"In column {quoted(name)}, {'; '.join(clauses)}."]
    return {} if notation == Notation() else {name: notation}


def _each(read: Callable[[str], T], texts: list[str]) -> list[T]:
    """Categories repeat, so each distinct text is read once."""
    found = {text: read(text) for text in set(texts)}
    return list(map(found.__getitem__, texts))


def _mostly(texts: list[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(_each(test, texts)) > len(texts)


def _are_disguised(texts: list[str]) -> bool:
    """Whether nearly all are dates or amounts, which must not pass for categories."""
    dressings = _each(dressing, texts)
    # An unknown suffix counts when it is the same throughout: 12pcs and 3pcs, not 1st and 2nd.
    uniform = len(set(dressings)) == 1 and dressings[0] is not None
    dates = _each(looks_like_date, texts)
    amounts = sum(found in ("", "unit") or is_date for found, is_date in zip(dressings, dates))
    return uniform or amounts >= _NEARLY_ALL * len(texts)
