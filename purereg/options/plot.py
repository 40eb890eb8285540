"""What a plot shows."""

from typing import Annotated, NamedTuple

from purereg.options.declaration import About

_KINDS = (
    "fit",
    "surface",
    "effects",
    "coefficients",
    "residuals",
    "roc",
    "calibration",
    "learning",
    "cost",
    "path",
)


class PlotOptions(NamedTuple):
    """Plot"""

    kind: Annotated[
        str | None,
        About(
            "What to draw.  [default: what suits the model]",
            _KINDS,
        ),
    ] = None
