"""Importing optional libraries, with a true message where one is absent, too old or broken."""

import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from purereg.errors import PureregError, one_line

# As the extras declare them. Reading the installed metadata would slow every start.
OLDEST = {
    "dask": "2025.1",
    "distributed": "2025.1",
    "fastexcel": "0.15.1",
    "matplotlib": "3.9",
    "narwhals": "2",
    "numba": "0.60",
    "numpy": "2",
    "polars": "1.30",
    "pyarrow": "18",
    "sklearn": "1.6",
    "torch": "2.4",
}
_USED_WITH = {"numba": "numpy"}


def require(library: str, extra: str, purpose: str) -> Any:
    """Import an optional library or one of its modules, or say how to get it."""
    package = library.partition(".")[0]
    found = str(getattr(_imported(package, extra, purpose), "__version__", ""))
    oldest = OLDEST.get(package)
    # A build from an untagged source calls itself 0, or nothing.
    if oldest and any(_release(found)) and _release(found) < _release(oldest):
        raise PureregError(
            f"{purpose} needs {package} {oldest} or newer, and {found} is installed. "
            f'Upgrade it with: pip install "purereg[{extra}]"'
        )
    if package in _USED_WITH:
        require(_USED_WITH[package], extra, purpose)
    return _imported(library, extra, purpose)


def _imported(module: str, extra: str, purpose: str) -> Any:
    try:
        if module == "matplotlib" and module not in sys.modules:
            return _import_matplotlib()
        return import_module(module)
    except Exception as error:  # importing runs foreign code: anything can go wrong
        package = module.partition(".")[0]
        if isinstance(error, ModuleNotFoundError) and error.name == package:
            raise PureregError(
                f"{purpose} needs {package}, which is not installed. "
                f'Install it with: pip install "purereg[{extra}]"'
            ) from None
        raise PureregError(
            f"{purpose} needs {package}, which is installed but fails to import: "
            f"{type(error).__name__}: {one_line(str(error).strip())}"
        ) from error


def _import_matplotlib() -> Any:
    """Its import fails if MPLBACKEND names a display that it lacks, and our figures need none.

    Jupyter sets that variable for every program that it starts, in whatever environment.
    """
    display = os.environ.pop("MPLBACKEND", None)
    try:
        matplotlib = import_module("matplotlib")
    finally:
        if display is not None:
            os.environ["MPLBACKEND"] = display
    if display:
        with suppress(ValueError):  # a display that exists still serves the caller's own figures
            matplotlib.rcParams["backend"] = display
    return matplotlib


def _release(version: str) -> list[int]:
    """The leading numbers of a version such as 2.4.0rc1+cpu."""
    leading = re.split(r"[^\d.]", version)[0]
    return [int(number) for number in leading.split(".") if number]
