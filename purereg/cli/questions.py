"""The commands that put a question to a saved model: anova, test, effects, means and compare."""

from typing import Any

import click

from purereg.cli.shared import (
    PATH,
    access_options,
    command,
    data_argument,
    model_argument,
    options_of,
    working,
)
from purereg.cli.tables import format_option, print_table
from purereg.model.model import Model
from purereg.model.saved import Finished
from purereg.model.storage import read_model
from purereg.options.questions import EFFECTS, MEANS, TEST
from purereg.questions.comparison import compare_models


def _opened(path: str) -> Model:
    saved = read_model(path)
    return Model(Finished(saved))


@command
@model_argument
@format_option
def anova(model: str, format: str, as_json: bool) -> None:
    """Test whether each term matters.

    Each is a joint Wald test of the term's coefficients, of type II: an input is tested without
    the interactions that contain it.

    \b
    Example:
      purereg anova model.json --format markdown
    """
    print_table(_opened(model).anova(), format, as_json)


@command
@model_argument
@click.argument("hypotheses", nargs=-1, required=True, metavar="HYPOTHESIS...")
@format_option
@options_of(*TEST.groups)
def test(
    model: str, hypotheses: tuple[str, ...], format: str, as_json: bool, **options: Any
) -> None:
    """Test equations between coefficients, each and jointly.

    Coefficients go by the names that the summary prints.

    \b
    Example:
      purereg test model.json 'town[Oslo] = town[Bergen]' '2 * area = 0.01'
    """
    print_table(_opened(model).test(*hypotheses, **options), format, as_json)


@command
@model_argument
@data_argument
@format_option
@options_of(*EFFECTS.groups)
@access_options
def effects(model: str, data: str, format: str, as_json: bool, **options: Any) -> None:
    """Average each input's effect on the prediction.

    That is a slope for a number, and a difference from the baseline for a category or a 0/1
    column, averaged over the rows of DATA.

    \b
    Example:
      purereg effects model.json loans.csv --of income --by region
    """
    with working(model, [data], None, options):
        table = _opened(model).effects(data, **options)
    print_table(table, format, as_json)


@command
@model_argument
@data_argument
@format_option
@options_of(*MEANS.groups)
@access_options
def means(model: str, data: str, format: str, as_json: bool, **options: Any) -> None:
    """Average the predictions at each value of an input.

    The input is set to that value in all rows of DATA, and the others stay as they are.

    \b
    Examples:
      purereg means model.json houses.csv --of town --pairwise
      purereg means model.json houses.csv --of area --at 50,100,150
    """
    with working(model, [data], None, options):
        table = _opened(model).means(data, **options)
    print_table(table, format, as_json)


@command
@click.argument("models", nargs=-1, required=True, type=PATH, metavar="MODEL MODEL...")
@format_option
def compare(models: tuple[str, ...], format: str, as_json: bool) -> None:
    """Compare models by AIC and BIC, and test nested ones.

    Each is tested against the one before it, if one has all the other's terms and both were
    fitted to the same rows.

    \b
    Example:
      purereg compare small.json large.json
    """
    print_table(compare_models(list(map(read_model, models)), models), format, as_json)
