"""Linear and generalized linear regression that is right on any data and runs wherever Python does.

model = purereg.fit("houses.csv", "price ~ area + town")
print(model.summary())
model.predict({"area": [80, 120], "town": ["Bergen", "Oslo"]})
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from purereg.version import __version__

# A copied folder or a single file meets no installer that would check this.
if sys.version_info < (3, 10):  # noqa: UP036
    raise ImportError(f"purereg needs Python 3.10 or newer, and this is {sys.version.split()[0]}.")

if TYPE_CHECKING:
    from purereg import textbook
    from purereg.algebra import Backend, Matrix, PythonBackend
    from purereg.api import fit, fit_arrays, load, normalize
    from purereg.descents import descend
    from purereg.errors import PureregError
    from purereg.groups.groups import Groups
    from purereg.model.model import Model, compare
    from purereg.plugins import get_backend

__all__ = [
    "Backend",
    "Groups",
    "Matrix",
    "Model",
    "PureregError",
    "PythonBackend",
    "__version__",
    "compare",
    "descend",
    "fit",
    "fit_arrays",
    "get_backend",
    "load",
    "normalize",
    "textbook",
]

# Names load on first use, so that worker processes and plugins import only what they need.
_HOMES = {"Model": "model.model", "PureregError": "errors", "get_backend": "plugins"}
_HOMES |= dict.fromkeys(["Backend", "Matrix", "PythonBackend"], "algebra")
_HOMES |= dict.fromkeys(["fit", "fit_arrays", "load", "normalize"], "api")
_HOMES |= {"Groups": "groups.groups", "descend": "descents", "compare": "model.model"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "textbook":
            return import_module("purereg.textbook")
        if name not in _HOMES:
            raise AttributeError(f"module 'purereg' has no attribute '{name}'")
        globals()[name] = getattr(import_module(f"purereg.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
