"""`purereg plot`."""

import os
import warnings
from typing import Any

import click

from purereg import api
from purereg.cli.shared import (
    PATH,
    access_options,
    command,
    model_argument,
    options_of,
    working,
)
from purereg.cli.terminal import say_notes
from purereg.errors import UsageError
from purereg.options import PLOT
from purereg.output import atomic_output

_IMAGE_FORMATS = ("png", "svg", "pdf")


@command
@model_argument
@click.argument("data", type=PATH, required=False)
@click.option(
    "-o", "--output", type=PATH, metavar="IMAGE", required=True, help="A .png, .svg or .pdf file."
)
@options_of(*PLOT.groups)
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="COLUMN",
    help="The input along an axis. Repeatable.",
)
@access_options
def plot(
    model: str,
    data: str | None,
    output: str,
    kind: str | None,
    inputs: tuple[str, ...],
    **options: Any,
) -> None:
    """Draw a model, with its data if given.

    \b
    Examples:
      purereg plot model.json houses.csv -o fit.png
      purereg plot model.json houses.csv --kind residuals -o residuals.svg
    """
    ending = os.path.splitext(output)[1].lower().lstrip(".")
    if ending not in _IMAGE_FORMATS:
        raise UsageError("The image's name must end in .png, .svg or .pdf.")
    with working(model, [data], output, options), warnings.catch_warnings(record=True) as caught:
        figure = api.load(model).plot(data, kind=kind, inputs=inputs, **options)
        with atomic_output(output) as file:
            figure.savefig(file, format=ending)
    say_notes(list(dict.fromkeys(str(warning.message) for warning in caught))[:3])
