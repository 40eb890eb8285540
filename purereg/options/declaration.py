"""How an option is declared. The keywords, the command line and the checks all follow from that.

Options come in groups: named tuples, whose docstring heads them in the command line's help.
"""

import math
from collections.abc import Callable, Collection, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple

from purereg.errors import UsageError, option


class Numbers(NamedTuple):
    """The numbers that an option takes, and any words that may stand in place of one."""

    whole: bool
    test: Callable[[Any], bool]
    wanted: str
    words: tuple[str, ...] = ()


def count(least: int, most: int | None = None) -> Numbers:
    if most is None:
        return Numbers(True, lambda x: x >= least, f"a count from {least} up")
    wanted = f"a count from {least} to the limit of {most:,}"
    return Numbers(True, lambda x: least <= x <= most, wanted)


POSITIVE = Numbers(False, lambda x: 0 < x < math.inf, "a positive number")
NOT_NEGATIVE = Numbers(False, lambda x: 0 <= x < math.inf, "a number from 0 up")
SHARE = Numbers(False, lambda x: 0 <= x <= 1, "a number from 0 to 1")
LEVEL = Numbers(False, lambda x: 0 < x < 1, "a number between 0 and 1, such as 0.95")


class About(NamedTuple):
    help: str
    allowed: Collection[str] | Numbers | None = None
    metavar: str | None = None
    repeatable: bool = False

    def checked(self, name: str, value: Any) -> Any:
        """With a plain float or int in place of NumPy's, which JSON and decimals refuse."""
        allowed = self.allowed
        if isinstance(allowed, Numbers):
            if isinstance(value, str) and value in allowed.words:
                return value
            if isinstance(value, Integral if allowed.whole else Real) and allowed.test(value):
                return int(value) if allowed.whole else float(value)  # type: ignore[call-overload]
            raise UsageError(f"{option(name)} takes {allowed.wanted}, not {value!r}.")
        if allowed is not None and not (isinstance(value, str) and value in allowed):
            raise UsageError(f"{option(name)} is one of {', '.join(allowed)}, not {value!r}.")
        return value


class Declared(NamedTuple):
    name: str
    default: Any
    about: About
    group: Any


def declared(*groups: Any) -> Iterator[Declared]:
    """The options of some groups: named tuples whose fields are annotated with `About`."""
    for group in groups:
        for name, annotation in group.__annotations__.items():
            yield Declared(name, group._field_defaults[name], annotation.__metadata__[0], group)


class Keywords:
    """Sorts keywords into their groups, and checks them."""

    def __init__(self, *groups: Any) -> None:
        self.groups = groups
        self._defaults = {group: group() for group in groups}
        self.by_name = {found.name: found for found in declared(*groups)}

    def grouped(self, given: dict[str, Any]) -> list[Any]:
        """One object for each group."""
        values: dict[Any, dict[str, Any]] = {}
        for name, value in given.items():
            found = self.by_name.get(name)
            if found is None:
                raise UsageError(f"There is no option '{name}' here.")
            if value is not found.default:
                values.setdefault(found.group, {})[name] = found.about.checked(name, value)
        return [
            group(**values[group]) if group in values else default
            for group, default in self._defaults.items()
        ]

    def split(self, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The keywords that are these, and the others."""
        own = {name: value for name, value in given.items() if name in self.by_name}
        return own, {name: value for name, value in given.items() if name not in own}


def signature(first: list[str], keywords: list[Keywords], without: Collection[str] = ()) -> str:
    """For a function's `__text_signature__`, from which `help` and notebooks show its keywords."""
    options = (found for some in keywords for found in some.by_name.values())
    spelled = (f"{name}={default!r}" for name, default, *_ in options if name not in without)
    return f"({', '.join([*first, *spelled])})"


def refuse_unused(group: Any, names: Any, needed: str) -> None:
    """No option is ignored: one that can have no effect must be left at its default."""
    for name in names:
        value = getattr(group, name)
        if value != group._field_defaults[name]:
            given = option(name, False) if value is False else option(name)  # as in --no-header
            raise UsageError(f"{given} has no effect without {needed}.")
