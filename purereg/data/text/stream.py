"""A text file as a stream of UTF-8 that can be opened again, and the line at any of its bytes."""

import codecs
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, NoReturn, cast

from purereg import limits
from purereg.errors import PureregError, one_line

_STEP = 1 << 20
ENCODING_ADVICE = (
    "Name the file's encoding, as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
)


class Stream(NamedTuple):
    name: str
    path: str
    encoding: str | None = None
    spool: IO[bytes] | None = None  # the copy of input that could be read only once
    zipped: bool = False

    @property
    def plain(self) -> bool:
        """Whether other processes can open it, and start in its middle."""
        return not (self.encoding or self.spool or self.zipped)

    @property
    def size(self) -> int:
        return self.spool.seek(0, os.SEEK_END) if self.spool else os.path.getsize(self.path)

    @contextmanager
    def opened(self, start: int = 0) -> Iterator[IO[bytes]]:
        try:
            with _Rereader(self.spool) if self.spool else open(self.path, "rb") as raw:
                file: Any = raw
                if self.zipped:
                    import gzip

                    file = gzip.GzipFile(fileobj=file)
                if self.encoding:
                    file = _Recoder(io.TextIOWrapper(file, self.encoding, newline=""))
                if start and self.plain:
                    file.seek(start)
                elif start:
                    file.read(start)
                yield cast(IO[bytes], file)
        except UnicodeError as error:
            raise PureregError(
                f"{self.name} is not in the encoding {self.encoding}: {error}.\n{ENCODING_ADVICE}"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or one_line(str(error))
            raise PureregError(f"Cannot read {self.name}: {reason}.") from None

    def line_at(self, offset: int) -> int:
        """Counted only for a message, so that reading need not track lines."""
        line, last = 1, b""
        with self.opened() as file:
            while offset > 0 and (data := file.read(min(offset, _STEP))[:offset]):
                line += line_ends(data) - (last == b"\r" and data[:1] == b"\n")
                offset, last = offset - len(data), data[-1:]
        return line

    def decoded(self, data: bytes, offset: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise PureregError(
                f"{self.name}, line {self.line_at(offset + error.start)}: the byte "
                f"0x{data[error.start]:02X} is not UTF-8 text.\n{ENCODING_ADVICE}"
            ) from None

    def refuse_open_quote(self, offset: int) -> NoReturn:
        raise PureregError(
            f"{self.name}, line {self.line_at(offset)}: a quote opens here and is never closed. "
            "Close it or remove it."
        )

    def refuse_long_line(self, offset: int) -> NoReturn:
        raise _long_line(f"{self.name}, line {self.line_at(offset)}")


def line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def utf8_or(encoding: str | None) -> str | None:
    """None for UTF-8, which needs no recoding."""
    return None if not encoding or codecs.lookup(encoding).name.startswith("utf-8") else encoding


def spooled(file: IO[Any], name: str, encoding: str | None) -> Stream:
    """Copy input that cannot be read twice to a file that the system removes by itself."""
    import tempfile

    spool = tempfile.TemporaryFile()  # noqa: SIM115 - the source closes it
    unbroken = 0
    try:
        while data := file.read(_STEP):
            if isinstance(data, str):
                data, encoding = data.encode(), None
            unbroken = 0 if b"\n" in data or b"\r" in data else unbroken + len(data)
            if unbroken > limits.LINE_BYTES:
                raise _long_line(name)
            spool.write(data)
        spool.flush()
    except (OSError, UnicodeError) as error:
        raise PureregError(f"Cannot keep a temporary copy of {name}: {error}.") from None
    return Stream(name, "", encoding, spool)


def _long_line(place: str) -> PureregError:
    return PureregError(
        f"{place}: a line is longer than the limit of {limits.LINE_BYTES >> 20} MB. "
        "Look for a quote that is never closed, or check that this is a table."
    )


class _Rereader(io.RawIOBase):
    """Reads a shared file from a position of its own, and leaves it open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _Recoder:
    def __init__(self, text: IO[str]) -> None:
        self._text, self._spare = text, b""

    def read(self, size: int) -> bytes:
        data = self._spare + self._text.read(max(size - len(self._spare), 0)).encode()
        self._spare = data[size:]
        return data[:size]
