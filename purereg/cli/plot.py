"""`purereg plot`."""

from functools import partial
from typing import Any

import click

from purereg import api
from purereg.cli.images import check_image, save_image
from purereg.cli.shared import (
    PATH,
    access_options,
    command,
    model_argument,
    options_of,
    working,
)
from purereg.errors import UsageError
from purereg.options import PLOT


@command
@model_argument
@click.argument("files", type=PATH, nargs=-1, metavar="[DATA | MODEL...]")
@click.option(
    "-o", "--output", type=PATH, metavar="IMAGE", required=True, help="A .png, .svg or .pdf file."
)
@options_of(*PLOT.groups)
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="COLUMN",
    help="An input to show. Repeatable.",
)
@click.option(
    "--with",
    "others",
    type=PATH,
    multiple=True,
    metavar="MODEL",
    help="Another model, for its coefficients. Repeatable.",
)
@access_options
def plot(
    model: str,
    files: tuple[str, ...],
    output: str,
    kind: str | None,
    inputs: tuple[str, ...],
    others: tuple[str, ...],
    **options: Any,
) -> None:
    """Draw a model, with its data if given.

    \b
    Examples:
      purereg plot model.json houses.csv -o fit.png
      purereg plot model.json houses.csv --kind residuals -o residuals.svg
      purereg plot small.json large.json --kind coefficients -o terms.pdf
    """
    from purereg import plots

    check_image(output)
    data = [name for name in files if not _is_model(name)]
    models = [model, *filter(_is_model, files), *others]
    if len(data) > 1 or (data and len(models) > 1):
        raise UsageError(
            "After the model, pass either more models or one table. For a table in several "
            "files, put their pattern in quotes."
        )
    read: list[str | None] = [*data, *models[1:]]
    with working(model, read, output, options):
        first, *rest = map(api.load, models)
        beside: Any = data[0] if data else (rest or None)
        draw = partial(plots.plot, first._saved, beside, None, kind, inputs, options, None, models)
        save_image(draw, output)


def _is_model(name: str) -> bool:
    """No table is read from JSON. A model file may have any name, if `--with` gives it."""
    return name.lower().endswith(".json")
