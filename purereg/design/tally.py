"""Counts that a pass collects beside its sums: rows used and left out, and levels seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from purereg import limits
from purereg.data.names import folded, skeleton
from purereg.design.binding import leave_out
from purereg.design.design import Design, is_plain_text, source_of
from purereg.design.levels import Levels
from purereg.errors import PureregError, counted, listed, quoted
from purereg.formula.nodes import as_typed

_MOST_MARKED = 0.1
_FEWEST_ROWS_TO_JUDGE = 8


class Tally:
    # Most passes have none of these, so the empty ones are shared. They are never changed.
    missing: Counter[str] = Counter()  # noqa: RUF012 - rows without a value, by column
    marked: Counter[str] = Counter()  # noqa: RUF012 - likewise, by a marker in a text column
    unseen: Counter[str] = Counter()  # noqa: RUF012 - rows with a level that the model lacks
    classes: Counter[str] = Counter()  # noqa: RUF012
    levels: Sequence[Counter[str]] = ()
    rows = used = incomplete = marked_rows = unseen_rows = weightless = bare_rows = 0
    log_weights = 0.0

    def __add__(self, other: Tally) -> Tally:
        total = Tally()
        for name in vars(self).keys() | vars(other).keys():
            a, b = getattr(self, name), getattr(other, name)
            both = [x + y for x, y in zip(a, b)] or a or b if name == "levels" else a + b
            setattr(total, name, both)
        return total

    def check_limits(self, design: Design) -> None:
        for factor, found in zip(design.factors, self.levels):
            if len(found) > limits.LEVELS:
                raise PureregError(
                    f"{quoted(factor.spelled())} has more than the limit of {limits.LEVELS:,} "
                    f"levels, so it looks like an identifier or free text.\n"
                    + leave_out(source_of(factor).spelled())
                )
        counts = design.column_counts(list(map(len, self.levels))) if self.levels else []
        if sum(counts) > limits.COEFFICIENTS:
            raise too_many_coefficients(sum(counts), limits.COEFFICIENTS)
        if counts and sum(counts) - max(counts) > limits.DENSE_COEFFICIENTS:
            raise too_many_coefficients(sum(counts) - max(counts), limits.DENSE_COEFFICIENTS)
        if len(self.classes) > 2 and len(classes := Levels.of(self.classes)) > 2:
            raise PureregError(
                f"--family binomial needs two classes, and {design.terms.response.spelled()} has "
                f"more: {listed(list(map(quoted, classes.labels)), 5)}."
            )

    def check_fit(self, design: Design) -> None:
        """Stop where going on would quietly fit something that the user did not mean."""
        if design.request.na is None and self.marked_rows > _MOST_MARKED * self.rows:
            columns = [f"{quoted(name)} ({rows:,})" for name, rows in self.marked.most_common()]
            raise PureregError(
                f"Markers such as NA in text columns would leave out {self.marked_rows:,} of "
                f"{counted(self.rows, 'row')}: {listed(columns, 20)}.\nThere, NA often means "
                "\"has none\". Pass --na '' to keep it as a category, or --na NA to leave the rows "
                "out."
            )
        if not self.used:
            why = self.left_out() or ["The data has none."]
            raise PureregError(f"There are no rows to fit. {' '.join(why)}")
        if design.binary and len(classes := Levels.of(self.classes)) < 2:
            raise PureregError(
                f"--family binomial needs two classes, and {design.terms.response.spelled()} is "
                f"always {quoted(classes.labels[0])} in the rows used."
            )
        for factor, found in zip(design.factors, self.levels):
            if is_plain_text(factor, design.request):
                self._check_text(factor.text, found, factor.text in design.dotted)

    def _check_text(self, name: str, found: Counter[str], dotted: bool) -> None:
        keep = f"fit it as factor({as_typed(name)})"
        singles = sum(rows == 1 for rows in found.values())
        mostly_single = singles > self.used / 2 and self.used >= _FEWEST_ROWS_TO_JUDGE
        if dotted and (singles == self.used >= 4 or mostly_single):
            raise PureregError(
                f"Column {quoted(name)} has {len(found):,} different values in {self.used:,} rows, "
                f"so it looks like an identifier or free text.\n{leave_out(name)}\n"
                f"To give each value a coefficient, name the column in the formula."
            )
        spellings: dict[str, str] = {}
        for label in sorted(found):
            if (other := spellings.setdefault(skeleton(label), label)) != label:
                how = "letter case" if folded(other) == folded(label) else "how they are typed"
                raise PureregError(
                    f"Column {quoted(name)} has the categories {quoted(other)} and "
                    f"{quoted(label)}, which differ only in {how}.\nSpell them alike, or to keep "
                    f"them apart, {keep}."
                )

    def left_out(self, fate: str = "left out") -> list[str]:
        """A sentence for each reason."""
        reasons = [
            (self.incomplete, "with missing values", self.missing),
            (self.unseen_rows, "with categories that the model has not seen", self.unseen),
            (self.weightless, "of weight 0", Counter()),
        ]
        return [
            f"{_described(rows, why, by_column)} {fate}."
            for rows, why, by_column in reasons
            if rows
        ]


def _described(rows: int, why: str, by_column: Counter[str]) -> str:
    columns = listed(
        [f"{name}: {count:,}" for name, count in sorted(by_column.items(), key=_most)], 20
    )
    return f"{counted(rows, 'row')} {why}{columns and f' ({columns})'}"


def _most(item: tuple[str, int]) -> tuple[int, str]:
    return -item[1], item[0]


def too_many_coefficients(count: int, limit: int) -> PureregError:
    return PureregError(
        f"The formula needs {count:,} coefficients or more, and the limit is {limit:,}. "
        "Leave out a category with many levels, or its interactions."
    )
