"""The `purereg` program: its commands, and how it ends."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import click

from purereg.cli.terminal import discard, say_error
from purereg.errors import PureregError, UsageError, on_command_line
from purereg.version import __version__

# Each command with its module, which is imported only when it runs.
COMMANDS = {
    **dict.fromkeys(["fit", "show"], "fit"),
    **dict.fromkeys(["predict", "score", "diagnose"], "apply"),
    **dict.fromkeys(["anova", "test", "effects", "means", "compare"], "questions"),
    "plot": "plot",
    "descend": "descend",
    "pick": "groups",
    **dict.fromkeys(["backends", "conformance"], "backends"),
}
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143
_STDOUT = 1


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        module = COMMANDS.get(cmd_name)
        return module and getattr(import_module(f"purereg.cli.{module}"), cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_cleanly(ctx):  # help and the version are printed from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.call_on_close(partial(on_command_line.reset, on_command_line.set(True)))
        with _ending_cleanly(ctx):
            super().invoke(ctx)
            sys.stdout.flush()


@contextmanager
def _ending_cleanly(ctx: click.Context) -> Iterator[None]:
    """A message and an exit status in place of a traceback."""
    try:
        yield
    except PureregError as error:
        say_error(str(error))
        ctx.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        say_error("There is not enough memory. Use fewer terms, or categories with fewer levels.")
        ctx.exit(1)
    except KeyboardInterrupt:
        ctx.exit(_INTERRUPTED)
    except OSError as error:
        discard(_STDOUT)
        if isinstance(error, BrokenPipeError):
            ctx.exit(_PIPE_CLOSED)
        closed = error.errno == errno.EBADF
        reason = "standard output is closed" if closed else error.strerror or error
        say_error(f"Cannot write the output: {reason}.")
        ctx.exit(1)


@click.group(
    cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="purereg")
def program() -> None:
    """Linear and generalized linear regression that is right on any data.

    \b
    Example:
      purereg fit houses.csv 'price ~ area + town' -o model.json
      purereg predict model.json new.csv --interval prediction
    """


def run() -> None:
    # Leaving by an exception lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    _replace_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        # On Windows click would expand a quoted glob, and any formula with a star, into names.
        program(prog_name="purereg", windows_expand_args=False)
    finally:
        gc.freeze()  # nothing needs collecting on the way out


def _replace_closed_streams() -> None:
    """Python has None for a closed stream, and would give its descriptor to the next file opened.

    Each stand-in takes the lowest free descriptor, which is its own. Writing results then fails,
    and notes are dropped.
    """
    if sys.stdin is None:
        os.open(os.devnull, os.O_RDONLY)
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
