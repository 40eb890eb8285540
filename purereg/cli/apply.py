"""The commands that apply a saved model to data: predict, score and diagnose."""

from typing import Any

import click

from purereg import api
from purereg.access import Access, reading
from purereg.cli.row_output import write_rows
from purereg.cli.shared import (
    PATH,
    access_options,
    command,
    data_argument,
    model_argument,
    options_of,
    working,
)
from purereg.cli.tables import format_option, print_sections
from purereg.cli.terminal import print_json, say_notes
from purereg.errors import counted
from purereg.execution.merging import Merger
from purereg.model.autocorrelation import Steps, statistic
from purereg.options import PREDICT, SCORE
from purereg.report.scores import score_sections, score_table

_output = click.option(
    "-o", "--output", type=PATH, metavar="CSV", help="Write here, not to standard output."
)
_keep = click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this column too. Repeatable."
)


@command
@model_argument
@data_argument
@_output
@_keep
@options_of(*PREDICT.groups)
@access_options
def predict(
    model: str, data: str, output: str | None, keep: tuple[str, ...], **options: Any
) -> None:
    """Write one row of predictions for each row of DATA.

    \b
    Example:
      purereg predict model.json new.csv --keep id --interval prediction -o prices.csv
    """
    with working(model, [data], output, options):
        own, others = PREDICT.split(options)
        wanted, access = PREDICT.grouped(own)[0], Access.of(others)
        loaded = api.load(model)
        job = loaded._predicting(access.backend, wanted)
        design, weighted = loaded._design, wanted.interval == "prediction"
        with reading(design, data, access, weighted=weighted, verbatim=keep) as rows:
            tally = write_rows(job, rows, output)
    left_out = tally.left_out("left without a prediction")
    say_notes([*rows.source.notes, *left_out, *loaded._caveats(tally)])


@command
@model_argument
@data_argument
@format_option
@options_of(*SCORE.groups)
@access_options
def score(model: str, data: str, as_json: bool, format: str, **options: Any) -> None:
    """Measure a model's errors on labelled rows.

    RMSE, MAE, MAPE, R² and mean deviance. For classes: accuracy, log loss, AUC, precision, recall,
    F1 and the confusion matrix.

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
        sections = score_sections(scores, loaded._design.terms.response.spelled())
        if "groups" in scores:
            sections.insert(0, score_table({str(own["group"]): own for own in scores["groups"]}))
        print_sections(sections, format)
    say_notes(scores["notes"])


@command
@model_argument
@data_argument
@_output
@_keep
@access_options
def diagnose(
    model: str, data: str, output: str | None, keep: tuple[str, ...], **options: Any
) -> None:
    """Write each row's residual, leverage and Cook's distance.

    DATA is what the model was fitted on. A note gives the Durbin-Watson statistic.

    \b
    Example:
      purereg diagnose model.json houses.csv --keep id -o influence.csv
    """
    with working(model, [data], output, options):
        loaded, access = api.load(model), Access.of(options)
        with reading(
            loaded._design,
            data,
            access,
            labelled=True,
            weighted=True,
            verbatim=keep,
            split=loaded._split,
        ) as rows:
            job, summaries = loaded._diagnosing(rows, Steps.of), Merger()
            tally = write_rows(job, rows, output, summaries)
    notes = [*rows.source.notes, *tally.left_out("left empty")]
    if job.predictor.covariance is None:
        notes.append("This model has no standard errors, so only residuals are given.")
    elif not job.predictor.has_leverages:
        notes.append("Absorbed effects have no leverages, so only residuals are given.")
    elif "part" in job.labels:
        notes.append("Rows that were held out have only a prediction and a residual.")
    elif tally.used - tally.separated_rows != loaded._rows_used:
        fitted_on = counted(loaded._rows_used, "row")
        notes.append(
            f"The model was fitted on {fitted_on}. Leverage, standardized residuals and Cook's "
            "distance hold only for those."
        )
    steps = summaries.total()
    if (durbin_watson := statistic(job.predictor, steps)) is not None:
        notes.append(
            f"The Durbin-Watson statistic is {durbin_watson:.6g}, of {counted(steps.rows, 'row')} "
            "in input order. It is near 2 if neighbouring residuals are uncorrelated."
        )
    say_notes(notes)
