"""The shared array kernels on PyTorch, in float64, on the CPU or another device."""

import warnings
from typing import Any

import torch

from purereg.backend_kit import PureregError
from purereg_arrays import ArrayBackend


class TorchBackend(ArrayBackend):
    name = "torch"
    xp = torch
    # A call costs several microseconds, so blocks are larger than NumPy's.
    block_entries = 1 << 18

    def __init__(self, device: str | None = None) -> None:
        self.device = device or "cpu"
        try:
            torch.ones(1, dtype=torch.float64, device=self.device).sum().item()
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            reason = str(error).partition("\n")[0].partition(". ")[0]
            raise PureregError(
                f"The device '{device}' is absent or has no float64 ({reason}). "
                "Leave out --device to run on the CPU."
            ) from None
        if torch.device(self.device).type != "cpu":
            self.block_entries = 1 << 24

    def _convert(self, data: Any) -> Any:
        if isinstance(data, torch.Tensor):
            return data.detach().to(self.device)
        if data.dtype != "float64" or min(data.strides) < 0:
            data = data.astype("float64", order="C")
        elif not data.flags.writeable:
            # PyTorch warns that it could write to the array. No kernel writes to its input.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)
                return torch.as_tensor(data, device=self.device)
        return torch.as_tensor(data, device=self.device)

    def source(self, matrix: Any) -> Any:
        tensor = super().source(matrix)
        return self.vector(tensor) if tensor.dtype == torch.bool else tensor
