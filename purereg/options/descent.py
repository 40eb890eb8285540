"""Which solver runs, and how descent does."""

from typing import Annotated, NamedTuple

from purereg import limits
from purereg.errors import option
from purereg.options.declaration import (
    NOT_NEGATIVE,
    POSITIVE,
    About,
    count,
    refuse_unused,
)

_ITERATIONS = 10_000


class DescentOptions(NamedTuple):
    """Solver"""

    solver: Annotated[
        str, About("The closed form or Newton's method, or gradient descent.", ("direct", "gd"))
    ] = "direct"
    learning_rate: Annotated[
        float | None, About("The step of plain descent.  [default: automatic]", POSITIVE)
    ] = None
    iterations: Annotated[
        int | None,
        About(f"The most steps of descent.  [default: {_ITERATIONS}]", count(1, limits.ITERATIONS)),
    ] = None
    tolerance: Annotated[
        float | None, About("Stop descent when the gradient's norm is below this.", NOT_NEGATIVE)
    ] = None
    normalize: Annotated[
        str, About("How columns are scaled for a learning rate.", ("mean", "zscore", "none"))
    ] = "mean"

    @property
    def most_steps(self) -> int:
        return self.iterations or _ITERATIONS

    def check(self) -> None:
        if self.solver != "gd":
            refuse_unused(self, self._fields, option("solver", "gd"))
