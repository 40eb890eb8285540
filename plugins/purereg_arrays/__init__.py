"""Kernels written once over an array namespace, for the numpy, numba and torch backends."""

from purereg_arrays.backend import ArrayBackend

__all__ = ["ArrayBackend"]
