"""How a model is applied to rows."""

from typing import Annotated, NamedTuple

from purereg.options.declaration import (
    LEVEL,
    SHARE,
    About,
)

_THRESHOLD = About(
    "The probability from which the positive class is chosen.  [default: above 0.5]", SHARE, "P"
)


class PredictionOptions(NamedTuple):
    """Prediction"""

    interval: Annotated[
        str | None,
        About(
            "Add lower and upper: for the mean, or for one new value.", ("confidence", "prediction")
        ),
    ] = None
    level: Annotated[
        float | None, About("The interval's confidence level.  [default: the fit's]", LEVEL)
    ] = None
    unknown: Annotated[
        str, About("What a category that the model has not seen gives.", ("error", "empty"))
    ] = "error"
    threshold: Annotated[float | None, _THRESHOLD] = None


class ScoreOptions(NamedTuple):
    """Scoring"""

    threshold: Annotated[float | None, _THRESHOLD] = None
