"""Writing a file so that it is either whole or as it was, and never over an input."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from purereg.errors import PureregError, one_line

FilePath = str | os.PathLike[str]


def check_output(path: FilePath, inputs: Iterable[str | int]) -> None:
    """`inputs` are names or file descriptors. Call this before the work, to fail early."""
    name = one_line(os.fspath(path))
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
        problem = "it is a folder" if os.path.isdir(path) else "its folder does not exist"
        raise PureregError(f"Cannot write {name}: {problem}.")
    for source in inputs if os.path.isfile(path) else ():
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.stat(source)):
                raise PureregError(
                    f"{name} is also an input and would be overwritten. Choose another name."
                )


@contextmanager
def atomic_output(path: FilePath) -> Iterator[IO[bytes]]:
    target, temporary = os.path.realpath(path), None
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device is not replaced
            with open(path, "wb") as device:
                yield device
            return
        mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else None
        if mode is not None and not os.access(target, os.W_OK):
            raise PermissionError(0, "Permission denied")
        temporary = os.path.join(os.path.dirname(target), f".purereg-{os.urandom(6).hex()}.tmp")
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PureregError(f"Cannot write {one_line(os.fspath(path))}: {error.strerror}.") from None
    finally:
        if temporary:
            with suppress(OSError):
                os.unlink(temporary)
