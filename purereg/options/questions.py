"""The questions that are put to a model."""

from typing import Annotated, Any, NamedTuple

from purereg.options.declaration import LEVEL, About, Keywords

_LEVEL = About("The intervals' confidence level.  [default: the fit's]", LEVEL)
_BY = About("Average within each value of this column.", metavar="COLUMN")


class TestOptions(NamedTuple):
    """Tests"""

    level: Annotated[float | None, _LEVEL] = None


class EffectOptions(NamedTuple):
    """Effects"""

    of: Annotated[
        Any, About("An input. Without it, every input.", metavar="COLUMN", repeatable=True)
    ] = None
    by: Annotated[str | None, _BY] = None
    level: Annotated[float | None, _LEVEL] = None


class MeanOptions(NamedTuple):
    """Means"""

    of: Annotated[str | None, About("The input to set. Required.", metavar="COLUMN")] = None
    at: Annotated[
        Any, About("Its values. Without it, every level.", metavar="A,B,...", repeatable=True)
    ] = None
    by: Annotated[str | None, _BY] = None
    pairwise: Annotated[bool, About("Give their differences, with Holm's p-values.")] = False
    level: Annotated[float | None, _LEVEL] = None


TEST, EFFECTS, MEANS = Keywords(TestOptions), Keywords(EffectOptions), Keywords(MeanOptions)
