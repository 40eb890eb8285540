"""Every option, declared once. A group's docstring heads it in the command line's help."""

import math
from typing import Annotated, Any, NamedTuple

from purereg import limits
from purereg.errors import UsageError, option
from purereg.families import FAMILIES
from purereg.options.declaration import NOT_NEGATIVE, POSITIVE, About, Numbers, count

_ITERATIONS, _FOLDS = 10_000, 5
_LEVEL = Numbers(False, lambda x: 0 < x < 1, "a number between 0 and 1, such as 0.95")
_ALPHA = NOT_NEGATIVE._replace(wanted="a number from 0 up, or cv", words=("cv",))
_SHARE = Numbers(False, lambda x: 0 <= x <= 1, "a number from 0 to 1")
_WHOLE = Numbers(True, lambda x: True, "a whole number")


class ModelOptions(NamedTuple):
    """Model"""

    family: Annotated[
        str, About("The response's distribution. binomial is logistic regression.", FAMILIES)
    ] = "gaussian"
    positive: Annotated[
        Any, About("The class that counts as 1.  [default: the later]", metavar="CLASS")
    ] = None
    weights: Annotated[
        Any, About("Precision weights. Rows of weight 0 are left out.", metavar="COLUMN")
    ] = None


class DescentOptions(NamedTuple):
    """Solver"""

    solver: Annotated[
        str, About("The closed form or Newton's method, or gradient descent.", ("direct", "gd"))
    ] = "direct"
    learning_rate: Annotated[
        float | None, About("The step of plain descent.  [default: automatic]", POSITIVE)
    ] = None
    iterations: Annotated[
        int | None, About(f"Of descent.  [default: {_ITERATIONS}]", count(1, limits.ITERATIONS))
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


class PenaltyOptions(NamedTuple):
    """Penalty"""

    alpha: Annotated[
        float | str | None, About("A penalty, or cv to choose one.", _ALPHA, "NUMBER|cv")
    ] = None
    l1_ratio: Annotated[float, About("0 is ridge, 1 is lasso.", _SHARE)] = 0.0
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


class InferenceOptions(NamedTuple):
    """Inference"""

    errors: Annotated[
        str,
        About("Standard errors: hc1 and hc3 allow unequal variances.", ("classical", "hc1", "hc3")),
    ] = "classical"
    cluster: Annotated[
        Any, About("Cluster the standard errors by this column.", metavar="COLUMN")
    ] = None
    level: Annotated[float, About("Of intervals.", _LEVEL)] = 0.95
    vif: Annotated[bool, About("Add variance inflation factors.")] = False
    standardized: Annotated[bool, About("Add standardized coefficients.")] = False

    @property
    def kind(self) -> str:
        return self.errors if self.cluster is None else "cluster"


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


class PredictionOptions(NamedTuple):
    """Prediction"""

    interval: Annotated[
        str | None,
        About(
            "Add lower and upper: for the mean, or for one new value.", ("confidence", "prediction")
        ),
    ] = None
    level: Annotated[float | None, About("Of the interval.  [default: the fit's]", _LEVEL)] = None
    unknown: Annotated[
        str, About("What a category that the model has not seen gives.", ("error", "empty"))
    ] = "error"


class PlotOptions(NamedTuple):
    """Plot"""

    kind: Annotated[
        str | None,
        About(
            "[default: the one that suits the model]",
            ("fit", "surface", "residuals", "cost", "path", "roc"),
        ),
    ] = None


class ReadingOptions(NamedTuple):
    """Reading"""

    delimiter: Annotated[str | None, About("The separator, or tab or space.", metavar="CHAR")] = (
        None
    )
    decimal: Annotated[str | None, About("The decimal mark: . or ,", metavar="CHAR")] = None
    thousands: Annotated[str | None, About("The thousands separator.", metavar="CHAR")] = None
    encoding: Annotated[
        str | None, About("Such as cp1252 or utf-16.  [default: utf-8]", metavar="NAME")
    ] = None
    skip: Annotated[int | None, About("Lines to skip at the top.", count(0), "N")] = None
    skip_lines: Annotated[Any, About("Lines to leave out. -1 is the last.", metavar="2,5-9,-1")] = (
        None
    )
    header: Annotated[bool | None, About("Whether the first row names the columns.")] = None
    sheet: Annotated[
        str | None, About("Of a workbook.  [default: the first with cells]", metavar="NAME")
    ] = None
    na: Annotated[Any, About("A marker of missing values.", metavar="TEXT", repeatable=True)] = None
    date_format: Annotated[
        str | None, About("For dates that are not ISO, such as %d/%m/%Y.", metavar="FORMAT")
    ] = None


class BackendOptions(NamedTuple):
    """Backend"""

    backend: Annotated[
        Any,
        About(
            "python, numpy, numba, torch, or another plugin.  [default: PUREREG_BACKEND or python]",
            metavar="NAME",
        ),
    ] = None
    device: Annotated[str | None, About("For torch: cpu, cuda, cuda:1, ...", metavar="NAME")] = None


class CoreOptions(NamedTuple):
    """Cores"""

    jobs: Annotated[int | None, About("Cores to use.  [default: all]", count(1), "N")] = None
    scheduler: Annotated[Any, About("Run on this Dask cluster.", metavar="ADDRESS")] = None
