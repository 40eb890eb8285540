"""What the command line says beside its results: notes, errors, progress and a hint."""

import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from purereg import progress
from purereg.errors import one_line, option, printable, worded

_PATIENCE_SECONDS, _REDRAW_SECONDS, _SLOW_SECONDS = 0.5, 0.1, 4.0
_LARGE_BYTES = 30 << 20
_BAR = 30
_STDERR = 2


def say_error(message: str) -> None:
    _say(f"{_styled('Error:', 'red')} {printable(message)}\n")


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        _say(f"{_styled('Note:', 'yellow')} {one_line(worded(note))}\n")


def print_json(value: Any) -> None:
    import json

    click.echo(json.dumps(value, indent=2, allow_nan=False))


def discard(descriptor: int) -> None:
    """Drop all further output to a stream that failed, which Python would try again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _say(text: str) -> None:
    try:
        click.echo(text, err=True, nl=False)
    except OSError:  # nobody is listening, which is no reason to give up the work
        discard(_STDERR)


def _styled(text: str, colour: str) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=True)


@contextmanager
def watched(files: Iterable[str], backend: str | None) -> Iterator[None]:
    """Show progress on a terminal, and say once if a long job could use a faster backend."""
    chosen = backend or os.environ.get("PUREREG_BACKEND")
    watcher = _Watcher(chosen in (None, "", "python"))
    if sum(os.path.getsize(name) for name in files if os.path.isfile(name)) > _LARGE_BYTES:
        watcher.hint()
    token = progress.listener.set(watcher.report)
    try:
        yield
    finally:
        progress.listener.reset(token)
        watcher.clear()


class _Watcher:
    def __init__(self, on_python: bool) -> None:
        self._may_hint, self._shown = on_python, 0
        self._started = time.monotonic()
        self._due = self._started + _PATIENCE_SECONDS

    def report(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        if now - self._started > _SLOW_SECONDS:
            self.hint()
        if sys.stderr.isatty():
            filled = _BAR * done // total
            line = f"{label} [{'#' * filled}{'-' * (_BAR - filled)}] {100 * done // total}%"
            _say(f"\r{line.ljust(self._shown)}\r")
            self._shown = len(line)

    def clear(self) -> None:
        if self._shown:
            _say(f"\r{' ' * self._shown}\r")
            self._shown = 0

    def hint(self) -> None:
        from importlib.util import find_spec

        if self._may_hint and find_spec("numpy") and find_spec("purereg_numpy"):
            self.clear()
            faster = option("backend", "numpy")
            say_notes([f"This is a large job for the python backend: {faster} is faster."])
        self._may_hint = False


def may_reach_terminal() -> bool:
    """Standard output may do so through a pipe, so only a file is safe."""
    try:
        return not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:
        return True
