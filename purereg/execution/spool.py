"""Batches in one temporary file, which has no name and so cannot be left behind."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable
from typing import IO, Any

from purereg.algebra import PYTHON, Backend
from purereg.design.batch import Batch
from purereg.design.tally import Tally
from purereg.errors import PureregError

Batches = list[tuple[Batch, Tally]]


class Spool:
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = allocate_lock()

    def __reduce__(self) -> Any:
        return Spool, ()

    def keep(self, batches: Batches) -> Callable[[], Batches]:
        """Gives the function that reads them back."""
        import pickle

        backend = batches[0][0].backend  # which need not be one that can be pickled
        read = self.keep_bytes(pickle.dumps(_relabelled(batches, PYTHON), pickle.HIGHEST_PROTOCOL))
        return lambda: _relabelled(pickle.loads(read()), backend)

    def keep_bytes(self, data: bytes) -> Callable[[], bytes]:
        import tempfile

        with self._lock:
            try:
                file = self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                offset, size = file.seek(0, 2), len(data)
                view = memoryview(data)
                while view:
                    view = view[file.write(view) :]
            except OSError as error:
                raise PureregError(
                    f"Cannot keep the parsed rows in a temporary file: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from None

        def restored() -> bytes:
            with self._lock:
                file.seek(offset)
                return file.read(size)

        return restored

    def close(self) -> None:
        if self._file:
            self._file.close()


def _relabelled(batches: Batches, backend: Backend) -> Batches:
    return [
        (batch.map(lambda matrix: matrix.with_backend(backend), backend=backend), tally)
        for batch, tally in batches
    ]
