"""The commands that apply a saved model to data: predict, score, diagnose and plot."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from purereg import api
from purereg.access import Access, reading
from purereg.cli.shared import (
    PATH,
    access_options,
    checked_inputs,
    choice,
    json_option,
    limit_library_threads,
)
from purereg.cli.terminal import print_json, say_notes, watched
from purereg.design.tally import Tally
from purereg.errors import UsageError, counted
from purereg.execution.dataset import Dataset
from purereg.output import atomic_output
from purereg.report.summary import score_text
from purereg.results.row_results import RowJob
from purereg.results.storage import read_model

_IMAGE_FORMATS = ("png", "svg", "pdf")

_model = click.argument("model", type=PATH)
_data = click.argument("data", type=PATH)
_output = click.option(
    "-o", "--output", type=PATH, metavar="CSV", help="Write here, not to standard output."
)
_keep = click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this column too. Repeatable."
)


@click.command()
@_model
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
    with _working(model, data, output, options):
        saved, access = read_model(model), Access.of(options)  # type: ignore[arg-type]
        level = saved.report["level"] if level is None else level
        job = RowJob.predicting(saved.predictor.on(access.backend), interval, level, unknown)
        weighted = interval == "prediction"
        with reading(job.predictor, data, access, weighted=weighted, verbatim=keep) as rows:
            tally = _write_rows(job, rows, output)
    say_notes([*rows.source.notes, *tally.left_out("left without a prediction")])


@click.command()
@_model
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
    with _working(model, data, None, options):
        loaded = api.load(model)
        scores = loaded.score(data, **options)
    if as_json:
        print_json(scores)
    else:
        click.echo(score_text(scores, loaded.to_dict()["response"]))
    say_notes(scores["notes"])


@click.command()
@_model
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
    with _working(model, data, output, options):
        saved, access = read_model(model), Access.of(options)  # type: ignore[arg-type]
        job = RowJob.diagnosing(saved.predictor.on(access.backend))
        with reading(
            job.predictor, data, access, labelled=True, weighted=True, verbatim=keep
        ) as rows:
            tally = _write_rows(job, rows, output)
    notes = [*rows.source.notes, *tally.left_out("left empty")]
    if saved.predictor.variance is None:
        notes.append("This model has no standard errors, so only residuals are given.")
    elif tally.used != saved.report["n_used"]:
        fitted_on = counted(saved.report["n_used"], "row")
        notes.append(f"The model was fitted on {fitted_on}: Cook's distance holds only for those.")
    say_notes(notes)


@click.command()
@_model
@click.argument("data", type=PATH, required=False)
@click.option(
    "-o", "--output", type=PATH, metavar="IMAGE", required=True, help="A .png, .svg or .pdf file."
)
@choice("kind", None, "[default: the one that suits the model]")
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
    import warnings

    ending = os.path.splitext(output)[1].lower().lstrip(".")
    if ending not in _IMAGE_FORMATS:
        raise UsageError("The image's name must end in .png, .svg or .pdf.")
    with _working(model, data, output, options), warnings.catch_warnings(record=True) as caught:
        figure = api.load(model).plot(data, kind=kind, inputs=inputs, **options)
        with atomic_output(output) as file:
            figure.savefig(file, format=ending)
    say_notes(list(dict.fromkeys(str(warning.message) for warning in caught))[:3])


def _working(model: str, data: str | None, output: str | None, options: dict[str, Any]) -> Any:
    limit_library_threads(options["jobs"])
    return watched(checked_inputs(output, [data], model), options["backend"])


def _write_rows(job: RowJob, rows: Dataset, output: str | None) -> Tally:
    from purereg.report.csv_rows import CsvRows

    with _opened(output) as (file, for_terminal):
        lines, total = CsvRows(job.predictor.evaluator.classes, for_terminal), Tally()
        kept, results = list(dict.fromkeys(rows.recipe.request.verbatim)), list(job.empty(rows))
        # An error in the first rows should leave nothing on standard output.
        header = lines.header(
            [*(f"{name}_input" if name in results else name for name in kept), *results]
        )
        for text, tally in rows.each(job._replace(finish=lines)):
            file.writelines([header, text])
            header, total = b"", total + tally
        file.write(header)
    return total


@contextmanager
def _opened(output: str | None) -> Iterator[tuple[IO[bytes], bool]]:
    """The output, and whether it may end up on a terminal."""
    if output is None or output == "-":
        try:
            is_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
        except OSError:
            is_file = False
        yield sys.stdout.buffer, not is_file
        return
    if output.lower().endswith((".xlsx", ".parquet")):
        raise UsageError("Results are written as CSV: let the name end in .csv or .csv.gz.")
    with atomic_output(output) as file:
        if output.lower().endswith(".gz"):
            import gzip

            with gzip.GzipFile("", "wb", 6, file) as packed:
                yield packed, False  # type: ignore[misc]
        else:
            yield file, file.isatty()
