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
            "[default: the one that suits the model]",
            _KINDS,
        ),
    ] = None
