"""NumPy's namespace, with methods in place of functions, whose dispatch costs a microsecond."""

from types import SimpleNamespace

import numpy as np

_METHODS = ("all", "any", "astype", "clip", "max", "min", "nonzero", "reshape", "sum")

namespace = SimpleNamespace(**vars(np))
vars(namespace).update({name: getattr(np.ndarray, name) for name in _METHODS})
namespace.matvec = np.ndarray.dot
namespace.permute_dims = np.ndarray.transpose
namespace.linalg = SimpleNamespace(**{**vars(np.linalg), "diagonal": np.ndarray.diagonal})
