"""Reading the arrays that a `Matrix` may hold.

They are of two kinds. Standard arrays follow the Array API, whose functions lie in a namespace.
All others, NumPy's and PyTorch's among them, have NumPy's methods and its indexing.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from purereg.algebra.tensors import is_tensor, tensor_on_host

Picked = slice | list[int]

_DLPACK_CPU = 1


class _Standards(dict[type, bool]):
    """Which types of array are standard ones. Every reading asks, so each is judged once."""

    def __missing__(self, kind: type) -> bool:
        numpy_like = hasattr(kind, "__array_interface__")
        return self.setdefault(kind, hasattr(kind, "__array_namespace__") and not numpy_like)


IS_STANDARD = _Standards()


def float64_enabled() -> AbstractContextManager[Any]:
    """JAX rounds to float32 unless told not to. This tells it, for one thread and one block."""
    jax = sys.modules.get("jax")
    if jax is None:
        return nullcontext()
    switch = jax.enable_x64 if hasattr(jax, "enable_x64") else jax.experimental.enable_x64
    context: AbstractContextManager[Any] = switch(True)
    return context


def on_host(array: Any) -> Any:
    """The values as a NumPy array, which may share the array's memory."""
    import numpy

    if is_tensor(array):
        return tensor_on_host(array)
    if IS_STANDARD[type(array)]:
        return _exported(array)
    if hasattr(array, "__array__"):
        return numpy.asarray(array)
    return numpy.array(array.tolist(), dtype=float).reshape(array.shape)


def _exported(array: Any) -> Any:
    import numpy

    xp = array.__array_namespace__()
    if xp.isdtype(array.dtype, "real floating") and array.dtype != xp.float64:
        array = xp.astype(array, xp.float32)  # NumPy lacks the narrowest floats, such as bfloat16
    try:
        if array.__dlpack_device__()[0] == _DLPACK_CPU:
            return numpy.from_dlpack(array)
        return numpy.from_dlpack(array, device="cpu")
    except BufferError:  # DLPack cannot describe an array that is spread over several devices
        return numpy.asarray(array)


def _with_methods(array: Any) -> Any:
    return on_host(array) if IS_STANDARD[type(array)] else array


def rows(array: Any) -> list[list[Any]]:
    lists: list[list[Any]] = _with_methods(array).tolist()
    return lists


def columns(array: Any) -> list[list[Any]]:
    lists: list[list[Any]] = _with_methods(array).T.tolist()
    return lists


def column(array: Any, position: int) -> list[Any]:
    if IS_STANDARD[type(array)]:
        return columns(picked(array, slice(None), slice(position, position + 1 or None)))[0]
    values: list[Any] = array[:, position].tolist()
    return values


def diagonal(array: Any) -> list[Any]:
    values: list[Any] = _with_methods(array).diagonal().tolist()
    return values


def total(array: Any) -> float:
    """The sum of all entries, added in float64."""
    if IS_STANDARD[type(array)]:
        xp = array.__array_namespace__()
        with float64_enabled():
            return float(xp.sum(xp.astype(array, xp.float64, copy=False)))
    return float(array.sum(dtype=float) if hasattr(array, "__dlpack__") else array.sum())


def running_sums(array: Any) -> Any:
    return _with_methods(array).cumsum(0)


def reshaped(array: Any, shape: tuple[int, ...]) -> Any:
    if not IS_STANDARD[type(array)]:
        return array.reshape(shape)
    with float64_enabled():
        return array.__array_namespace__().reshape(array, shape)


def picked(array: Any, rows: Picked, columns: Picked) -> Any:
    if not IS_STANDARD[type(array)]:
        return array[rows][:, columns]
    with float64_enabled():
        return _picked_along(_picked_along(array, rows, 0), columns, 1)


def _picked_along(array: Any, key: Picked, axis: int) -> Any:
    """The standard has no lists as indices, and no slices that reach past the end."""
    everything = range(array.shape[axis])
    if isinstance(key, list):
        xp, positions = array.__array_namespace__(), [everything[i] for i in key]
        return xp.take(array, xp.asarray(positions, dtype=xp.int64, device=array.device), axis=axis)
    kept = everything[key]
    if kept == everything:
        return array
    within = slice(kept[0], kept[-1] + 1, kept.step) if kept else slice(0, 0)
    return array[:, within] if axis else array[within, :]
