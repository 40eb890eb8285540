"""Small least-squares fits of many groups side by side. Each one's report waits for first use."""

from __future__ import annotations

import math
from contextvars import copy_context
from functools import cached_property
from itertools import compress
from typing import Any

from purereg.algebra import PYTHON, Matrix
from purereg.algebra.precision import Precision
from purereg.data.chunk import Chunk
from purereg.design.basis import Basis
from purereg.design.columns import Columns
from purereg.design.design import Design
from purereg.design.moments import Moments
from purereg.design.sides import Side
from purereg.design.stream import Stream
from purereg.design.tally import Tally
from purereg.errors import PureregError, worded
from purereg.execution.shard import Holdout
from purereg.groups.loads import Load
from purereg.groups.singly import GroupFit
from purereg.groups.sums import GroupSums
from purereg.groups.systems import Systems, all_of, dot
from purereg.inference.distributions import critical_value, two_sided_p
from purereg.model.describe import Findings, Fresh
from purereg.model.saved import Draft, Saved
from purereg.options import FitOptions
from purereg.report.report import Term
from purereg.solvers.closed_form import closed_form
from purereg.solvers.least_squares import estimate_of
from purereg.solvers.settle import settle_in_floats
from purereg.solvers.survey import Survey

# With fewer groups, larger ones or more terms, a backend's own kernels do better on each alone.
_FEWEST_GROUPS, _MOST_MEAN_ROWS, _MOST_TERMS = 8, 4000, 16
# Within these bounds of a mean square or a total weight, a single fit would scale nothing either.
_LEAST_SQUARE, _MOST_SQUARE = 1e-60, 1e60


def fit_together(load: Load, chunks: list[Chunk], fit: GroupFit) -> dict[int, Draft]:
    """The models that can be had this way, by their groups' positions in the load."""
    design, count = fit.bound.design, len(load.groups)
    is_worthwhile = count >= _FEWEST_GROUPS and load.rows <= _MOST_MEAN_ROWS * count
    if not (is_worthwhile and _is_plain(design, fit.options)):
        return {}
    try:
        sums = GroupSums.of(chunks, count, design, fit.backend)
    except PureregError:  # a bad row, which only the fit of its own group is to report
        return {}
    solved = _Solved(sums, fit)
    return {group: _OneSolved(solved, group) for group in solved.accepted}


def _is_plain(design: Design, options: FitOptions) -> bool:
    """Whether it is least squares on a few numbers, with none but the model's own options."""
    other_sides = design.sides.keys() - {Side.GROUP, Side.WEIGHTS}
    if design.absorbed or other_sides or options.holdout.shares:
        return False
    defaults = FitOptions.of({"level": options.inference.level})._replace(model=options.model)
    texts = [name for name, kind in design.request.kinds.items() if not kind.numeric]
    tested = design.request.where.condition.columns() if design.request.where else []
    reads_numbers = all(name == design.sides[Side.GROUP] and name not in tested for name in texts)
    is_straight = design.plain and not (design.factors or design.learns)
    is_narrow = 0 < len(design.variables) + design.intercept <= _MOST_TERMS
    is_simple = reads_numbers and is_straight and is_narrow
    return design.family.least_squares and is_simple and options == defaults


class _Solved:
    """The coefficients and standard errors of all groups, and which groups they hold for."""

    def __init__(self, sums: GroupSums, fit: GroupFit) -> None:
        self.fit, self.sums, self._design = fit, sums, fit.bound.design
        self._context = copy_context()  # so that notes are worded for this caller
        self.notes = list(map(worded, fit.bound.notes))
        first = 0 if self._design.intercept else 1
        self.names = Columns(self._design, []).names[first:]
        systems = Systems.of([row[first:] for row in sums.products[first:]])
        values, variances = list(systems.coefficients), [dot(row, row) for row in systems.root]
        if self._design.intercept:  # which the centring has moved
            *centres, y_centre = sums.centres
            multiples = [sums.rows * 0.0 + 1.0, *(-centre for centre in centres)]
            values[0] = dot(multiples, values) + y_centre
            variances[0] = systems.variance_of(multiples)
        dispersion = systems.rss / (sums.rows - len(values))
        errors = [(dispersion * variance).apply("sqrt") for variance in variances]
        self.coefficients = _rows(values)
        self.std_errors = _rows(errors)
        is_sound = systems.are_accurate(sums.rows, values, variances) * self._are_moderate()
        sound = compress(range(len(is_sound)), is_sound.column())
        self.accepted = [g for g in sound if g not in sums.left_out or self._has_its_rows(g)]

    def saved(self, group: int) -> Saved:
        """A single fit takes over from the sums."""
        fit, tally = self.fit, self.sums.tally(group)
        survey = _KnownSurvey(self._design, tally, *self._moments_and_centres(group))
        settled = settle_in_floats(survey)
        assert settled is not None
        estimate = estimate_of(survey, settled, closed_form(settled))
        findings = Findings(
            estimate, None, fit.options, fit.backend.name, [tally], Holdout(), fit.bound.notes
        )
        return self._context.copy().run(Fresh, findings).saved

    def _moments_and_centres(self, group: int) -> tuple[Moments, list[float]]:
        *products, centres = (rows[group] for rows in self._by_group)
        return Moments(Matrix.from_columns(products), {}, {}, Precision.FAST), centres

    @cached_property
    def _by_group(self) -> list[list[list[float]]]:
        parts = [*self.sums.products, self.sums.centres]
        return [self.fit.backend.stack(columns).tolist() for columns in parts]

    def _are_moderate(self) -> Matrix:
        products = self.sums.products
        weight = products[0][0]
        sizes = [weight, *(products[j][j] / weight for j in range(1, len(products)))]
        above = [(-size).apply("less", -_LEAST_SQUARE) for size in sizes]
        return all_of(*above, *(size.apply("less", _MOST_SQUARE) for size in sizes))

    def _has_its_rows(self, group: int) -> bool:
        try:
            self.sums.tally(group).check_fit(self._design)
        except PureregError:
            return False
        return True


def _rows(columns: list[Matrix]) -> list[tuple[float, ...]]:
    """As tuples, which the garbage collector soon stops looking at."""
    return list(zip(*(column.column() for column in columns)))


class _OneSolved(Draft):
    def __init__(self, solved: _Solved, group: int) -> None:
        self._solved, self._group = solved, group

    def _finish(self) -> Saved:
        """The values already given out stay to the bit."""
        saved = self._solved.saved(self._group)
        return saved._replace(report=saved.report._replace(terms=self.terms()))

    def coefficients(self) -> dict[str, Any]:
        return dict(zip(self._solved.names, self._solved.coefficients[self._group]))

    def std_errors(self) -> dict[str, float | None]:
        return dict(zip(self._solved.names, self._solved.std_errors[self._group]))

    def terms(self) -> list[Term]:
        solved, group = self._solved, self._group
        values, errors = solved.coefficients[group], solved.std_errors[group]
        df = self.rows_used() - len(solved.names)
        reach = critical_value(solved.fit.options.inference.level, df)
        return [
            Term(name, b, se, b / se, two_sided_p(b / se, df), b - reach * se, b + reach * se)
            for name, b, se in zip(solved.names, values, errors)
        ]

    def rows_used(self) -> int:
        return int(self._solved.sums.sizes[self._group])

    def notes(self) -> list[str]:
        left_out = self._solved.sums.left_out.get(self._group)
        return self._solved.notes + (left_out.left_out() if left_out else [])


class _Counted(Stream):
    """Rows that are gone, but for their counts."""

    def __init__(self, design: Design, tally: Tally) -> None:
        self.design, self.backend, self._tally = design, PYTHON, tally

    @property
    def tally(self) -> Tally:
        return self._tally


class _KnownSurvey(Survey):
    """One whose pass has been made."""

    def __init__(self, design: Design, tally: Tally, sums: Moments, centres: list[float]) -> None:
        super().__init__(_Counted(design, tally), design.family, {})
        self._sums = sums
        spreads = [math.sqrt(square / sums.weight) for square in sums.dense.diagonal()[1:]]
        unshifted = Basis.choose(design, None)
        self.basis = unshifted._replace(centres=centres, spreads=spreads, shift=centres)

    def moments(self, precision: Precision = Precision.FAST) -> Moments:
        return self._sums
