"""Figures of a model, drawn with matplotlib from a sample of the data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from purereg.algebra import Backend
from purereg.libraries import require
from purereg.model.saved import Saved

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    saved: Saved,
    data: Any,
    y: Any,
    kind: str | None,
    names: Sequence[str],
    options: dict[str, Any],
    backend: Backend | None,
    titles: Sequence[str] = (),
) -> "Figure":
    """`data` is a table, or models to draw beside this one, in which case `titles` name them all.

    `names` are the inputs to show, and `options` say how to read the data.
    """
    # Workers import this package to draw a sample, and need no matplotlib for that.
    require("matplotlib", "plot", "Plotting")
    from purereg.plots.choice import draw
    from purereg.plots.subject import Subject

    return draw(Subject.of(saved, data, names, titles), kind, y, options, backend)
