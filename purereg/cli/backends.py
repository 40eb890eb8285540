"""`purereg backends` and `purereg conformance`."""

from typing import Any

import click

from purereg.cli.shared import backend_options, command, json_option
from purereg.cli.terminal import print_json
from purereg.errors import one_line, printable
from purereg.plugins import backend_statuses


@command
@json_option
def backends(as_json: bool) -> None:
    """List the backends, and how to get those that are missing.

    \b
    Example:
      purereg backends
    """
    statuses = backend_statuses()
    if as_json:
        print_json([status._asdict() for status in statuses])
        return
    width = max(len(status.name) for status in statuses)
    for name, distribution, usable, problem in statuses:
        origin = "" if distribution == "purereg" else f" (from {distribution})"
        click.echo(
            one_line(f"{name:{width}}  {'usable' if usable else f'not usable: {problem}'}{origin}")
        )


@command
@backend_options
@click.option("--only", multiple=True, metavar="METHOD", help="Check just this one. Repeatable.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first failure.")
@click.option("--traceback", is_flag=True, help="Show where each exception was raised.")
@json_option
@click.pass_context
def conformance(context: click.Context, /, as_json: bool, **options: Any) -> None:
    """Check a backend against the specification's vectors.

    A backend that is not yet packaged can be named as module:object.

    \b
    Examples:
      purereg conformance --backend numba
      purereg conformance --backend my_backend:MyBackend --only moments --fail-fast
    """
    from purereg.conformance import run, verdict_text

    verdict = run(**options)
    if as_json:
        print_json(verdict)
    else:
        click.echo(printable(verdict_text(verdict)))
    context.exit(0 if verdict["conforms"] else 1)
