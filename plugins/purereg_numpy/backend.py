"""The shared array kernels on NumPy and its BLAS."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from purereg.backend_kit import Matrix, Panels, PythonBackend, sweep
from purereg_arrays import ArrayBackend
from purereg_arrays.numpy_like import NumpyLike
from purereg_numpy.namespace import namespace

_FLOAT = np.dtype("float64")

# glibc gives freed memory back to the system, and each new array then faults its pages in again,
# which takes longer than the arithmetic. Once it has seen a block freed, it keeps twice that much
# (see M_MMAP_THRESHOLD in mallopt(3)). This one is never touched, and is under the cap of 32 MiB.
np.empty(30 << 20, dtype=np.uint8)


class NumpyLibrary(NumpyLike):
    """On small problems calls are the whole cost, so the usual case always comes first."""

    xp, device = namespace, "cpu"
    block_entries = 1 << 16  # a block of shifted rows stays in the second-level cache
    summed_rows = 2048  # OpenBLAS cuts its sums into runs of a few hundred by itself

    def __init__(self) -> None:
        self._quiet = np.errstate(all="ignore")

    def __enter__(self) -> "NumpyLibrary":
        self._quiet.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._quiet.__exit__(None, None, None)

    def source(self, matrix: Matrix) -> Any:
        data = matrix.data
        return data if type(data) is np.ndarray else matrix.__array__()

    def array(self, matrix: Matrix) -> Any:
        data = matrix.data
        if type(data) is np.ndarray and data.dtype == _FLOAT:
            return data
        return np.array(data, _FLOAT).T if type(data) is list and data else super().array(matrix)

    def floats(self, values: Any) -> Any:
        return np.asarray(values, dtype=_FLOAT)

    def zeros(self, *shape: int) -> Any:
        return np.zeros(shape)

    def rows_at(self, array: Any, positions: Any) -> Any:
        # `take` is the quicker, but would first copy an array that is not contiguous.
        return array.take(positions, axis=0) if array.flags.c_contiguous else array[positions]


# For conversions, which need no `with`.
NUMPY = NumpyLibrary()


class NumpyBackend(ArrayBackend):
    name = "numpy"
    namespace = namespace

    def __init__(self, device: str | None = None) -> None:
        PythonBackend.__init__(self, device)  # which refuses all but the CPU

    def library(self, *operands: Any) -> NumpyLibrary:
        return NumpyLibrary()

    def stack(self, panels: Panels) -> Matrix:
        arrays = list(map(NUMPY.array, panels))
        return self.wrap(arrays[0] if len(arrays) == 1 else NUMPY.joined(arrays))

    def level_sums(
        self, panels: Panels, weights: Matrix | None, scores: Matrix | None,
        codes: Matrix, count: int,
    ) -> Matrix:  # fmt: skip
        with self.library() as library:
            columns = library.column_batches(list(map(library.array, panels)))
            if weights is not None:
                factors = library.array(weights)[:, 0]
                columns = [column * factors for column in columns]
            first = [] if scores is None else [library.array(scores)[:, 0]]
            return self._by_code(first + columns, codes, count)

    def sparse_times(
        self, rows: Matrix, columns: Matrix, values: Matrix, count: int, matrix: Matrix
    ) -> Matrix:
        with self.library() as library:
            places, entries = library.positions(columns), library.array(values)[:, 0]
            terms = (column.take(places) * entries for column in library.array(matrix).T)
            return self._by_code(terms, rows, count)

    def _by_code(self, columns: Iterable[Any], codes: Matrix, count: int) -> Matrix:
        """Plain sums, where those of `group_sums` are exact."""
        add_up = NUMPY.group_adder(NUMPY.positions(codes), count)
        return self.wrap(NUMPY.floats(np.stack(list(map(add_up, columns)), axis=1)))

    def sweep(
        self, gram: Matrix, target: Matrix, l1: Matrix, start: Matrix, sweeps: int, tolerance: float
    ) -> tuple[Matrix, bool]:
        with self.library() as library:
            rows = list(np.ascontiguousarray(library.array(gram)))
            beta = library.array(start)[:, 0].copy()
            settled = sweep(rows, target.column(), l1.column(), beta, sweeps, tolerance, np.dot)
        return self.wrap(beta), settled
