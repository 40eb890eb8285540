"""Tables of results, and documents made of them and of paragraphs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from purereg.errors import worded
from purereg.report.layouts import LAYOUTS, Grid


class Column(NamedTuple):
    key: str
    heading: str
    format: Callable[[Any], str] = str
    is_label: bool = False  # it names the rows, as the first column always does


class Table:
    """Results by row, with notes. It prints, shows in a notebook, and converts to other forms.

    `rows` are dicts with numbers in full, and None where there is no value.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        rows: Sequence[Mapping[str, Any]],
        notes: Sequence[str] = (),
        footer: str = "",
        overall: Mapping[str, Any] | None = None,
    ) -> None:
        self.columns = list(columns)  # those that people are shown
        self.rows = [dict(row) for row in rows]
        self.notes = list(map(worded, notes))
        self.footer = footer  # a paragraph that belongs below the rows
        self.overall = dict(overall or {})  # results that belong to no one row

    def column(self, key: str) -> list[Any]:
        """One value for each row, as in `table.column("p_value")`."""
        if not any(key in row for row in self.rows):
            return self._by_key()[key]
        return [row.get(key) for row in self.rows]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"rows": list(map(dict, self.rows)), **self.overall, "notes": list(self.notes)}

    def to_markdown(self) -> str:
        return laid_out([self], "markdown")

    def to_latex(self) -> str:
        """A `tabular` environment, which needs no package."""
        return laid_out([self], "latex")

    def to_html(self) -> str:
        return laid_out([self], "html")

    def to_csv(self) -> str:
        """With the rows' keys as its header, and floats in full."""
        from purereg.report.csv_rows import csv_text

        return csv_text(self._by_key())

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._by_key())

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self._by_key(), strict=False)

    def __repr__(self) -> str:
        return as_text(self._with_notes())

    def _repr_html_(self) -> str:
        return as_html(self._with_notes())

    def _with_notes(self) -> list[Section]:
        return [self, "\n".join(f"Note: {note}" for note in self.notes)]

    def _by_key(self) -> dict[str, list[Any]]:
        keys = dict.fromkeys(chain.from_iterable(self.rows))
        shown = [column.key for column in self.columns]
        return {key: [row.get(key) for row in self.rows] for key in keys or shown}

    def _grid(self) -> Grid:
        columns = self.columns
        body = [[column.format(row[column.key]) for column in columns] for row in self.rows]
        labels = [True, *(column.is_label for column in columns[1:])]
        return Grid([column.heading for column in columns], body, labels)


Section = str | Table


def laid_out(sections: Sequence[Section], format: str) -> str:
    """In any of the formats but CSV, which holds one table and nothing else."""
    layout, parts = LAYOUTS[format], []
    for section in sections:
        if isinstance(section, Table):
            parts.append(layout.table(section._grid()))
        if text := section.footer if isinstance(section, Table) else section:
            parts.append(layout.paragraph(text.split("\n")))
    return layout.document(parts)


def as_text(sections: Sequence[Section]) -> str:
    return laid_out(sections, "text")


def as_html(sections: Sequence[Section]) -> str:
    return laid_out(sections, "html")


class Document(str):
    """Plain text that a notebook shows with proper tables."""

    _sections: Sequence[Section] = ()

    @classmethod
    def of(cls, sections: Sequence[Section]) -> Document:
        document = cls(as_text(sections))
        document._sections = sections
        return document

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return as_html(self._sections)
