"""The commands that apply a saved model to data: predict, score and diagnose."""

from typing import Any

import click

from purereg import api
from purereg.access import Access, reading
from purereg.cli.row_output import write_rows
from purereg.cli.shared import (
    PATH,
    access_options,
    choice,
    json_option,
    model_argument,
    working,
)
from purereg.cli.terminal import print_json, say_notes
from purereg.errors import counted
from purereg.report.summary import score_text
from purereg.results.row_results import RowJob
from purereg.results.storage import read_model

_data = click.argument("data", type=PATH)
_output = click.option(
    "-o", "--output", type=PATH, metavar="CSV", help="Write here, not to standard output."
)
_keep = click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this column too. Repeatable."
)


@click.command()
@model_argument
@_data
@_output
@choice("interval", None, "Add lower and upper: for the mean, or for one new value.")
@click.option("--level", type=float, help="Of the interval.  [default: the fit's]")
@_keep
@choice("unknown", "error", "What a category that the model has not seen gives.")
@access_options
def predict(
    model: str, data: str, output: str | None, interval: str | None, level: float | None,
    keep: tuple[str, ...], unknown: str, **options: Any,
) -> None:  # fmt: skip
    """Write one row of predictions for each row of DATA.

    \b
    Example:
      purereg predict model.json new.csv --keep id --interval prediction -o prices.csv
    """
    with working(model, [data], output, options):
        saved, access = read_model(model), Access.of(options)  # type: ignore[arg-type]
        level = saved.report["level"] if level is None else level
        job = RowJob.predicting(saved.predictor.on(access.backend), interval, level, unknown)
        weighted = interval == "prediction"
        with reading(job.predictor, data, access, weighted=weighted, verbatim=keep) as rows:
            tally = write_rows(job, rows, output)
    say_notes([*rows.source.notes, *tally.left_out("left without a prediction")])


@click.command()
@model_argument
@_data
@json_option
@access_options
def score(model: str, data: str, as_json: bool, **options: Any) -> None:
    """Measure a model's errors on labelled rows.

    RMSE, MAE, MAPE and R², or for two classes accuracy, log loss, AUC and the confusion matrix.

    \b
    Example:
      purereg score model.json later.csv
    """
    with working(model, [data], None, options):
        loaded = api.load(model)
        scores = loaded.score(data, **options)
    if as_json:
        print_json(scores)
    else:
        click.echo(score_text(scores, loaded.to_dict()["response"]))
    say_notes(scores["notes"])


@click.command()
@model_argument
@_data
@_output
@_keep
@access_options
def diagnose(
    model: str, data: str, output: str | None, keep: tuple[str, ...], **options: Any
) -> None:
    """Write each row's residual, leverage and Cook's distance.

    DATA is what the model was fitted on.

    \b
    Example:
      purereg diagnose model.json houses.csv --keep id -o influence.csv
    """
    with working(model, [data], output, options):
        saved, access = read_model(model), Access.of(options)  # type: ignore[arg-type]
        job = RowJob.diagnosing(saved.predictor.on(access.backend))
        with reading(
            job.predictor, data, access, labelled=True, weighted=True, verbatim=keep
        ) as rows:
            tally = write_rows(job, rows, output)
    notes = [*rows.source.notes, *tally.left_out("left empty")]
    if saved.predictor.variance is None:
        notes.append("This model has no standard errors, so only residuals are given.")
    elif tally.used != saved.report["n_used"]:
        fitted_on = counted(saved.report["n_used"], "row")
        notes.append(f"The model was fitted on {fitted_on}: Cook's distance holds only for those.")
    say_notes(notes)
