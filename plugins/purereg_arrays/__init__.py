"""A whole backend from any library that follows the Array API standard."""

from purereg_arrays.backend import ArrayBackend
from purereg_arrays.library import Library

__all__ = ["ArrayBackend", "Library"]
