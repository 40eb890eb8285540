"""`purereg pick`, and printing a fit by groups."""

import click

from purereg import api
from purereg.cli.shared import PATH, command, model_argument
from purereg.cli.tables import print_sections
from purereg.cli.terminal import print_json, say_notes
from purereg.errors import PureregError, one_line, option
from purereg.groups.groups import Groups
from purereg.output import check_output


@command
@model_argument
@click.argument("group")
@click.option(
    "-o", "--output", type=PATH, metavar="MODEL", required=True, help="Save the model here."
)
def pick(model: str, group: str, output: str) -> None:
    """Save one group's model by itself.

    MODEL comes from a fit with --by. Every command takes the model that is picked.

    \b
    Example:
      purereg pick towns.json Oslo -o oslo.json
    """
    if output == "-":
        raise click.UsageError("-o takes a file's name.")
    check_output(output, [model])
    groups = api.load(model)
    if not isinstance(groups, Groups):
        raise PureregError(
            f"{one_line(model)} holds only one model, as it was fitted without {option('by')}."
        )
    groups[group].save(output)


def print_groups(groups: Groups, as_json: bool, format: str) -> None:
    if as_json:
        print_json(groups.to_dict())
    else:
        print_sections(groups._report.sections(), format)
    say_notes(groups.notes)
