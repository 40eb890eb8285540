"""Everything that a plugin may import from purereg. The bundled plugins use nothing else."""

from purereg.algebra import Backend, Matrix, PythonBackend
from purereg.algebra.arrays import float64_enabled, on_host
from purereg.algebra.double import two_product, two_sum
from purereg.algebra.protocol import Panels, Shift
from purereg.algebra.pure.backend import LEAST_CURVATURE
from purereg.algebra.pure.descent import shrink, sweep
from purereg.algebra.pure.elementwise import check as check_operation
from purereg.algebra.tensors import guard_torch_after_fork
from purereg.data.chunk import Categories, RawColumn
from purereg.data.fast_reader import FastReader
from purereg.errors import PureregError, option
from purereg.libraries import require
from purereg.threads import available_threads, map_in_threads

__all__ = [
    "LEAST_CURVATURE",
    "Backend",
    "Categories",
    "FastReader",
    "Matrix",
    "Panels",
    "PureregError",
    "PythonBackend",
    "RawColumn",
    "Shift",
    "available_threads",
    "check_operation",
    "float64_enabled",
    "guard_torch_after_fork",
    "map_in_threads",
    "on_host",
    "option",
    "require",
    "shrink",
    "sweep",
    "two_product",
    "two_sum",
]
