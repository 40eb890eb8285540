"""The default backend: lists of floats, with every inner loop in a C builtin."""

from purereg.algebra.pure.backend import PYTHON, PythonBackend

__all__ = ["PYTHON", "PythonBackend"]
