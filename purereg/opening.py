"""The first step of a fit to a table: open it, and find the formula's columns in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from purereg.access import Access
from purereg.data.chunk import Source
from purereg.design.binding import Bound, bind, expected_names
from purereg.errors import UsageError, option
from purereg.options import FitOptions


@contextmanager
def bound_table(
    data: Any, formula: str | None, options: FitOptions, access: Access
) -> Iterator[tuple[Source, Bound]]:
    sides = options.sides
    for side, column in sides.items():
        if not isinstance(column, str):
            if side.holds_clusters:
                raise UsageError(f"{option('cluster')} takes the names of one or two columns.")
            raise UsageError(f"{option(side.value)} takes the name of a column of the data.")
    parsed = None
    if formula is not None:
        from purereg.formula.parser import parse_formula

        parsed = parse_formula(formula)
    with access.opened(data, expected_names(parsed, *sides.values())) as source:
        yield source, bind(parsed, source, access.cells, options.family, sides)
