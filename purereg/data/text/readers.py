"""File objects that stand between a stream and its bytes."""

import io
from typing import IO, Any

from purereg.data.text.lines import Gaps

STEP = 1 << 20  # bytes that are read at once


class Window(io.RawIOBase):
    """Reads a file from a position of its own, less some gaps, and leaves it open."""

    def __init__(self, file: IO[bytes], gaps: Gaps, can_seek: bool) -> None:
        self._file, self._gaps, self._can_seek = file, gaps, can_seek
        self._position = 0
        self._consumed = 0  # of a file that can only go forward

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset if whence == io.SEEK_SET else self._position + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._go_to(self._gaps.original(self._position))
        data = self._file.read(self._gaps.unbroken(self._position, len(buffer)))
        buffer[: len(data)] = data
        self._position += len(data)
        self._consumed += len(data)
        return len(data)

    def _go_to(self, offset: int) -> None:
        if self._can_seek:
            self._file.seek(offset)
            return
        while passed := self._file.read(min(offset - self._consumed, STEP)):
            self._consumed += len(passed)


class Recoder:
    """Text as UTF-8."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._spare = text, b""

    def read(self, size: int) -> bytes:
        data = self._spare + self._text.read(max(size - len(self._spare), 0)).encode()
        self._spare = data[size:]
        return data[:size]
