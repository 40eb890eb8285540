"""What the commands share: options made from their declarations, and checks before the work."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import click

from purereg.cli.terminal import watched
from purereg.data.sources import file_names
from purereg.options import ACCESS, BackendOptions
from purereg.options.declaration import Declared, Numbers, declared
from purereg.output import check_output

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(readable=False)  # only for completion: reading gives the better messages


class Command(click.Command):
    """Refuses a repeated option, of which click would keep the last, and groups its help."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args(list(args))[2])
        for parameter, count in given.items():
            if count > 1 and not parameter.multiple and not ctx.resilient_parsing:
                raise click.UsageError(f"{parameter.opts[-1]} is given more than once.", ctx)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups.setdefault(getattr(parameter, "heading", "Options"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class _GroupedOption(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class _NumberOrWord(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "number"

    def __init__(self, words: tuple[str, ...]) -> None:
        self._words = words

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            return value if value in self._words else float(value)
        except ValueError:
            self.fail(f"give a number, or {' or '.join(self._words)}.", param, ctx)


def command(function: Callable[..., Any]) -> click.Command:
    return click.command(cls=Command)(function)


def options_of(*groups: Any) -> Callable[[F], F]:
    """Add the options that these groups declare. A command gets them as the API's keywords."""

    def decorate(function: F) -> F:
        for found in reversed(list(declared(*groups))):
            function = _option(found)(function)
        return function

    return decorate


def _option(found: Declared) -> Callable[[F], F]:
    name, default, about, group = found
    flag, allowed = name.replace("_", "-"), about.allowed
    settings: dict[str, Any] = {"help": about.help, "default": default, "metavar": about.metavar}
    if default is True:
        spelling = f"--no-{flag}"
        settings |= {"is_flag": True, "default": False, "callback": _negated}
    elif default is False:
        spelling, settings = f"--{flag}", settings | {"is_flag": True}
    elif about.metavar is None and allowed is None:
        spelling = f"--{flag}/--no-{flag}"
    else:
        spelling, settings = f"--{flag}", settings | {"show_default": default is not None}
    if isinstance(allowed, Numbers):
        settings["type"] = (
            _NumberOrWord(allowed.words) if allowed.words else int if allowed.whole else float
        )
    elif allowed is not None:
        settings["type"] = click.Choice(list(allowed))
    elif about.metavar == "FILE":
        settings["type"] = PATH
    if about.repeatable:
        settings |= {
            "multiple": True,
            "callback": _none_if_empty,
            "help": f"{about.help} Repeatable.",
        }
    if name == "backend":
        settings["shell_complete"] = _backend_names
    return click.option(spelling, name, cls=_GroupedOption, heading=group.__doc__, **settings)


def _negated(_context: Any, _parameter: Any, given: bool) -> bool:
    return not given


def _none_if_empty(_context: Any, _parameter: Any, given: tuple[Any, ...]) -> Any:
    return given or None


def _backend_names(_context: Any, _parameter: Any, typed: str) -> list[str]:
    from purereg.plugins import backend_names

    return [name for name in backend_names() if name.startswith(typed)]


model_argument = click.argument("model", type=PATH)
data_argument = click.argument("data", type=PATH)
# An eager option is read first, wherever it stands, so that --format can object to it.
json_option = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, help="Print JSON, with floats in full."
)
backend_options: Callable[[Any], Any] = options_of(BackendOptions)
access_options: Callable[[Any], Any] = options_of(*ACCESS.groups)


def working(
    model: str | None, data: list[str | None], output: str | None, options: dict[str, Any]
) -> Any:
    """Check that the output is none of the inputs, and give the context in which to do the work."""
    files = [name for pattern in data if pattern for name in file_names(pattern)]
    if output and output != "-":
        check_output(output, [0 if name == "-" else name for name in (*files, model or "")])
    # BLAS and polars size their own pools when they are imported, from the environment.
    for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS") if (options["jobs"] or 0) > 0 else ():
        os.environ.setdefault(name, str(options["jobs"]))
    return watched(files, options["backend"])
