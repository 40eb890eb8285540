"""Recognizing a table's layout from its first lines: separator, title and header."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purereg.data.format import Format
from purereg.data.names import folded
from purereg.data.text.delimiter import recognize_delimiter, spelled
from purereg.data.text.footer import Footer
from purereg.data.text.header import column_names, split_header
from purereg.data.text.sample import FirstLines
from purereg.data.text.shape import Record, Shape, filled_records
from purereg.data.text.stream import TextStream
from purereg.errors import PureregError, option


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # empty where a column has none
    header: Record | None
    start: int  # the offset of the first row
    sample: list[Record]
    footer: Footer
    second_header: tuple[Record, str] | None  # a first row with this label among its numbers
    notes: list[str]


def recognize(stream: TextStream, given: Format, expected: Sequence[str]) -> Layout:
    """`expected` are the names that the formula or model needs. They settle doubtful cases."""
    first_lines, wanted = FirstLines.of(stream), set(map(folded, expected))
    lines, declared = _tidy_preamble(first_lines.text)
    text = "".join(lines)
    delimiter = given.delimiter or declared or recognize_delimiter(text, wanted)
    table = filled_records(text, delimiter)
    if not table:
        beside = " beside those that are skipped" if stream.skipped.bytes.total else ""
        raise PureregError(f"{stream.name} has no rows{beside}.")
    shape = Shape(table)
    header, rows = split_header(table, shape, given.header, wanted)
    delimited = delimiter != "," or (bool(rows) and lines[rows[0].line].startswith('"'))
    rows = rows[: Footer(shape.width, shape.numeric, delimiter).start(rows, stream.is_kept)]
    names = column_names(stream, header, rows, delimited)
    start = first_lines.offset(header.last_line + 1 if header else rows[0].line)
    sample = [row for row in rows if row.fits(len(names))]
    footer = Footer(len(names), shape.numeric, delimiter)
    label = shape.label_among_numbers(rows[0]) if header and len(rows) > 1 else None
    second_header = (rows[0], label) if label else None
    layout = Layout(delimiter, names, header, start, sample, footer, second_header, [])

    top = header or rows[0]
    if delimiter != "," and len(names) > 1 and not given.delimiter:
        layout.notes.append(f"fields are separated by {spelled(delimiter)}")
    if top.line != table[0].line:
        layout.notes.append(f"the table starts on line {stream.number(top.line)}")
    layout.notes.extend(_notes_on_names(stream, layout, lines[top.line], given.header))
    return layout


def _tidy_preamble(lines: list[str]) -> tuple[list[str], str | None]:
    """The lines with the comments at the top made harmless, and the delimiter of a sep= line."""
    lines, declared = list(lines), None
    for i, line in enumerate(lines):
        if match := re.fullmatch(r'(?i)"?sep=(.)"?[,;\t]*\s*', line):
            declared = declared or match[1].replace('"', ",")
            lines[i] = "\n"
        elif line.lstrip().startswith("#"):
            line = re.sub(r"^\s*# +(?=\w)", "#", line)  # so that the sign is not a field of its own
            has_open_quote = line.count('"') % 2
            lines[i] = line.replace('"', "") if has_open_quote else line
        elif line.strip():
            break
    return lines, declared


def _notes_on_names(
    stream: TextStream, layout: Layout, top_line: str, has_header: bool | None
) -> Iterator[str]:
    header = layout.header
    if header is None:
        if has_header is None:
            overrides = f"{option('header', True)} overrides"
            yield f"no header was found, so the columns are x1, x2, ... ({overrides})"
        return
    if top_line.startswith("#") and layout.names[0] != "#":
        yield "the names are taken from a comment"
    if len(layout.names) > len(header.fields):
        yield "the first column is taken as row names"
    if has_header is None and header.has_values:
        overrides = f"{option('header', False)} overrides"
        yield f"line {stream.number(header.line)} is taken as the header ({overrides})"
