"""`Matrix`, the `Backend` protocol, and the backend written in pure Python."""

from purereg.algebra.matrix import Matrix
from purereg.algebra.protocol import Backend
from purereg.algebra.pure import PYTHON, PythonBackend

__all__ = ["PYTHON", "Backend", "Matrix", "PythonBackend"]
