"""What readers deliver: sources that split into parts, which yield chunks of columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.scipy_sparse import is_sparse
from purereg.data.names import Header
from purereg.data.notation import Notation

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"])
HEAD_ROWS = 256
# Cells to hold at once, which take some tens of megabytes as Python's floats or as arrays.
PYTHON_CELLS, VECTORIZED_CELLS = 1 << 19, 1 << 22


class Kind(Enum):
    NUMBER = "number"
    DATE = "date"
    BOOLEAN = "boolean"  # True and False where a number is needed, so 1 and 0
    TEXT = "text"  # categories by default, so a number among them is an error
    LABEL = "label"  # categories because the user says so
    CODE = "code"  # likewise, in a column of numbers, which has their missing-value markers

    @property
    def numeric(self) -> bool:
        return self in (Kind.NUMBER, Kind.DATE, Kind.BOOLEAN)


class Request(NamedTuple):
    """The columns to read. Those in `verbatim` also come as their own text."""

    kinds: dict[str, Kind]
    na: tuple[str, ...] | None = None
    date_format: str | None = None
    verbatim: tuple[str, ...] = ()
    response: str | None = None  # which has advice of its own if it holds text
    notations: dict[str, Notation] = {}  # noqa: RUF012 - of the columns whose numbers are not plain
    widths: tuple[int, ...] = ()  # that a file without a header may have, if the model's had none
    where: Any = None  # the condition that rows have to meet, which `design.preparation` applies
    spells_codes: bool = False  # whether identifiers get labels, even if the first fit in floats

    def learned(self) -> dict[str, Any]:
        """What a model file keeps of the training data's first rows, beside the kinds."""
        notations = {name: list(notation) for name, notation in self.notations.items()}
        return {"notations": notations, "widths": list(self.widths)}

    def with_learned(self, saved: dict[str, Any]) -> Request:
        """The inverse of `learned`. Either key may be absent."""
        texts = saved.get("notations", {})
        notations = {name: Notation._make(map(str, texts[name])) for name in texts}
        return self._replace(notations=notations, widths=tuple(map(int, saved.get("widths", ()))))


class Categories(NamedTuple):
    """Each row's position in `labels`."""

    codes: Matrix
    labels: list[str]
    declared: bool = False  # the table's own type says that these are categories
    order: Sequence[str] = ()  # of the levels, where the table has one for all its rows

    def label_at(self, row: int) -> str:
        return self.labels[int(self.codes[row, 0])]

    def column(self) -> list[str]:
        """Each row's label, as `Matrix.column` gives each row's number."""
        return [self.labels[int(code)] for code in self.codes.column()]


class Dates(NamedTuple):
    days: Matrix


RawColumn = Matrix | Categories | Dates | list[str]


class Chunk:
    """Some rows of the requested columns: as read, or typed by `convert`."""

    def __init__(self, size: int, columns: dict[str, Any], locate: Callable[[int], str]) -> None:
        self.size, self.columns = size, columns
        self.locate = locate  # names a row's place for a message; it may be slow
        # Only rows of a text file have these: its marks, and the option that leaves a row out.
        self.notation: Notation | None = None
        self.skipping: Callable[[int], str] | None = None
        self.underscores = True  # whether a cell may hold one: Python alone reads 1_000
        self.bare_rows = 0  # of separators alone, which are not among the rows
        self.is_typed = False  # it has been through `convert` already
        self.verbatim: dict[str, list[str]] = {}
        # The columns that may have missing values, each with its labels that mean "missing".
        self.gaps: dict[str, frozenset[str]] = {}
        # Arrays skip the columns: their inputs come whole and unchecked, and NaN shows in the sums.
        self.panel: Matrix | None = None
        self.where: Any = None  # as in the request

    @property
    def decimal(self) -> str:
        return self.notation.decimal if self.notation else "."

    def take(self, rows: Matrix) -> Chunk:
        def picked(column: Matrix | Categories) -> Matrix | Categories:
            if isinstance(column, Matrix):
                return _taken(column, rows)
            return column._replace(codes=rows.backend.take(column.codes, rows))

        columns = {name: picked(column) for name, column in self.columns.items()}
        chunk = Chunk(len(rows), columns, lambda row: self.locate(int(rows[row, 0])))
        chunk.gaps, chunk.where = self.gaps, self.where
        chunk.panel = None if self.panel is None else _taken(self.panel, rows)
        return chunk


def _taken(matrix: Matrix, rows: Matrix) -> Matrix:
    if is_sparse(matrix):
        return matrix[list(map(int, rows.column())), :]
    return rows.backend.take(matrix, rows)


class Part:
    """A stretch of rows that can be sent to another process and read there."""

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        raise NotImplementedError


class Source:
    """A table of any size."""

    header: Header
    notes: Sequence[str] = ()
    files: Sequence[str] = ()
    input_names: Sequence[str] = ()  # of an array's columns
    whole = False  # set by a caller whose inputs are just those columns: see `Chunk.panel`
    has_many_labels = False  # in some column, so that each chunk has much to do for them
    in_memory = False
    lazy = False  # its parts are Dask tasks
    scheduler: Any = None
    # These hold once `parts` has been called.
    large = False  # worth more than one core
    threadable = True  # threads can read parts side by side, given a vectorized backend
    local = False  # no other process can read it

    def select(self, names: Sequence[str]) -> None:
        """Learn which columns are in use, before any is read."""

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        """All rows in order, from a first chunk of about `HEAD_ROWS`."""
        raise NotImplementedError

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        raise NotImplementedError

    def thinned(self, stride: int, backend: Backend) -> Source:
        """Every so many rows of a source in memory."""
        raise NotImplementedError

    def recheck(self) -> bool:
        """Deliver checked columns from now on. False if it does so already."""
        was_whole, self.whole = self.whole, False
        return was_whole

    def shaped(self, columns: dict[str, Any], single: bool) -> Any:
        """Results for each row, in the form that suits this input: one column, or all."""
        lists = {name: column.column() for name, column in columns.items()}
        return next(iter(lists.values())) if single else lists

    def close(self) -> None:
        pass
