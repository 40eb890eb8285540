"""What a plot shows."""

from typing import Annotated, NamedTuple

from purereg.options.declaration import (
    About,
)


class PlotOptions(NamedTuple):
    """Plot"""

    kind: Annotated[
        str | None,
        About(
            "[default: the one that suits the model]",
            ("fit", "surface", "residuals", "cost", "path", "roc", "learning"),
        ),
    ] = None
