"""The backend `auto`: the bundled one that should finish a job first, start-up included."""

import math
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from purereg.algebra import PYTHON, Backend
from purereg.algebra.tensors import is_tensor
from purereg.data.sources import file_names, is_dask
from purereg.errors import PureregError, option
from purereg.plugins import get_backend

# A cell and its separator take about this much of a text file, and packing saves three quarters.
_BYTES_A_CELL, _PACKING = 8, 4
_PACKED = (".gz", ".parquet", ".pq", ".xlsx", ".xlsm")
# Streams and lazy collections do not tell their size. Importing NumPy loses a small job a tenth
# of a second, and going without it could lose a large one minutes.
_UNTOLD_CELLS = 1_000_000


class BreakEven(NamedTuple):
    """From how many cells a backend makes up for starting, by how much of it is loaded.

    Each lies between the sizes measured for least squares and for a logistic fit, which repays a
    start about ten times sooner.
    """

    name: str
    from_nothing: int
    library_imported: int
    in_use: int

    def cells(self) -> int:
        if f"purereg_{self.name}.backend" in sys.modules:
            return self.in_use
        return self.library_imported if self.name in sys.modules else self.from_nothing


# The fastest first. numba is measured against numpy, and the others against python.
BREAK_EVENS = (
    BreakEven("numba", from_nothing=100_000_000, library_imported=50_000_000, in_use=2_000),
    BreakEven("numpy", from_nothing=250_000, library_imported=100_000, in_use=2_000),
    BreakEven("torch", from_nothing=5_000_000, library_imported=100_000, in_use=5_000),
)


def automatic_backend(data: Any, device: str | None = None) -> tuple[Backend, str]:
    """The backend for this data, and a note that says which it is."""
    if device not in (None, "cpu") or (device is None and _on_accelerator(data)):
        backend, reason = get_backend("torch", device), "as only it runs on that device"
    else:
        cells = job_cells(data)
        backend = backend_for(_UNTOLD_CELLS if cells is None else cells, device)
        reason = (
            "for data of unknown size" if cells is None else f"for about {_rounded(cells)} cells"
        )
    return backend, f"{option('backend', 'auto')} chose the {backend.name} backend, {reason}."


def backend_for(cells: int, device: str | None = None) -> Backend:
    for candidate in BREAK_EVENS:
        if cells >= candidate.cells():
            with suppress(PureregError):  # its library is absent, too old or broken
                return get_backend(candidate.name, device)
    return PYTHON


def job_cells(data: Any) -> int | None:
    """Rows × columns, estimated without reading any, or None if only reading would tell."""
    if isinstance(data, str | os.PathLike):
        return _total([_file_cells(name) for name in file_names(data)])
    if isinstance(data, Mapping):
        return sum(_column_cells(column) for column in data.values())
    if isinstance(data, list | tuple):
        if data and isinstance(data[0], str | os.PathLike):
            return _total(list(map(job_cells, data)))
        return len(data) * _column_cells(data[0]) if data else 0
    if is_dask(data) or not hasattr(type(data), "shape"):
        return None
    fields = getattr(data.dtype, "names", None) if hasattr(type(data), "dtype") else None
    return int(math.prod(data.shape)) * (len(fields) if fields else 1)


def _file_cells(name: str) -> int | None:
    if name == "-" or not os.path.isfile(name):
        return None
    packing = _PACKING if name.lower().endswith(_PACKED) else 1
    return os.path.getsize(name) * packing // _BYTES_A_CELL


def _column_cells(values: Any) -> int:
    if hasattr(type(values), "shape") and not is_dask(values):
        return int(math.prod(values.shape))
    return len(values) if hasattr(values, "__len__") and not isinstance(values, str) else 1


def _total(sizes: list[int | None]) -> int | None:
    return None if None in sizes else sum(size or 0 for size in sizes)


def _on_accelerator(data: Any) -> bool:
    columns = data.values() if isinstance(data, Mapping) else [data]
    return any(is_tensor(column) and not column.is_cpu for column in columns)


def _rounded(cells: int) -> str:
    """To two digits, as a file's cells are only estimated."""
    return f"{round(cells, 2 - len(str(cells))):,}"
