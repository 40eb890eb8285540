"""The shared array kernels on NumPy and its BLAS."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from purereg.backend_kit import Matrix, sweep
from purereg_arrays import ArrayBackend

_FLOAT = np.dtype("float64")


class NumpyBackend(ArrayBackend):
    name = "numpy"
    xp = np
    summed_rows = 2048  # OpenBLAS cuts its sums into runs of a few hundred by itself

    def _convert(self, data: Any) -> Any:
        if type(data) is np.ndarray:
            return data
        return np.asarray(data.detach().cpu() if hasattr(data, "detach") else data)

    def array(self, matrix: Matrix) -> Any:
        data = matrix.data  # the usual case first: on small problems, calls are the whole cost
        return data if type(data) is np.ndarray and data.dtype == _FLOAT else super().array(matrix)

    def quiet(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def take(self, matrix: Matrix, rows: Matrix) -> Matrix:
        source = self.source(matrix)
        if not source.flags.c_contiguous:  # np.take would copy the whole source first
            return super().take(matrix, rows)
        return self.wrap(self.vector(source.take(self.positions(rows), axis=0)))

    def sweep(
        self, gram: Matrix, target: Matrix, l1: Matrix, start: Matrix, sweeps: int, tolerance: float
    ) -> tuple[Matrix, bool]:
        rows, beta = list(np.ascontiguousarray(self.array(gram))), self.array(start)[:, 0].copy()
        with self.quiet():
            settled = sweep(rows, target.column(), l1.column(), beta, sweeps, tolerance, np.dot)
        return self.wrap(beta), settled
