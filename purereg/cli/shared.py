"""Arguments and options that several commands take."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from purereg.cli.terminal import watched
from purereg.data.sources import file_names
from purereg.options import CHOICES
from purereg.output import check_output

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(readable=False)  # only for completion: reading gives the better messages


def choice(name: str, default: str | None, help: str) -> Callable[[F], F]:
    shown = default is not None
    return click.option(
        f"--{name}",
        type=click.Choice(CHOICES[name]),
        default=default,
        show_default=shown,
        help=help,
    )


def combined(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _backend_names(_context: Any, _parameter: Any, typed: str) -> list[str]:
    from purereg.plugins import backend_names

    return [name for name in backend_names() if name.startswith(typed)]


model_argument = click.argument("model", type=PATH)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with floats in full."
)
backend_options = combined(
    click.option(
        "--backend",
        metavar="NAME",
        shell_complete=_backend_names,
        help="python, numpy, numba, torch, or another plugin.  [default: PUREREG_BACKEND or "
        "python]",
    ),
    click.option("--device", help="For torch: cpu, cuda, cuda:1, ..."),
)
access_options = combined(
    click.option("--delimiter", metavar="CHAR", help="The separator, or tab or space."),
    click.option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
    click.option("--thousands", metavar="CHAR", help="The thousands separator."),
    click.option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16.  [default: utf-8]"),
    click.option("--skip", type=int, metavar="N", help="Lines to skip at the top."),
    click.option("--skip-lines", metavar="2,5-9,-1", help="Lines to leave out. -1 is the last."),
    click.option("--sheet", metavar="NAME", help="Of a workbook.  [default: the first with cells]"),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option(
        "--na",
        multiple=True,
        metavar="TEXT",
        callback=lambda _context, _parameter, given: given or None,
        help="A marker of missing values. Repeatable.",
    ),
    click.option(
        "--date-format", metavar="FORMAT", help="For dates that are not ISO, such as %d/%m/%Y."
    ),
    backend_options,
    click.option("--jobs", type=int, metavar="N", help="Cores to use.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def working(
    model: str | None, data: list[str | None], output: str | None, options: dict[str, Any]
) -> Any:
    """Check that the output is none of the inputs, and give the context in which to do the work."""
    files = [name for pattern in data if pattern for name in file_names(pattern)]
    if output and output != "-":
        check_output(output, [0 if name == "-" else name for name in (*files, model or "")])
    # BLAS and polars size their own pools when they are imported, from the environment.
    for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS") if (options["jobs"] or 0) > 0 else ():
        os.environ.setdefault(name, str(options["jobs"]))
    return watched(files, options["backend"])
