"""What PyTorch's tensors need beyond other arrays, on any backend. Nothing here imports torch."""

import os
import sys
from functools import cache
from typing import Any

_IMPORTING_PROCESS = os.getpid()
# Linux sets this flag on a process that was forked and has started no program since.
_FORKED_FLAG, _FLAGS_FIELD = 0x40, 6


def is_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def tensor_on_host(tensor: Any) -> Any:
    """The values as a NumPy array. NumPy lacks the narrowest kinds of float, such as bfloat16."""
    narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if narrow else tensor).numpy(force=True)


def own_copy(tensor: Any) -> Any:
    """The tensor to pickle: a slice would take along all the storage that it was cut from."""
    tensor = tensor.detach()
    return tensor.clone() if tensor.untyped_storage().nbytes() > tensor.nbytes else tensor


def guard_torch_after_fork() -> None:
    """A fork leaves torch's threads behind, and torch would wait for them for ever."""
    if _is_forked(os.getpid()) and sys.modules["torch"].get_num_threads() > 1:
        sys.modules["torch"].set_num_threads(1)


@cache
def _is_forked(process: int) -> bool:
    if process != _IMPORTING_PROCESS:
        return True
    try:
        with open("/proc/self/stat", "rb") as status:
            fields = status.read().rpartition(b")")[2].split()
    except OSError:
        return False
    return bool(int(fields[_FLAGS_FIELD]) & _FORKED_FLAG)
