"""Worker processes for work that holds the interpreter's lock.

They are new interpreters that never import the caller's script, so no `__main__` guard is needed,
and nothing is forked, so threads are safe. Each keeps its own shards from pass to pass, and ends
when its input closes, even if the caller is killed.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from purereg.errors import PureregError, option
from purereg.execution.executors import Executor, outcome, raised
from purereg.execution.shard import Job

# Ctrl-C reaches the whole process group, and only the caller should answer it.
_START = (
    "import _signal as s, gc, sys; s.signal(s.SIGINT, s.SIG_IGN); gc.set_threshold(100_000); "
    "sys.path[:] = sys.argv[1:]; from purereg.execution.processes import serve; serve()"
)


def can_start(*needed: Any) -> bool:
    """Whether there is an interpreter to start, which could import these objects' classes."""
    if (
        not sys.executable
        or getattr(sys, "frozen", False)
        or sys.platform in ("emscripten", "wasi")
    ):
        return False
    try:
        return b"__main__" not in pickle.dumps(needed)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


class ProcessExecutor(Executor):
    """This process is one of the workers."""

    def __init__(self, shards: list[Any], workers: int) -> None:
        super().__init__(shards, workers)
        self._children: list[subprocess.Popen[bytes]] = []

    def run(self, job: Job) -> Iterator[Iterable[Any]]:
        from threading import Thread

        fresh = not self._children
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        while len(self._children) < self.workers - 1:
            self._children.append(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
        try:
            for i, child in enumerate(self._children, 1):
                shards = self.shards[i :: self.workers] if fresh else None
                # A child reads nothing until it has started, and this process has work to do.
                message = pickle.dumps((job, shards), pickle.HIGHEST_PROTOCOL)
                Thread(target=_send, args=(child.stdin, message), daemon=True).start()
            for i, shard in enumerate(self.shards):
                turn = i % self.workers
                yield raised(self._receive(turn - 1) if turn else outcome(job.run, shard))
        except BaseException:
            self.close()
            raise

    def _receive(self, child: int) -> Any:
        try:
            return pickle.load(self._children[child].stdout)  # type: ignore[arg-type]
        except (EOFError, pickle.UnpicklingError):
            raise PureregError(
                "A worker process ended before its work was done, perhaps for lack of memory. "
                f"Try again with {option('jobs', 1)}."
            ) from None

    def close(self) -> None:
        for child in self._children:
            child.kill()
        while self._children:
            try:
                self._children.pop().__exit__(None, None, None)
            except OSError:  # its input had not been read
                continue


def _send(pipe: Any, message: bytes) -> None:
    try:
        pipe.write(message)
        pipe.flush()
    except (OSError, ValueError):
        return  # the child is gone, which reading from it will report


def serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # what a plugin prints must not mix with the replies
    shards: list[Any] = []
    try:
        while True:
            job, new_shards = pickle.load(requests)
            shards = new_shards or shards
            for shard in shards:
                pickle.dump(outcome(job.run, shard), replies, pickle.HIGHEST_PROTOCOL)
                replies.flush()
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        import os

        os._exit(0)  # the caller is gone, and flushing at exit would only complain
