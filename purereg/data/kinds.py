"""Deciding what each column holds from its first values. A later odd cell is an error."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from purereg.algebra import PYTHON, Matrix
from purereg.data import cells
from purereg.data.chunk import HEAD_ROWS, Categories, Chunk, Dates, Kind, Request, Source
from purereg.data.convert import number_markers
from purereg.data.names import tidy
from purereg.errors import PureregError, quoted
from purereg.formula.nodes import as_typed


class Inferred(NamedTuple):
    kinds: dict[str, Kind]
    orders: dict[str, list[str]]  # the levels that a frame declares
    first_values: dict[str, list[float]]
    booleans: set[str]  # the columns of True and False, which are categories by default

    def as_numbers(self, name: str) -> None:
        """Read a column as numbers. If it holds text, reading then names the first such cell."""
        if not self.kinds[name].numeric:
            self.kinds[name] = Kind.BOOLEAN if name in self.booleans else Kind.NUMBER

    def completed(self, request: Request) -> Request:
        """The request with all that the first rows have shown."""
        return request._replace(kinds=self.kinds)


def infer_kinds(
    source: Source, names: Sequence[str], labelled: Collection[str], request: Request
) -> Inferred:
    """`labelled` columns are categories by the user's word, whatever they hold."""
    inferred = Inferred(dict.fromkeys(names, Kind.NUMBER), {}, {}, set())
    inferred.kinds.update(dict.fromkeys(labelled, Kind.LABEL))
    undecided = list(names)
    as_text = request._replace(kinds=dict.fromkeys(names, Kind.LABEL))
    for chunk in source.head(as_text, PYTHON):
        for name in undecided[:]:
            kind = _kind(name, chunk, name in labelled, request, inferred)
            if kind is not None:
                inferred.kinds[name] = kind
                undecided.remove(name)
        if not undecided:
            break
    return inferred


def _kind(name: str, chunk: Chunk, labelled: bool, request: Request, seen: Inferred) -> Kind | None:
    raw = chunk.columns[name]
    if isinstance(raw, Dates):
        return Kind.LABEL if labelled else Kind.DATE
    if isinstance(raw, Matrix):
        seen.first_values[name] = raw.column()
        return Kind.CODE if labelled else Kind.NUMBER
    if isinstance(raw, Categories):
        if _mostly_truth_values([label for label in raw.labels if label]):
            seen.booleans.add(name)
        if raw.declared:
            seen.orders[name] = list(map(tidy, raw.order))
            return Kind.LABEL
        raw = [raw.labels[int(code)] for code in raw.codes.column()]
    markers = number_markers(request.na, chunk.decimal)[0]
    present = [text for text in map(str.strip, raw) if text not in markers][:HEAD_ROWS]
    if not present:
        return None
    if _mostly_truth_values(present):
        seen.booleans.add(name)
    if request.date_format and not labelled and _mostly_dates(present, request.date_format):
        return Kind.DATE
    values = [cells.to_number(text, chunk.decimal) for text in present]
    numbers = [value for value in values if value is not None]
    if 2 * len(numbers) >= len(present):
        seen.first_values[name] = numbers
        return Kind.CODE if labelled else Kind.NUMBER
    if labelled:
        return Kind.LABEL
    if _mostly_dates(present, None):
        return Kind.DATE
    others = [text for text, value in zip(present, values) if value is None]
    if _are_disguised(others):
        row = list(map(str.strip, raw)).index(others[0])
        raise PureregError(
            f"{chunk.locate(row)}, column {quoted(name)}: {quoted(others[0])} cannot be read as a "
            f"number or an ISO date.\n{cells.advice(others[0], chunk.decimal)}\n"
            f"If the column holds categories, fit it as factor({as_typed(name)})."
        )
    return Kind.TEXT


def _mostly_truth_values(texts: list[str]) -> bool:
    return 2 * sum(text in cells.TRUTH_VALUES for text in texts) > len(texts)


def _mostly_dates(texts: list[str], date_format: str | None) -> bool:
    return 2 * sum(cells.to_days(text, date_format) is not None for text in texts) > len(texts)


def _are_disguised(texts: list[str]) -> bool:
    """Whether nearly all are dates or amounts, which must not pass for categories."""
    dressings = list(map(cells.dressing, texts))
    # An unknown suffix counts when it is the same throughout: 12pcs and 3pcs, not 1st and 2nd.
    uniform = len(set(dressings)) == 1 and dressings[0] is not None
    amounts = sum(d in ("", "unit") or cells.looks_like_date(t) for d, t in zip(dressings, texts))
    return uniform or amounts >= 0.9 * len(texts)
