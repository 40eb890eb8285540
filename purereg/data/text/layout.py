"""Recognizing a table's layout from its first lines: separator, title and header."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from purereg import limits
from purereg.data.cells import is_number
from purereg.data.format import Format
from purereg.data.names import folded
from purereg.data.text.fields import SPACES, WIDE_SPACES, records, unaligned
from purereg.data.text.header import Record, column_names, is_value, split_header
from purereg.data.text.stream import ENCODING_ADVICE, Stream
from purereg.errors import PureregError, quoted

_SAMPLE_BYTES, _SAMPLE_ROWS, _FEWEST_ROWS = 1 << 15, 120, 20
_WIDE_BYTES = 1 << 19  # lines that fill this much are sampled more sparingly
# In order of preference: a comma is the likeliest to stand inside values.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
_DELIMITERS |= {SPACES: "spaces", WIDE_SPACES: "runs of spaces"}
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or zip archive. Give it the ending .xlsx, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook. Save it as CSV or .xlsx",
    b"\x1f\x8b": "compressed. Unpack it, as zcat does, or give a file the ending .gz",
    b"PAR1\x15": "a Parquet file. Give it the ending .parquet",
}


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # empty where a column has none
    start: int  # the offset of the first row
    sample: list[list[str]]
    notes: list[str]


def recognize(stream: Stream, given: Format, expected: Sequence[str]) -> Layout:
    """`expected` are the names that the formula or model needs. They settle doubtful cases."""
    raw, lines = _first_lines(stream, given.skip or 0)
    delimiter = given.delimiter
    for i, line in enumerate(lines):
        if declared := re.fullmatch(r'(?i)"?sep=(.)"?[,;\t]*\s*', line):
            delimiter, lines[i] = delimiter or declared[1].replace('"', ","), "\n"
        elif line.lstrip().startswith("#"):
            line = re.sub(r"^\s*# +(?=\w)", "#", line)  # so that the sign is not a field of its own
            lines[i] = line.replace('"', "") if line.count('"') % 2 else line
        elif line.strip():
            break
    text, wanted = "".join(lines), set(map(folded, expected))
    delimiter = delimiter or _delimiter(text, wanted)
    table = _records(text, delimiter)
    if not table:
        raise PureregError(f"{stream.name} has no rows.")
    header, rows = split_header(stream.name, table, given.header, wanted)
    delimited = delimiter != "," or (bool(rows) and lines[rows[0].line].startswith('"'))
    names = column_names(stream.name, header, rows, delimited)
    usual = delimiter == "," or len(names) == 1 or given.delimiter
    notes = [] if usual else [f"fields are separated by {_spelled(delimiter)}"]
    top = header or rows[0]
    if top.line != table[0].line:
        notes.append(f"the table starts on line {top.line + 1}")
    if header and lines[header.line].startswith("#") and names[0] != "#":
        notes.append("the names are taken from a comment")
    if header and len(names) > len(header.fields):
        notes.append("the first column is taken as row names")
    if header is None and given.header is None:
        notes.append("no header was found, so the columns are x1, x2, ... (--header overrides)")
    elif header and given.header is None and any(map(is_value, header.fields)):
        notes.append(f"line {header.line + 1} is taken as the header (--no-header overrides)")
    first = top.line + (1 + "".join(header.fields).count("\n") if header else 0)
    start = sum(map(len, raw[:first])) or len(codecs.BOM_UTF8) * raw[0].startswith(codecs.BOM_UTF8)
    sample = [row.fields for row in rows if row.fits(len(names))]
    return Layout(delimiter, names, start, sample, notes)


def _first_lines(stream: Stream, skip: int) -> tuple[list[bytes], list[str]]:
    """The first lines as they stand in the file, and as text in which skipped ones are blank."""
    with stream.opened() as file:
        data, ended, size = b"", False, _SAMPLE_BYTES
        while True:
            data += (more := file.read(size))
            for magic, kind in _NOT_TEXT.items():
                if data.startswith(magic):
                    raise PureregError(f"{stream.name} is not a text table: it is {kind}.")
            if data[:200].count(0) > len(data[:200]) / 10:
                raise PureregError(f"{stream.name} is not UTF-8 text.\n{ENCODING_ADVICE}")
            raw, ended, size = data.splitlines(keepends=True), len(more) < size, len(data)
            for i, line in enumerate(raw):
                if len(line) > limits.LINE_BYTES:
                    stream.refuse_long_line(sum(map(len, raw[:i])))
            rows = [i for i in range(skip, len(raw)) if raw[i].strip()[:1] not in b"#"]
            enough = len(rows) > (_FEWEST_ROWS if len(data) < _WIDE_BYTES else 3)
            if ended or enough or len(data) > 2 * limits.LINE_BYTES:
                break
    raw = raw if ended else raw[:-1]
    raw = raw[: rows[_SAMPLE_ROWS]] if len(rows) > _SAMPLE_ROWS else raw
    skipped = sum(map(len, raw[:skip]))
    text = stream.decoded(b"".join(raw[skip:]), skipped).removeprefix("\ufeff")
    lines = unaligned(text, ",")[0].split("\n")
    return raw, ["\n"] * min(skip, len(raw)) + [line + "\n" for line in lines]


def _records(text: str, delimiter: str) -> list[Record]:
    try:
        found = [
            (line, [f.strip() for f in row]) for line, row in records(*unaligned(text, delimiter))
        ]
    except csv.Error:
        return []
    return [Record(line, fields) for line, fields in found if any(fields)]


def _delimiter(text: str, wanted: set[str]) -> str:
    """The one that reveals the wanted names and cuts most lines into equally many fields."""

    def fitness(delimiter: str) -> tuple[bool, float, bool]:
        table = _records(text, delimiter)
        rows = [row for row in table if not row.is_comment] or table
        named = any(row.names_all(wanted) and len(row.fields) > 1 for row in table[:30])
        if delimiter[0] == " " and not any(is_value(f) for row in rows[-3:] for f in row.fields):
            return named, 0.0, False  # spaces between words alone make no table
        widths = Counter(len(row.fields) for row in rows if len(row.fields) > 1)
        last = [field for row in rows[-3:] for field in row.fields[:50]]
        numbers = sum(is_number(field.replace(",", ".")) for field in last) / max(len(last), 1)
        return named, max(widths.values(), default=0) / max(len(rows), 1), numbers == 1

    present = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    scores = {delimiter: fitness(delimiter) for delimiter in present}
    best = max(scores, key=scores.__getitem__, default=",")
    named, share, _ = scores.get(best, (False, 0.0, False))
    # A wanted name alone on a line heads one column, whose values may hold commas or spaces.
    lone = any(wanted == {folded(line.strip('"'))} for line in text.split("\n", 30)[:30])
    if named or (share >= 0.3 and not lone):
        return best
    return next((delimiter for delimiter in ",;\t|" if delimiter not in text), ",")


def _spelled(delimiter: str) -> str:
    return _DELIMITERS.get(delimiter) or quoted(delimiter)
