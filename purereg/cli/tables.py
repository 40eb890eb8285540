"""Printing a table in the format that was asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from purereg.cli.shared import json_option
from purereg.cli.terminal import may_reach_terminal, print_json, say_notes
from purereg.errors import printable
from purereg.report import FORMATS

if TYPE_CHECKING:
    from purereg.report.tables import Section, Table


def format_option(function: Callable[..., Any]) -> Any:
    """Add --format and --json, which a command gets as `format` and `as_json`."""
    choice = click.option(
        "--format",
        type=click.Choice(FORMATS),
        callback=_not_with_json,
        help="How tables are printed.  [default: text]",
    )
    return json_option(choice(function))


def _not_with_json(context: click.Context, _parameter: Any, format: str | None) -> str:
    if format and context.params.get("as_json"):
        raise click.UsageError("--format and --json do not go together. Choose one.", context)
    return format or "text"


def print_table(table: Table, format: str, as_json: bool = False) -> None:
    """With its notes on standard error."""
    if as_json:
        print_json(table.to_dict())
    else:
        print_sections([table], format)
    say_notes(table.notes)


def print_sections(sections: Sequence[Section], format: str) -> None:
    """CSV holds only the first table."""
    from purereg.report.tables import Table, laid_out

    if format != "csv":
        click.echo(laid_out(sections, format))
        return
    table = next(section for section in sections if isinstance(section, Table))
    text = table.to_csv()
    # Without `color`, click would take escape codes out of the cells.
    click.echo(printable(text) if may_reach_terminal() else text, nl=False, color=True)
    say_notes(table.footer.splitlines())
