"""The options of `descend`, which takes several values where a fit takes one."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from purereg.errors import UsageError, option
from purereg.options import FIT
from purereg.options.declaration import About, Keywords
from purereg.options.descent import DescentOptions
from purereg.options.model import ModelOptions


class ComparisonOptions(NamedTuple):
    """Descent"""

    learning_rate: Annotated[Any, About("The rates to try.", metavar="RATE,...")] = "0.01,0.1,1,3"
    normalize: Annotated[
        Any, About("The scalings to try: mean, zscore or none.", metavar="NAME,...")
    ] = "mean"
    iterations: Annotated[int | None, FIT.by_name["iterations"].about] = None
    tolerance: Annotated[float | None, FIT.by_name["tolerance"].about] = None

    def combinations(self) -> list[DescentOptions]:
        """Every rate with the first normalization, then with the second, and so on."""
        return [
            DescentOptions("gd", rate, self.iterations, self.tolerance, normalize)
            for normalize in _several("normalize", self.normalize)
            for rate in _several("learning_rate", self.learning_rate)
        ]


DESCEND = Keywords(ModelOptions, ComparisonOptions)


def _several(name: str, given: Any) -> list[Any]:
    """One value, a list, or a text with commas. Each is checked as a fit would check it."""
    if isinstance(given, str):
        given = map(_number_or_word, given.split(","))
    about = FIT.by_name[name].about
    values = [about.checked(name, v) for v in (given if isinstance(given, Iterable) else [given])]
    if not values:
        raise UsageError(f"{option(name)} needs at least one value.")
    return list(dict.fromkeys(values))


def _number_or_word(text: str) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text.strip()
