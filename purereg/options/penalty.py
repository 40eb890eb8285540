"""The penalty, and the rows that are held out to choose or score a model by."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

from purereg import limits
from purereg.design.sides import Side
from purereg.errors import PureregError, UsageError, option
from purereg.options.declaration import (
    NOT_NEGATIVE,
    SHARE,
    About,
    Numbers,
    count,
    refuse_unused,
)

_FOLDS = 5
_ALPHA = NOT_NEGATIVE._replace(wanted="a number from 0 up, cv or cv1se", words=("cv", "cv1se"))
_WHOLE = Numbers(True, lambda x: True, "a whole number")


class PenaltyOptions(NamedTuple):
    """Penalty"""

    alpha: Annotated[
        float | str | None,
        About(
            "A penalty, or cv to choose the best. cv1se takes the largest that does about as well.",
            _ALPHA,
            "NUMBER|cv|cv1se",
        ),
    ] = None
    l1_ratio: Annotated[float, About("0 is ridge, 1 is lasso.", SHARE)] = 0.0
    standardize: Annotated[bool, About("Penalize coefficients in the data's own units.")] = True
    unpenalized: Annotated[
        Any, About("Leave a term out of the penalty.", metavar="TERM", repeatable=True)
    ] = None
    folds: Annotated[
        int | None,
        About(
            f"The number of folds in cross-validation.  [default: {_FOLDS}]", count(2, limits.FOLDS)
        ),
    ] = None

    @property
    def is_chosen(self) -> bool:
        """Whether held-out rows choose the penalty."""
        return isinstance(self.alpha, str)

    @property
    def fold_count(self) -> int:
        return (self.folds or _FOLDS) if self.is_chosen else 0

    @property
    def unpenalized_names(self) -> list[str]:
        names = self.unpenalized
        if names is None:
            return []
        is_several = isinstance(names, Iterable) and not isinstance(names, str)
        names = list(names) if is_several else [names]
        if not all(isinstance(name, str) for name in names):
            raise UsageError(f"{option('unpenalized')} takes the names of terms, such as 'x1'.")
        return list(map(str, names))

    def check_width(self, columns: int) -> None:
        """Refuse too many columns of numbers, before any sums are taken of them."""
        if columns > limits.DENSE_COEFFICIENTS and not self.alpha:
            raise PureregError(
                f"The model has {columns:,} columns, and the limit is "
                f"{limits.DENSE_COEFFICIENTS:,} without a penalty. Leave some out, or add one "
                f"with {option('alpha', 'cv')}."
            )

    def check(self) -> None:
        if self.alpha is None:
            refuse_unused(self, ["l1_ratio", "standardize"], option("alpha"))
        if self.unpenalized_names and self.alpha is None:
            raise UsageError(f"{option('unpenalized')} has no effect without {option('alpha')}.")
        if not self.is_chosen:
            refuse_unused(self, ["folds"], option("alpha", "cv"))


class HoldoutOptions(NamedTuple):
    """Held-out rows"""

    test: Annotated[Any, About("Also score the model on this file.", metavar="FILE")] = None
    split: Annotated[
        Any, About("Hold rows out and score them. 60/20/20 adds validation.", metavar="80/20")
    ] = None
    fold_by: Annotated[
        Any, About("Keep each group's rows together in folds and in a split.", metavar="COLUMN")
    ] = None
    seed: Annotated[int, About("The seed of a split and of cross-validation.", _WHOLE)] = 0

    @property
    def shares(self) -> tuple[int, ...]:
        """The split's percentages."""
        if self.split is None:
            return ()
        try:
            parts = self.split.split("/") if isinstance(self.split, str) else list(self.split)
            shares = [float(part) for part in parts]
            if math.isclose(sum(shares), 1):
                shares = [100 * share for share in shares]
            whole = tuple(map(round, shares))
        except (TypeError, ValueError, OverflowError):
            shares, whole = [], ()
        exact = all(map(math.isclose, shares, whole))
        if not (exact and len(whole) in (2, 3) and min(whole) > 0 and sum(whole) == 100):
            raise UsageError(
                f"{option('split')} takes whole percentages that add up to 100: 80/20 or 60/20/20."
            )
        return whole

    @property
    def sides(self) -> dict[Side, Any]:
        return {Side.FOLD_BY: self.fold_by}

    def check(self, penalty: PenaltyOptions) -> None:
        if not (penalty.is_chosen or self.shares):
            needed = f"{option('split')} or {option('alpha', 'cv')}"
            refuse_unused(self, ["seed"], needed)
            if self.fold_by is not None:
                raise UsageError(f"{option('fold_by')} has no effect without {needed}.")
        if penalty.alpha == "cv1se" and len(self.shares) == 3:
            raise UsageError(
                f"{option('alpha', 'cv1se')} needs the spread over folds, and validation rows have "
                f"none. Use {option('alpha', 'cv')}, or a split in two."
            )
        if penalty.folds and len(self.shares) == 3:
            raise UsageError(f"{option('folds')} has no effect, as the validation rows choose.")
        if self.test is not None and self.split is not None:
            raise UsageError(f"Give {option('test')} or {option('split')}, not both.")
