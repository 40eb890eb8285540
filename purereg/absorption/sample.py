"""The rows that a fit with absorbed effects uses, and how their levels hang together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from purereg import limits
from purereg.absorption.cells import Cells
from purereg.absorption.coding import absorbed_clusters, coded, groupings_of
from purereg.absorption.perfect import without_perfect_fits
from purereg.absorption.redundancy import Redundancy
from purereg.absorption.streams import held
from purereg.design.absorbed import OneWayLinks
from purereg.design.columns import SeparatedLevel
from purereg.design.indexes import Grouping
from purereg.design.stream import Stream
from purereg.errors import PureregError
from purereg.solvers.separated_levels import set_aside
from purereg.solvers.survey import Survey
from purereg.solvers.totals import with_classes


class Sample(NamedTuple):
    survey: Survey  # whose stream has each effect's codes
    groupings: list[Grouping]
    cells: Cells  # with their numbers of rows
    redundancy: Redundancy
    links: list[OneWayLinks]
    perfect_rows: int  # that were left out, as the effects fit them

    @classmethod
    def of(cls, stream: Stream, orders: Mapping[str, Sequence[str]], positive: Any) -> Sample:
        """Leaving out a level that is fitted perfectly, absorbed or not, may expose another."""
        stream.tally.check_fit(stream.design)
        family, groupings = with_classes(stream, orders, positive), groupings_of(stream, orders)
        counts = [grouping.count for grouping in groupings]
        with_codes = stream.where(partial(coded, groupings, absorbed_clusters(stream.design)))
        stream = held(with_codes, stream.tally.used, stream.tally)
        separated, links, perfect_rows = list[SeparatedLevel](), list[OneWayLinks](), 0
        while True:
            rows = stream.tally.used
            stream, cells, loose = without_perfect_fits(stream, family, counts)
            links, perfect_rows = links + loose, perfect_rows + rows - stream.tally.used
            stream, found = set_aside(stream, family)
            if not found:
                break
            separated += found
        survey = Survey(stream, family, orders, (), separated)
        _check_width(survey.columns.size - 1)
        return cls(survey, groupings, cells, Redundancy.of(cells), links, perfect_rows)


def _check_width(slopes: int) -> None:
    if slopes > limits.DENSE_COEFFICIENTS:
        raise PureregError(
            f"Beside absorbed effects, the limit is {limits.DENSE_COEFFICIENTS:,} coefficients, "
            f"and the formula needs {slopes:,}. Move a category with many levels behind the bar."
        )
