"""Using polars in a forked process.

A fork copies polars' thread pools without their threads, so any work given to them waits for ever.
"""

import io
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from purereg.errors import PureregError

T = TypeVar("T")

# The trial takes milliseconds. To judge it wrongly costs only speed, and only until it ends.
_TRIAL_SECONDS = 1.0
_START = "import sys; sys.path[:] = sys.argv[1:]; from purereg.forks import serve; serve()"


def polars_is_stuck() -> bool:
    trial = _trial(os.getpid())
    return trial is not None and trial.is_alive()


def where_polars_runs(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function here, or else in a new interpreter, where polars starts afresh."""
    if not polars_is_stuck():
        return function(*arguments)
    result: T = _interpreter(os.getpid()).call(function, arguments)
    return result


@cache
def _trial(process: int) -> Any:
    """A thread that gives each pool a little work, once in each process.

    No hook can tell of a fork that came before purereg was imported.
    """
    if not hasattr(os, "fork") or sys.modules.get("polars") is None:
        return None
    from threading import Thread

    trial = Thread(target=_use_every_pool, daemon=True)
    trial.start()
    trial.join(_TRIAL_SECONDS)
    return trial


def _use_every_pool() -> None:
    import polars

    file = io.BytesIO()
    polars.read_csv(b"a,b\n1,2\n").write_parquet(file)
    polars.scan_parquet(io.BytesIO(file.getvalue())).collect()


class _Interpreter:
    """It ends when its input closes, which is when this process does."""

    def __init__(self) -> None:
        from subprocess import PIPE, Popen
        from threading import Lock

        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        self._child: Any = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
        self._lock = Lock()

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        import pickle

        with self._lock:
            try:
                self._child.stdin.write(pickle.dumps((function, arguments)))
                self._child.stdin.flush()
                result = pickle.load(self._child.stdout)
            except BaseException as error:  # its next reply would be to the wrong call
                self._child.kill()
                _interpreter.cache_clear()
                if not isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                    raise
                raise PureregError(
                    "polars cannot run after a fork, and the process that read for it ended early. "
                    "Start your processes by 'spawn', not by 'fork'."
                ) from None
        if isinstance(result, PureregError):
            raise result
        return result


@cache
def _interpreter(process: int) -> _Interpreter:
    return _Interpreter()


def serve() -> None:
    import pickle

    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # what a library prints must not mix with the replies
    while requests.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(requests)
        try:
            result = function(*arguments)
        except PureregError as error:
            result = error
        pickle.dump(result, replies)
        replies.flush()
