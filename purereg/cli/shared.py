"""Arguments and options that several commands take."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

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
    click.option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16.  [default: utf-8]"),
    click.option("--skip", type=int, metavar="N", help="Lines to skip at the top."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    backend_options,
    click.option("--jobs", type=int, metavar="N", help="Cores to use.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def checked_inputs(
    output: str | None, data: list[str | None], model: str | None = None
) -> list[str]:
    """The files that the data arguments stand for, none of which may be the output."""
    files = [name for pattern in data if pattern for name in file_names(pattern)]
    if output not in (None, "-"):
        check_output(output or "", [0 if name == "-" else name for name in (*files, model or "")])
    return files


def limit_library_threads(jobs: int | None) -> None:
    """BLAS and polars size their own pools when they are imported, from the environment."""
    from os import environ

    for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS") if jobs and jobs > 0 else ():
        environ.setdefault(name, str(jobs))
