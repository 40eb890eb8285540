"""A column of a `Matrix` as a library's one-dimensional array."""

import sys
from contextlib import suppress
from typing import Any

from purereg.algebra.arrays import IS_STANDARD, float64_enabled, on_host
from purereg.algebra.matrix import Matrix
from purereg.algebra.tensors import is_tensor


def own_vector(column: Matrix) -> Any:
    """A column that wraps an array, with that array's type of number and NumPy's methods."""
    array = column.data
    return (on_host(array) if IS_STANDARD[type(array)] else array)[:, 0]


def vector_like(like: Any, column: Matrix) -> Any:
    """The column as a float64 vector of the same library as `like`, and on its device."""
    if type(column.data) is type(like):
        values = column.data[:, 0]
    else:
        values = column.column() if column.in_lists else on_host(column.data)[:, 0].copy()
    if is_tensor(like):
        torch = sys.modules["torch"]
        return torch.as_tensor(values, dtype=torch.float64, device=like.device)
    xp = like.__array_namespace__()
    with float64_enabled():
        vector = xp.asarray(values, dtype=xp.float64)
        with suppress(ValueError):  # that device has no float64, or is several devices
            vector = vector.to_device(like.device)
    return vector
