"""The penalty, and the rows that are held out to choose or score a model by."""

import math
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
_ALPHA = NOT_NEGATIVE._replace(wanted="a number from 0 up, or cv", words=("cv",))
_WHOLE = Numbers(True, lambda x: True, "a whole number")


class PenaltyOptions(NamedTuple):
    """Penalty"""

    alpha: Annotated[
        float | str | None, About("A penalty, or cv to choose one.", _ALPHA, "NUMBER|cv")
    ] = None
    l1_ratio: Annotated[float, About("0 is ridge, 1 is lasso.", SHARE)] = 0.0
    standardize: Annotated[bool, About("Penalize coefficients in the data's own units.")] = True
    folds: Annotated[
        int | None, About(f"Of cross-validation.  [default: {_FOLDS}]", count(2, limits.FOLDS))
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
        return []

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
        if not self.is_chosen:
            refuse_unused(self, ["folds"], option("alpha", "cv"))


class HoldoutOptions(NamedTuple):
    """Held-out rows"""

    test: Annotated[Any, About("Also score the model on this file.", metavar="FILE")] = None
    split: Annotated[
        Any, About("Hold rows out and score them. 60/20/20 adds validation.", metavar="80/20")
    ] = None
    seed: Annotated[int, About("For a split and for cross-validation.", _WHOLE)] = 0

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
        return {}

    def check(self, penalty: PenaltyOptions) -> None:
        if not (penalty.is_chosen or self.shares):
            refuse_unused(self, ["seed"], f"{option('split')} or {option('alpha', 'cv')}")
        if penalty.folds and len(self.shares) == 3:
            raise UsageError(f"{option('folds')} has no effect, as the validation rows choose.")
        if self.test is not None and self.split is not None:
            raise UsageError(f"Give {option('test')} or {option('split')}, not both.")
