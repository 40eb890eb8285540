"""Writing a figure to the file that `-o` names."""

import os
import warnings
from collections.abc import Callable
from typing import Any

from purereg.cli.terminal import say_notes
from purereg.errors import UsageError
from purereg.libraries import require
from purereg.output import atomic_output

_FORMATS = ("png", "svg", "pdf")
_MOST_WARNINGS = 3


def check_image(path: str) -> None:
    """Call this before the work, to fail early."""
    if _ending(path) not in _FORMATS:
        raise UsageError("The image's name must end in .png, .svg or .pdf.")
    require("matplotlib", "plot", "Plotting")


def save_image(draw: Callable[[], Any], path: str) -> None:
    """Warnings in drawing and saving, such as on letters that the font lacks, become notes."""
    with warnings.catch_warnings(record=True) as caught:
        figure = draw()
        with atomic_output(path) as file:
            figure.savefig(file, format=_ending(path))
    say_notes(list(dict.fromkeys(str(warning.message) for warning in caught))[:_MOST_WARNINGS])


def _ending(path: str) -> str:
    return os.path.splitext(path)[1].lower().lstrip(".")
