"""Reading the first lines of a file, and refusing a file that is not text."""

import codecs
import re
from typing import NamedTuple

from purereg import limits
from purereg.data.text.fields import unaligned
from purereg.data.text.stream import ENCODING_ADVICE, TextStream
from purereg.errors import PureregError

_FIRST_BYTES, _MOST_ROWS, _FEWEST_ROWS = 1 << 15, 120, 20
_WIDE_BYTES, _FEWEST_WIDE_ROWS = 1 << 19, 3  # lines that fill this much are sampled more sparingly
_SIGNATURE_BYTES = 200
_EXPORT = "Export it as CSV, or load it as a data frame and pass that"
_SIGNATURES = {
    rb"PK\x03\x04": "a workbook or zip archive. Give it the ending .xlsx, or save it as CSV",
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook. Save it as CSV or .xlsx",
    rb"\x1f\x8b": "compressed. Unpack it, as zcat does, or give a file the ending .gz",
    rb"PAR1\x15": "a Parquet file. Give it the ending .parquet",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": f"a Stata file. {_EXPORT}",
    rb"\$FL[23]@\(#\)|.{40}ASCII SPSS PORT FILE": f"an SPSS file. {_EXPORT}",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": f"a SAS file. {_EXPORT}",
}


class FirstLines(NamedTuple):
    raw: list[bytes]
    text: list[str]  # each ends with a line feed

    @classmethod
    def of(cls, stream: TextStream) -> "FirstLines":
        raw = _whole_lines(stream)
        rows = _rows_among(raw)
        if len(rows) > _MOST_ROWS:
            raw = raw[: rows[_MOST_ROWS]]
        text = stream.decoded(b"".join(raw), 0).removeprefix("\ufeff")
        return cls(raw, [line + "\n" for line in unaligned(text, ",")[0].split("\n")])

    def offset(self, line: int) -> int:
        if line == 0 and self.raw[0].startswith(codecs.BOM_UTF8):
            return len(codecs.BOM_UTF8)
        return sum(map(len, self.raw[:line]))


def _whole_lines(stream: TextStream) -> list[bytes]:
    """Read twice as much each time, until there are enough rows."""
    with stream.opened() as file:
        data = b""
        while True:
            wanted = len(data) or _FIRST_BYTES
            more = file.read(wanted)
            data += more
            _refuse_other_files(stream, data[:_SIGNATURE_BYTES])
            lines = data.splitlines(keepends=True)
            for i, line in enumerate(lines):
                if len(line) > limits.LINE_BYTES:
                    stream.refuse_long_line(sum(map(len, lines[:i])))
            if len(more) < wanted:
                return lines
            fewest = _FEWEST_ROWS if len(data) < _WIDE_BYTES else _FEWEST_WIDE_ROWS
            if len(_rows_among(lines)) > fewest or len(data) > 2 * limits.LINE_BYTES:
                return lines[:-1]


def _rows_among(lines: list[bytes]) -> list[int]:
    return [i for i, line in enumerate(lines) if line.strip()[:1] not in (b"", b"#")]


def _refuse_other_files(stream: TextStream, start: bytes) -> None:
    if _is_plain_ascii(start):
        return
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            raise PureregError(f"{stream.name} is not a text table: it is {kind}.")
    if start.count(0) > len(start) / 10:
        raise PureregError(f"{stream.name} is not UTF-8 text.\n{ENCODING_ADVICE}")


def _is_plain_ascii(start: bytes) -> bool:
    """A shortcut for most tables. Other files have control bytes, or no line end so early."""
    words = start.split()
    return b"\n" in start and start.isascii() and b"".join(words).decode().isprintable()
