"""What every figure shares: its frame, colours, caption, and text that stays literal."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.figure import Figure

from purereg.errors import one_line

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#555555"
_LONGEST_LABEL = 70


class NotebookFigure(Figure):
    """Shows in a notebook without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def literal(text: str, longest: int = _LONGEST_LABEL) -> str:
    """matplotlib would typeset what stands between dollar signs."""
    text = one_line(text)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def new_figure(
    title: str, remarks: Iterable[str] = (), size: tuple[float, float] = (7.5, 5)
) -> Figure:
    figure = NotebookFigure(figsize=size, dpi=130, layout="constrained")
    figure.suptitle(literal(title, int(size[0] * 11)), fontsize=11)
    lines = textwrap.wrap(" ".join(filter(None, remarks)), int(size[0] * 15), max_lines=4)
    if lines:
        figure.supxlabel("\n".join(literal(line, 400) for line in lines), fontsize=8, color=GREY)
    return figure


def label(axes: Any, x: str, y: str, title: str = "") -> None:
    axes.set_xlabel(literal(x))
    axes.set_ylabel(literal(y, 50))
    axes.set_title(title, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    axes.set_axisbelow(True)


def points(axes: Any, x: Sequence[Any], y: Sequence[float], colour: str, count: int) -> None:
    """Smaller and fainter, the more of them the figure has."""
    size, alpha = (22, 0.7) if count < 200 else (12, 0.45) if count < 1500 else (6, 0.3)
    axes.scatter(x, y, s=size, alpha=alpha, color=colour, linewidths=0)


def legend(axes: Any, entries: list[tuple[Any, str]], title: str = "") -> None:
    # Labels are set afterwards, as matplotlib hides those that start with an underscore.
    handles = [handle for handle, _ in entries]
    box = axes.legend(
        handles, ["-"] * len(entries), title=literal(title, 30), fontsize=9, framealpha=0.85
    )
    for text, (_, name) in zip(box.get_texts(), entries):
        text.set_text(literal(name, 50))
