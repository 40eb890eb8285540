"""PyTorch under the Array API standard's names, as far as the kernels use them."""

from types import SimpleNamespace
from typing import Any

import torch


def _astype(tensor: Any, dtype: Any, copy: bool = True) -> Any:
    return tensor.to(dtype, copy=copy)


def _nonzero(tensor: Any) -> Any:
    return torch.nonzero(tensor, as_tuple=True)


def _take(tensor: Any, positions: Any, axis: int) -> Any:
    return torch.index_select(tensor, axis, positions)


namespace = SimpleNamespace(**vars(torch))
namespace.astype = _astype
namespace.matvec = torch.mv
namespace.max = torch.amax
namespace.min = torch.amin
namespace.nonzero = _nonzero
namespace.permute_dims = torch.permute
namespace.take = _take
