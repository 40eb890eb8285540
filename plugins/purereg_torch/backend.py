"""The shared array kernels on PyTorch, in float64, on the CPU or another device."""

import warnings
from functools import cache
from typing import Any

import torch

from purereg.backend_kit import Matrix, PureregError, guard_torch_after_fork, on_host, option
from purereg_arrays import ArrayBackend, Library
from purereg_arrays.numpy_like import NumpyLike
from purereg_torch.namespace import namespace

_CPU = torch.device("cpu")
# Every operation that the kernels use takes these beside float64.
_MIXING_TYPES = (torch.float64, torch.float32, torch.int64)
_REFUSALS = (RuntimeError, AssertionError, TypeError, ImportError)


class TorchLibrary(NumpyLike):
    """Each new tensor is given its device, so torch's default device has no say."""

    # A call costs several microseconds, so blocks are larger than NumPy's.
    block_entries = 1 << 18

    def __enter__(self) -> "TorchLibrary":
        guard_torch_after_fork()
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def source(self, matrix: Matrix) -> Any:
        data = matrix.data
        if type(data) is list:
            return self.floats(data).reshape(matrix.shape[::-1]).T
        tensor = data if isinstance(data, torch.Tensor) else _shared(on_host(data))
        if tensor.requires_grad or tensor.device != self.device:
            tensor = tensor.detach().to(self.device)
        return tensor if tensor.dtype in _MIXING_TYPES else tensor.double()

    def rows_at(self, array: Any, positions: Any) -> Any:
        # For a vector, `index_select` is the quicker.
        return array.index_select(0, positions) if array.ndim == 1 else array[positions]

    def array(self, matrix: Matrix) -> Any:
        return self.source(matrix).double()


class AcceleratorLibrary(TorchLibrary):
    block_entries = 1 << 24

    # On a GPU, `bincount` adds its weights in an order that changes from run to run.
    group_adder = Library.group_adder
    column_batches = Library.column_batches
    from_batches = Library.from_batches
    group_sizes = Library.group_sizes


class TorchBackend(ArrayBackend):
    name = "torch"
    namespace = namespace

    def __init__(self, device: str | None = None) -> None:
        self._device = None if device is None else _resolved(device)
        self.device = None if device is None else str(self._device)

    def library(self, *operands: Any) -> Library:
        device = self._device or _device_of(operands)
        return (TorchLibrary if device == _CPU else AcceleratorLibrary)(namespace, device)


def _resolved(name: str) -> torch.device:
    """The device with its number: a bare `cuda` would mean another in each thread."""
    try:
        sample = torch.ones(1, dtype=torch.float64, device=name)
        sample.sum().item()
    except _REFUSALS as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise PureregError(
            f"The device '{name}' is absent or has no float64 ({reason}). "
            f"Leave out {option('device')} to run where the data is."
        ) from None
    return sample.device


def _device_of(operands: tuple[Any, ...]) -> torch.device:
    """The first accelerator that holds an operand and has float64, or else the CPU."""
    for operand in operands:
        data = getattr(operand, "data", None)
        if isinstance(data, torch.Tensor) and not data.is_cpu and _has_float64(data.device):
            return data.device
    return _CPU


@cache
def _has_float64(device: torch.device) -> bool:
    try:
        torch.ones(1, dtype=torch.float64, device=device).sum()
    except _REFUSALS:
        return False
    return True


def _shared(array: Any) -> torch.Tensor:
    """A NumPy array as a tensor, copied only where torch cannot address it."""
    whole_steps = all(step >= 0 and step % array.itemsize == 0 for step in array.strides)
    if array.dtype != "float64" or not (whole_steps and array.flags.aligned):
        return torch.from_numpy(array.astype("float64", order="C"))
    if array.flags.writeable:
        return torch.from_numpy(array)
    # PyTorch warns that it could write to the array. No kernel writes to its input.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return torch.from_numpy(array)
