"""`purereg fit` and `purereg show`."""

from typing import Any

import click

from purereg import api
from purereg.cli.shared import (
    PATH,
    access_options,
    choice,
    json_option,
    model_argument,
    working,
)
from purereg.cli.terminal import print_json, say_notes
from purereg.model import Model
from purereg.report.summary import side_notes, summary_text


def _alpha(_context: Any, _parameter: Any, text: str | None) -> float | str | None:
    try:
        return text if text in (None, "cv") else float(text or "")
    except ValueError:
        raise click.BadParameter("give a number, or cv.") from None


@click.command()
@click.argument("data", type=PATH)
@click.argument("formula", required=False)
@click.option("-o", "--output", type=PATH, metavar="MODEL", help="Save the model here.")
@json_option
@choice("family", "gaussian", "binomial is logistic regression, for two classes.")
@click.option(
    "--positive", metavar="CLASS", help="The class that counts as 1.  [default: the later]"
)
@click.option(
    "--weights", metavar="COLUMN", help="Precision weights. Rows of weight 0 are left out."
)
@choice("solver", "direct", "The closed form (Newton for binomial), or gradient descent.")
@click.option(
    "--learning-rate", type=float, help="The step of plain descent.  [default: automatic]"
)
@click.option("--iterations", type=int, help="Of descent.  [default: 10000]")
@click.option(
    "--tolerance", type=float, help="Stop descent when the gradient's norm is below this."
)
@choice("normalize", "mean", "How columns are scaled for --learning-rate.")
@click.option(
    "--alpha", metavar="NUMBER|cv", callback=_alpha, help="A penalty, or cv to choose one."
)
@click.option(
    "--l1-ratio", type=float, default=0.0, show_default=True, help="0 is ridge, 1 is lasso."
)
@click.option(
    "--no-standardize", is_flag=True, help="Penalize coefficients in the data's own units."
)
@click.option("--folds", type=int, help="For --alpha cv.  [default: 5]")
@choice("errors", "classical", "Standard errors: hc1 and hc3 allow unequal variances.")
@click.option("--cluster", metavar="COLUMN", help="Cluster the standard errors by this column.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Of intervals.")
@click.option("--vif", is_flag=True, help="Add variance inflation factors.")
@click.option("--standardized", is_flag=True, help="Add standardized coefficients.")
@click.option("--test", type=PATH, metavar="FILE", help="Also score the model on this file.")
@click.option(
    "--split", metavar="80/20", help="Hold rows out and score them. 60/20/20 adds validation."
)
@click.option("--seed", type=int, default=0, show_default=True, help="For --split and --alpha cv.")
@access_options
def fit(
    data: str, formula: str | None, output: str | None, as_json: bool, no_standardize: bool,
    **options: Any,
) -> None:  # fmt: skip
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
        model = api.fit(data, formula, standardize=not no_standardize, **options)
    if output:
        model.save(output)
    _print(model, as_json)


@click.command()
@model_argument
@json_option
def show(model: str, as_json: bool) -> None:
    """Print a saved model's summary.

    \b
    Example:
      purereg show model.json --json
    """
    _print(api.load(model), as_json)


def _print(model: Model, as_json: bool) -> None:
    report = model.to_dict()
    if as_json:
        print_json(report)
    else:
        click.echo(summary_text(report, with_notes=False))
    say_notes(report["notes"] if as_json else side_notes(report))
