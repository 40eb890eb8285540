"""Counts that a pass collects beside its sums: rows used and left out, and levels seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from operator import add

from purereg import limits
from purereg.data.chunk import Categories
from purereg.data.names import folded, skeleton, suggestion
from purereg.design.batch import Batch, by_label
from purereg.design.binding import leave_out
from purereg.design.cells import Labels, cells_of, sizes_of
from purereg.design.design import Design, is_plain_text, source_of
from purereg.design.levels import Levels
from purereg.errors import PureregError, counted, listed, one_line, option, quoted
from purereg.formula.nodes import Node, as_typed

# Past this share of the rows, NA in a column of text is likelier a category than a gap.
_MOST_MARKED = 0.1
# Among fewer rows, an ordinary category may well have mostly different values.
_FEWEST_ROWS_TO_JUDGE = 8
UNFITTED = "with an absorbed level that was fitted perfectly and so has no effect"
_FOR_OTHER_RESPONSES = (
    f"For more classes, pass {option('family', 'multinomial')}; for counts of successes, "
    f"{option('trials')}; and for proportions, {option('family', 'quasibinomial')}."
)


class Tally:
    # Most passes have none of these, so the empty ones are shared. They are never changed.
    missing: Counter[str] = Counter()  # noqa: RUF012 - rows without a value, by column
    marked: Counter[str] = Counter()  # noqa: RUF012 - likewise, by a marker in a text column
    unseen: Counter[str] = Counter()  # noqa: RUF012 - rows with a level that the model lacks
    outside: Counter[str] = Counter()  # noqa: RUF012 - rows that fail a condition, by its text
    # The columns and texts that conditions have compared, and those that were ever the same.
    compared: Counter[tuple[str, str]] = Counter()  # noqa: RUF012
    matched: Counter[tuple[str, str]] = Counter()  # noqa: RUF012
    classes: Counter[str] = Counter()  # noqa: RUF012
    levels: Sequence[Counter[str]] = ()
    combinations: Sequence[Counter[Labels]] = ()  # for each of `Design.interacting`
    rows = used = incomplete = marked_rows = unseen_rows = weightless = untried = bare_rows = 0
    # Among the rows that a model is applied to: those whose prediction needs a note, and those with
    # an absorbed level that the fit left out.
    separated_rows = dependent_rows = unfitted_rows = 0
    log_weights = 0.0
    chunks = 0  # that were prepared for a fit; a selection of their rows counts none

    def __add__(self, other: Tally) -> Tally:
        total = Tally()
        for name in vars(self).keys() | vars(other).keys():
            a, b = getattr(self, name), getattr(other, name)
            if name in ("levels", "combinations"):
                setattr(total, name, list(map(add, a, b)) or a or b)
            else:
                setattr(total, name, a + b)
        return total

    def count_matches(self, matches: Counter[tuple[str, str]]) -> None:
        if matches:
            self.compared = self.compared + Counter(matches.keys())
            self.matched = self.matched + matches

    def check_limits(self, design: Design) -> None:
        for factor, found in zip(design.factors, self.levels):
            if len(found) > limits.LEVELS:
                raise PureregError(
                    f"{quoted(factor.spelled())} has more than the limit of {limits.LEVELS:,} "
                    f"levels, so it looks like an identifier or free text.\n"
                    + leave_out(source_of(factor).spelled())
                )
        counts = design.column_counts(list(map(len, self.levels))) if self.levels else []
        # Beside its categories, a penalized fit may have very many columns of numbers.
        counts = [counts[effect] for effect in design.categorical] if counts else []
        if sum(counts) > limits.COEFFICIENTS:
            raise too_many_coefficients(sum(counts), limits.COEFFICIENTS)
        if counts and sum(counts) - max(counts) > limits.DENSE_COEFFICIENTS:
            raise too_many_coefficients(sum(counts) - max(counts), limits.DENSE_COEFFICIENTS)
        family = design.family
        if len(self.classes) > family.most_classes:
            labels = Levels.of(self.classes).labels
            if len(labels) > family.most_classes:
                advice = f"\n{_FOR_OTHER_RESPONSES}" if family.most_classes == 2 else ""
                raise PureregError(
                    f"{_needs_classes(design)} has more: {listed(list(map(quoted, labels)), 5)}."
                    + advice
                )

    def check_fit(self, design: Design) -> None:
        """Stop where going on would quietly fit something that the user did not mean."""
        if design.request.na is None and self.marked_rows > _MOST_MARKED * self.rows:
            columns = [f"{quoted(name)} ({rows:,})" for name, rows in self.marked.most_common()]
            raise PureregError(
                f"Markers such as NA in text columns would leave out {self.marked_rows:,} of "
                f"{counted(self.rows, 'row')}: {listed(columns, 20)}.\nThere, NA often means "
                f'"has none". Pass {option("na", "")} to keep it as a category, or '
                f"{option('na', 'NA')} to leave the rows out."
            )
        if not self.used:
            why = self.left_out() or ["The data has none."]
            raise PureregError(f"There are no rows to fit. {' '.join(why)}")
        if design.family.categorical and len(classes := Levels.of(self.classes)) < 2:
            raise PureregError(
                f"{_needs_classes(design)} is always {quoted(classes.labels[0])} in the rows used."
            )
        for factor, found in zip(design.factors, self.levels):
            if is_plain_text(factor, design.request):
                self._check_text(factor.text, found, factor.text in design.dotted)
        if self.chunks:
            responses = [(design.terms.response, self.classes)]
            for factor, found in [*zip(design.factors, self.levels), *responses]:
                _check_baseline(factor, found)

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
        """A sentence for each reason, and for each text that a condition never met."""
        reasons = [
            (self.incomplete, "with missing values", self.missing),
            (self.unseen_rows, "with categories that the model has not seen", self.unseen),
            (self.unfitted_rows, UNFITTED, Counter()),
            (self.weightless, "of weight 0", Counter()),
            (self.untried, "with no trials", Counter()),
        ]
        for condition, rows in self.outside.items():
            reasons.insert(0, (rows, f"outside the condition {one_line(condition)}", Counter()))
        sentences = [
            f"{_described(rows, why, by_column)} {fate}."
            for rows, why, by_column in reasons
            if rows
        ]
        return sentences + [
            f"No row has {quoted(text)} in column {quoted(column)}: check its spelling."
            for column, text in sorted(self.compared.keys() - self.matched.keys())
        ]


def count_levels(batch: Batch, design: Design, tally: Tally) -> Batch:
    """Fill in the tally's levels and classes. Gives the batch with just the labels that occur."""
    if design.factors:
        compacted = list(map(_compacted, batch.factors))
        batch = batch._replace(factors=[factor for factor, _ in compacted])
        tally.levels = [counts for _, counts in compacted]
        tally.combinations = [_cell_counts(batch, factors) for factors in design.interacting]
    if design.family.categorical:
        response, tally.classes = _compacted(batch.response)
        batch = batch._replace(response=response)
    if tally.levels or tally.classes:
        tally.check_limits(design)
    return batch


def _compacted(factor: Categories) -> tuple[Categories, Counter[str]]:
    """The factor with each label that occurs listed once, and the labels' counts."""
    counts = Counter[str]()
    for label, size in zip(factor.labels, sizes_of(factor.codes, len(factor.labels))):
        if size:
            counts[label] += int(size)
    if len(counts) == len(factor.labels):
        return factor, counts
    positions = {label: position for position, label in enumerate(counts)}
    codes = by_label(factor, [positions.get(label, 0) for label in factor.labels])
    return Categories(codes, list(counts)), counts


def _cell_counts(batch: Batch, factors: Sequence[int]) -> Counter[Labels]:
    codes, cells = cells_of([batch.factors[factor] for factor in factors])
    return +Counter(dict(zip(cells, map(int, sizes_of(codes, len(cells))))))


def _check_baseline(factor: Node, found: Counter[str]) -> None:
    if factor.baseline is None:
        return
    levels = Levels.of(found)
    if levels.position(factor.baseline) is not None:
        return
    raise PureregError(
        f"The baseline {quoted(factor.baseline)} is no level of {quoted(factor.printed())} in the "
        f"rows that are fitted.{suggestion(factor.baseline, levels.labels)}\n"
        f"Its levels are {listed(list(map(quoted, levels.labels)), 20)}."
    )


def _needs_classes(design: Design) -> str:
    family = design.family
    count = "two" if family.most_classes == 2 else f"from 2 to {family.most_classes}"
    needs = f"{option('family', family.name)} needs {count} classes"
    return f"{needs}, and {design.terms.response.spelled()}"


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
