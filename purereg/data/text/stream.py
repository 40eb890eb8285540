"""A text file as a stream of UTF-8 that can be opened again, and the line at any of its bytes."""

import codecs
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, NoReturn, cast

from purereg import limits
from purereg.data.text.lines import Gaps, LineChoice, Span
from purereg.data.text.readers import STEP, Recoder, Window
from purereg.errors import PureregError, one_line, option

ENCODING_ADVICE = (
    f"Name the file's encoding, as in {option('encoding', 'cp1252')} or "
    f"{option('encoding', 'utf-16')}, or save it as UTF-8."
)
_NO_GAPS = Gaps()


class Skipped(NamedTuple):
    """The user's choice of lines, found in one file. Lines are counted from 0."""

    choice: LineChoice = LineChoice()
    lines: Gaps = _NO_GAPS
    bytes: Gaps = _NO_GAPS
    kept: tuple[range, ...] = ()


class TextStream(NamedTuple):
    """Skipped lines are not in it. Its offsets, and its lines from 0, count only the rest."""

    name: str
    path: str
    encoding: str | None = None
    spool: IO[bytes] | None = None  # the copy of input that could be read only once
    zipped: bool = False
    skipped: Skipped = Skipped()
    one_of_several: bool = False

    @property
    def seekable(self) -> bool:
        """Whether reading can start in its middle at no cost."""
        return not (self.encoding or self.zipped)

    @property
    def plain(self) -> bool:
        """Whether other processes too can open it, and start in its middle."""
        return self.seekable and not self.spool

    @property
    def size(self) -> int:
        """Exact only if it is seekable."""
        stored = self.spool.seek(0, os.SEEK_END) if self.spool else os.path.getsize(self.path)
        return stored - self.skipped.bytes.total if self.seekable else stored

    @contextmanager
    def opened(self, start: int = 0) -> Iterator[IO[bytes]]:
        try:
            with Window(self.spool, _NO_GAPS, True) if self.spool else open(self.path, "rb") as raw:
                file: Any = raw
                if self.zipped:
                    import gzip

                    file = gzip.GzipFile(fileobj=file)
                if self.encoding:
                    file = Recoder(io.TextIOWrapper(file, self.encoding, newline=""))
                if self.skipped.bytes.total or (start and not self.seekable):
                    file = io.BufferedReader(Window(file, self.skipped.bytes, self.seekable))
                if start:
                    file.seek(start)
                yield cast(IO[bytes], file)
        except UnicodeError as error:
            raise PureregError(
                f"{self.name} is not in the encoding {self.encoding}: {error}.\n{ENCODING_ADVICE}"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or one_line(str(error))
            raise PureregError(f"Cannot read {self.name}: {reason}.") from None

    def pieces(self, start: int = 0) -> Iterator[bytes]:
        """Its bytes, never cut between a carriage return and its line feed."""
        with self.opened(start) as file:
            held = b""
            while data := file.read(STEP):
                data, held = held + data, b""
                if data.endswith(b"\r"):
                    data, held = data[:-1], b"\r"
                yield data
            yield held

    def line_count(self) -> int:
        """Of the whole file, with the skipped lines."""
        ends, last = 0, b"\n"
        for piece in self._replace(skipped=Skipped()).pieces():
            ends, last = ends + line_ends(piece), piece[-1:] or last
        return ends if last in b"\r\n" else ends + 1

    def line_at(self, offset: int) -> int:
        """Counted only for a message, so that reading need not track lines."""
        line = 0
        for piece in self.pieces():
            line += line_ends(piece[:offset])
            offset -= len(piece)
            if offset <= 0:
                break
        return line

    def number(self, line: int) -> int:
        """A line's number as an editor shows it."""
        return self.skipped.lines.original(line) + 1

    def place(self, line: int) -> str:
        return f"{self.name}, line {self.number(line)}"

    def is_kept(self, line: int) -> bool:
        return any(self.skipped.lines.original(line) in kept for kept in self.skipped.kept)

    def skipping(self, first: int, last: int | None = None) -> str:
        """The option that leaves out these lines as well."""
        return self.choosing(Span(self.number(first), self.number(last or first)))

    def keeping(self, line: int) -> str:
        return self.choosing(Span(self.number(line), self.number(line), keep=True))

    def choosing(self, span: Span) -> str:
        file = self.name if self.one_of_several else ""
        return self.skipped.choice.option_with(span._replace(file=file))

    def decoded(self, data: bytes, offset: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise PureregError(
                f"{self.place(self.line_at(offset + error.start))}: the byte "
                f"0x{data[error.start]:02X} is not UTF-8 text.\n{ENCODING_ADVICE}"
            ) from None

    def refuse_open_quote(self, offset: int) -> NoReturn:
        line = self.line_at(offset)
        raise PureregError(
            f"{self.place(line)}: a quote opens here and is never closed.\n"
            f"Close it, or leave the line out with {self.skipping(line)}."
        )

    def refuse_long_line(self, offset: int) -> NoReturn:
        line = self.line_at(offset)
        raise PureregError(
            f"{_long_line(self.place(line))}\nTo leave it out, pass {self.skipping(line)}."
        )


def line_ends(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns


def utf8_or(encoding: str | None) -> str | None:
    """None for UTF-8, which needs no recoding."""
    return None if not encoding or codecs.lookup(encoding).name.startswith("utf-8") else encoding


def spooled(file: IO[Any], name: str, encoding: str | None) -> TextStream:
    """Copy input that cannot be read twice to a file that the system removes by itself."""
    import tempfile

    spool = tempfile.TemporaryFile()  # noqa: SIM115 - the source closes it
    unbroken = 0
    try:
        while data := file.read(STEP):
            if isinstance(data, str):
                data, encoding = data.encode(), None
            unbroken = 0 if b"\n" in data or b"\r" in data else unbroken + len(data)
            if unbroken > limits.LINE_BYTES:
                raise PureregError(_long_line(name))
            spool.write(data)
        spool.flush()
    except (OSError, UnicodeError) as error:
        raise PureregError(f"Cannot keep a temporary copy of {name}: {error}.") from None
    return TextStream(name, "", encoding, spool)


def _long_line(place: str) -> str:
    return (
        f"{place}: a line is longer than the limit of {limits.LINE_BYTES >> 20} MB. "
        "Look for a quote that is never closed, or check that this is a table."
    )
