"""No option is ignored: one that is repeated, or that would have no effect, is refused."""

import click
import pytest

import purereg
from purereg.cli.program import COMMANDS, program
from purereg.errors import UsageError
from support import as_csv, houses, invoke

DATA = houses(40)
FORMULA = "price ~ area"


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_keeps_just_the_last_of_a_repeated_option(name):
    command = program.get_command(click.Context(program), name)
    for option in command.params:
        if isinstance(option, click.Option) and not option.multiple:
            given = [option.opts[0]] if option.is_flag else [option.opts[0], "1"]
            result = invoke(name, *given, *given)
            assert result.exit_code == 2
            assert f"{option.opts[-1]} is given more than once" in result.stderr


@pytest.mark.parametrize(
    ("flags", "keywords", "makes_it_count"),
    [
        ("--seed 3", {"seed": 3}, "--split 80/20"),
        ("--seed 3 --alpha 1", {"seed": 3, "alpha": 1}, "--split 80/20"),
        ("--no-standardize", {"standardize": False}, "--alpha 1"),
        ("--l1-ratio 1", {"l1_ratio": 1}, "--alpha 1"),
        ("--folds 3", {"folds": 3}, "--alpha cv"),
        ("--iterations 5", {"iterations": 5}, "--solver gd"),
        ("--lags 2", {"lags": 2}, "--errors hac"),
    ],
)
def test_fit_refuses_an_option_until_it_counts(write, flags, keywords, makes_it_count):
    arguments = ["fit", write(as_csv(DATA)), FORMULA, *flags.split()]
    refused = invoke(*arguments)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert flags.split()[0] in refused.stderr
    assert invoke(*arguments, *makes_it_count.split()).exit_code == 0
    with pytest.raises(UsageError, match=f"{next(iter(keywords))}.* no effect"):
        purereg.fit(DATA, FORMULA, **keywords)


def test_a_level_needs_an_interval(write, tmp_path):
    model = purereg.fit(DATA, FORMULA)
    model.save(tmp_path / "model.json")
    arguments = ["predict", tmp_path / "model.json", write(as_csv(DATA)), "--level", 0.9]
    refused = invoke(*arguments)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "--level has no effect" in refused.stderr
    assert invoke(*arguments, "--interval", "confidence").exit_code == 0
    with pytest.raises(UsageError, match=r"level.* no effect"):
        model.predict(DATA, level=0.9)
