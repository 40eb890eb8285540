"""Linear and logistic regression that is right on any data and runs wherever Python does.

model = purereg.fit("houses.csv", "price ~ area + town")
print(model.summary())
model.predict({"area": [80, 120], "town": ["Bergen", "Oslo"]})
"""

from purereg.algebra import Backend, Matrix, PythonBackend
from purereg.api import fit, fit_arrays, load, normalize
from purereg.errors import PureregError
from purereg.model import Model
from purereg.plugins import get_backend
from purereg.version import __version__

__all__ = [
    "Backend",
    "Matrix",
    "Model",
    "PureregError",
    "PythonBackend",
    "__version__",
    "fit",
    "fit_arrays",
    "get_backend",
    "load",
    "normalize",
]
