"""Tables and paragraphs, laid out for a terminal or a page."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from purereg.errors import one_line, printable


class Column(NamedTuple):
    key: str
    heading: str
    format: Callable[[Any], str] = str


class Table(NamedTuple):
    """Values by row, and how each column is shown. The first column names the rows."""

    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Any]]

    def cells(self) -> list[list[str]]:
        """As text, below the headings."""
        body = [[column.format(row[column.key]) for column in self.columns] for row in self.rows]
        return [[column.heading for column in self.columns], *body]


Section = str | Table

_WIDEST_NAME = 48


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join(_aligned(s) if isinstance(s, Table) else printable(s) for s in sections if s)


def as_html(sections: Sequence[Section]) -> str:
    from html import escape

    def safe(text: str) -> str:
        # Notebooks typeset what stands between dollar signs, unless an element divides them.
        return escape(one_line(text)).replace("$", "<span>$</span>")

    def row(cells: list[str], tag: str) -> str:
        first = f'<th style="text-align: left">{safe(cells[0])}</th>'
        return f"<tr>{first}{''.join(f'<{tag}>{safe(cell)}</{tag}>' for cell in cells[1:])}</tr>"

    def element(section: Section) -> str:
        if isinstance(section, str):
            return "<p>" + "<br>".join(map(safe, section.split("\n"))) + "</p>"
        headings, *rows = section.cells()
        body = "".join(row(cells, "td") for cells in rows)
        return f"<table><thead>{row(headings, 'th')}</thead><tbody>{body}</tbody></table>"

    parts = map(element, filter(None, sections))
    return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    marks = sum(unicodedata.category(c) in ("Mn", "Me", "Cf") for c in text)
    wide = sum(
        unicodedata.east_asian_width(c) in "WF" and not unicodedata.combining(c) for c in text
    )
    return len(text) - marks + wide


def _aligned(table: Table) -> str:
    """A very long name gets a line of its own, so that it does not push the numbers off screen."""
    rows = [list(map(one_line, row)) for row in table.cells()]
    widths = [max(map(display_width, column)) for column in zip(*rows)]
    fitting = [width for row in rows if (width := display_width(row[0])) <= _WIDEST_NAME]
    widths[0] = max(fitting, default=0)
    lines = []
    for name, *cells in rows:
        if display_width(name) > widths[0]:
            lines.append(name)
            name = ""
        numbers = (
            " " * (width - display_width(cell) + 2) + cell for cell, width in zip(cells, widths[1:])
        )
        lines.append((name + " " * (widths[0] - display_width(name)) + "".join(numbers)).rstrip())
    return "\n".join(lines)
