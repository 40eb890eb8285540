"""How tables and paragraphs are written in each format. Users' text stays text in all of them."""

import re
import unicodedata
from typing import NamedTuple

from purereg.errors import one_line, printable

_WIDEST_NAME = 48
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Grid(NamedTuple):
    """A table's cells as text."""

    headings: list[str]
    body: list[list[str]]
    labels: list[bool]  # whether each column holds names, which stand to the left


class Text:
    """For a terminal, and the base of the formats whose source is aligned too."""

    def document(self, parts: list[str]) -> str:
        return "\n\n".join(parts)

    def escaped(self, text: str) -> str:
        return one_line(text)

    def paragraph(self, lines: list[str]) -> str:
        return printable("\n".join(lines))

    def table(self, grid: Grid) -> str:
        """A very long name gets a line of its own, so that it pushes no number off the screen."""
        rows = self._cells(grid)
        is_long = [display_width(row[0]) > _WIDEST_NAME for row in rows]
        shortened = [["", *row[1:]] if long else row for row, long in zip(rows, is_long)]
        lines = []
        for row, long, cells in zip(rows, is_long, _padded(shortened, grid.labels)):
            if long:
                lines.append(row[0])
            lines.append("  ".join(cells).rstrip())
        return "\n".join(lines)

    def _cells(self, grid: Grid) -> list[list[str]]:
        return [list(map(self.escaped, row)) for row in (grid.headings, *grid.body)]


class Markdown(Text):
    """With the pipe tables of GitHub and Pandoc."""

    _SIGNS = str.maketrans(_ENTITIES | {sign: "\\" + sign for sign in "\\`*_[]|$~^#@{}"})

    def escaped(self, text: str) -> str:
        return one_line(text).translate(self._SIGNS)

    def paragraph(self, lines: list[str]) -> str:
        # A line that starts with a sign or a number could open a list.
        escaped = (self.escaped(line.strip()) for line in lines)
        return "  \n".join(re.sub(r"^(\d*)([-+=.):])", r"\1\\\2", line) for line in escaped)

    def table(self, grid: Grid) -> str:
        headings, *body = self._cells(grid)
        rule = [":--" if is_label else "--:" for is_label in grid.labels]
        rows = _padded([headings, rule, *body], grid.labels)
        rows[1] = [cell.replace(" ", "-") for cell in rows[1]]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


class Latex(Text):
    _SIGNS = str.maketrans(
        {sign: "\\" + sign for sign in "&%$#_{}"}
        | {sign: "{" + sign + "}" for sign in "[*`"}  # which could join what stands before them
        | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
        | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
        | {"²": r"\textsuperscript{2}", "θ": r"$\theta$", "χ": r"$\chi$", "−": "$-$"}
    )

    def escaped(self, text: str) -> str:
        return one_line(text).translate(self._SIGNS)

    def paragraph(self, lines: list[str]) -> str:
        return " \\\\\n".join(self.escaped(line.strip()) for line in lines)

    def table(self, grid: Grid) -> str:
        rows = _padded(self._cells(grid), grid.labels)
        headings, *body = (" & ".join(row) + r" \\" for row in rows)
        sides = "".join("l" if is_label else "r" for is_label in grid.labels)
        ruled = [r"\hline", headings, r"\hline", *body, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{sides}}}", *ruled, r"\end{tabular}"])


class Html(Text):
    # Notebooks typeset what stands between dollar signs, unless an element divides them.
    _SIGNS = str.maketrans(_ENTITIES | {'"': "&quot;", "'": "&#x27;", "$": "<span>$</span>"})

    def document(self, parts: list[str]) -> str:
        return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"

    def escaped(self, text: str) -> str:
        return one_line(text).translate(self._SIGNS)

    def paragraph(self, lines: list[str]) -> str:
        return "<p>" + "<br>".join(map(self.escaped, lines)) + "</p>"

    def table(self, grid: Grid) -> str:
        def row(cells: list[str], tag: str) -> str:
            elements = (
                f'<th style="text-align: left">{cell}</th>'
                if is_label
                else f"<{tag}>{cell}</{tag}>"
                for cell, is_label in zip(cells, grid.labels)
            )
            return f"<tr>{''.join(elements)}</tr>"

        headings, *rows = self._cells(grid)
        body = "\n".join(row(cells, "td") for cells in rows)
        head = f"<thead>{row(headings, 'th')}</thead>"
        return f"<table>{head}\n<tbody>{body}</tbody></table>"


LAYOUTS = {"text": Text(), "markdown": Markdown(), "latex": Latex(), "html": Html()}


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    marks = sum(unicodedata.category(c) in ("Mn", "Me", "Cf") for c in text)
    wide = sum(
        unicodedata.east_asian_width(c) in "WF" and not unicodedata.combining(c) for c in text
    )
    return len(text) - marks + wide


def _padded(rows: list[list[str]], labels: list[bool]) -> list[list[str]]:
    """With the cells of each column equally wide."""
    widths = [max(map(display_width, column)) for column in zip(*rows)]

    def pad(cell: str, width: int, is_label: bool) -> str:
        space = " " * (width - display_width(cell))
        return cell + space if is_label else space + cell

    return [list(map(pad, row, widths, labels)) for row in rows]
