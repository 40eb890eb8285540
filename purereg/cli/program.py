"""The `purereg` program: its commands, and how it ends."""

import gc
import os
import signal
import sys
from functools import partial
from importlib import import_module
from typing import Any

import click

from purereg.cli.terminal import say_error
from purereg.errors import PureregError, UsageError, on_command_line
from purereg.version import __version__

# Each command with its module, which is imported only when it runs.
COMMANDS = {"fit": "fit", "predict": "apply", "score": "apply", "show": "fit", "diagnose": "apply"}
COMMANDS |= {"plot": "plot", "backends": "backends", "conformance": "backends"}
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        module = COMMANDS.get(cmd_name)
        return module and getattr(import_module(f"purereg.cli.{module}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.call_on_close(partial(on_command_line.reset, on_command_line.set(True)))
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except PureregError as error:
            say_error(str(error))
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except MemoryError:
            say_error(
                "There is not enough memory. Use fewer terms, or categories with fewer levels."
            )
            ctx.exit(1)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except OSError as error:
            # Otherwise the interpreter would try the same output again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            if isinstance(error, BrokenPipeError):
                ctx.exit(_PIPE_CLOSED)
            say_error(f"Cannot write the output: {error.strerror or error}.")
            ctx.exit(1)


@click.group(
    cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="purereg")
def program() -> None:
    """Linear and logistic regression that is right on any data.

    \b
    Example:
      purereg fit houses.csv 'price ~ area + town' -o model.json
      purereg predict model.json new.csv --interval prediction
    """


def run() -> None:
    # Leaving by an exception lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        program(prog_name="purereg")
    finally:
        gc.freeze()  # nothing needs collecting on the way out
