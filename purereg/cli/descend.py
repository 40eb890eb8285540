"""`purereg descend`."""

from typing import Any

import click

from purereg.cli.images import check_image, save_image
from purereg.cli.shared import PATH, access_options, command, data_argument, options_of, working
from purereg.cli.tables import format_option, print_table
from purereg.descents import compare_descents
from purereg.options.descent_comparison import DESCEND


@command
@data_argument
@click.argument("formula", required=False)
@click.option(
    "-o", "--output", type=PATH, metavar="IMAGE", help="Draw the runs in a .png, .svg or .pdf file."
)
@format_option
@options_of(*DESCEND.groups)
@access_options
def descend(
    data: str, formula: str | None, output: str | None, format: str, as_json: bool, **options: Any
) -> None:
    """Compare learning rates and normalizations.

    Gradient descent runs once for each combination. The picture shows the costs by iteration, and
    for a model with two coefficients their paths over the cost's contours.

    \b
    Examples:
      purereg descend houses.csv 'price ~ area' --learning-rate 0.01,0.1,1,3 -o descent.png
      purereg descend houses.csv 'price ~ area + age' --learning-rate 1e-5,1 --normalize mean,none
    """
    if output is not None:
        check_image(output)
    with working(None, [data], output, options):
        descents = compare_descents(data, formula, options, with_paths=bool(output))
    if output:
        save_image(descents.plot, output)
    print_table(descents, format, as_json)
