"""`purereg fit` and `purereg show`."""

from typing import TYPE_CHECKING, Any

import click

from purereg import api
from purereg.cli.shared import (
    PATH,
    access_options,
    command,
    data_argument,
    model_argument,
    options_of,
    working,
)
from purereg.cli.tables import format_option, print_sections, print_table
from purereg.cli.terminal import print_json, say_notes
from purereg.model.model import Model
from purereg.options import FIT

if TYPE_CHECKING:
    from purereg.groups.groups import Groups


@command
@data_argument
@click.argument("formula", required=False)
@click.option("-o", "--output", type=PATH, metavar="MODEL", help="Save the model here.")
@format_option
@options_of(*FIT.groups)
@access_options
def fit(
    data: str, formula: str | None, output: str | None, as_json: bool, format: str, **options: Any
) -> None:
    """Fit a model, print its summary, and save it.

    DATA is a file, - for standard input, or a quoted glob. Without a FORMULA, the last column is
    fitted on all the others.

    \b
    Examples:
      purereg fit houses.csv 'log(price) ~ area + area^2 + town' -o model.json
      purereg fit houses.csv 'price ~ . - id' --alpha cv --split 80/20
      purereg fit loans.csv 'repaid ~ income + `years employed`' --family binomial
    """
    if output == "-":
        raise click.UsageError("-o takes a file's name. To print the results as JSON, use --json.")
    with working(None, [data, options["test"]], output, options):
        model = api.fit(data, formula, **options)
    if output:
        model.save(output)
    _print(model, as_json, format)


@command
@model_argument
@click.option("--absorbed", is_flag=True, help="List the absorbed effects, level by level.")
@format_option
def show(model: str, absorbed: bool, as_json: bool, format: str) -> None:
    """Print a saved model's summary.

    \b
    Example:
      purereg show model.json --json
    """
    loaded = api.load(model)
    if not absorbed:
        _print(loaded, as_json, format)
    elif isinstance(loaded, Model):
        print_table(loaded.absorbed_effects(), format, as_json)
    else:
        raise click.UsageError("--absorbed lists one model's effects. First pick a group's model.")


def _print(model: "Model | Groups", as_json: bool, format: str) -> None:
    if not isinstance(model, Model):
        from purereg.cli.groups import print_groups

        print_groups(model, as_json, format)
        return
    report = model._saved.report
    notes = report.notes
    if as_json:
        print_json(report.to_dict())
    elif format == "csv":
        print_sections([model.table()], format)
    else:
        from purereg.report.summary import side_notes, summary_sections

        print_sections(summary_sections(report, with_notes=False), format)
        notes = side_notes(report)
    say_notes(notes)
