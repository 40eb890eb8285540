"""SciPy's sparse matrices. They stay sparse, and only a few rows or columns are dense at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

from purereg import limits
from purereg.algebra import Backend, Matrix
from purereg.algebra.pure import PYTHON
from purereg.algebra.scipy_sparse import densified, scipy_matrix
from purereg.data.arrays import ArraySource
from purereg.data.chunk import Chunk, Request, Source
from purereg.data.memory import RowSource
from purereg.data.shaping import as_array
from purereg.errors import PureregError, ShapeError

_CHUNK_ENTRIES = 1 << 20  # once a chunk is made dense


class SparseSource(ArraySource):
    def read(self, request: Request, backend: Backend) -> Chunk:
        if not self.whole:
            dense: ArraySource = self._copy()
            dense._inputs = densified(self._inputs)
            return ArraySource.read(dense, request, backend)
        chunk, values = self._read_extras(request), scipy_matrix(self._inputs)
        chunk.panel = self._inputs.with_backend(backend)
        # Columns with a gap or an infinity also come by themselves, and so are checked as any are.
        for j in np.unique(values.indices[~np.isfinite(values.data)]).tolist():
            chunk.columns[self.input_names[j]] = densified(self._inputs[:, j])
        return chunk

    def thinned(self, stride: int, backend: Backend) -> Source:
        return RowSource.thinned(self, stride, backend)

    def shaped(self, columns: dict[str, Any], single: bool) -> Any:
        arrays = {name: as_array(column) for name, column in columns.items()}
        return next(iter(arrays.values())) if single else arrays

    def _as_matrix(self, inputs: Any) -> Matrix:
        if inputs.ndim != 2:
            raise ShapeError(f"A matrix has two dimensions, not shape {inputs.shape}.")
        if inputs.dtype.kind not in "biuf":
            raise PureregError(f"A matrix holds real numbers, not {inputs.dtype}.")
        return Matrix.wrap(sparse.csr_matrix(inputs, dtype=float), inputs.shape, PYTHON)

    def _chunk_rows(self, backend: Backend) -> int:
        # Where a chunk's cross-products are summed, they cost as much as `width` rows to merge.
        least = self.width // 4 if self.width <= limits.DENSE_COEFFICIENTS else 0
        return max(_CHUNK_ENTRIES // self.width, least, 1)


class SparseTable:
    """It has those operators of `Matrix` that a wide fit needs of its table."""

    def __init__(self, values: Any, backend: Backend) -> None:
        self._values, self.backend, self.shape = values, backend, values.shape

    @classmethod
    def shifted(cls, pieces: list[Matrix], shifts: Sequence[float]) -> SparseTable:
        """[1, pieces − shifts], where few shifts are other than 0."""
        values = sparse.vstack(list(map(scipy_matrix, pieces)))
        ones = sparse.csr_matrix(np.ones((values.shape[0], 1)))
        shifted = values - ones @ sparse.csr_matrix(np.array([shifts]))
        return cls(sparse.hstack([ones, shifted], format="csc"), pieces[0].backend)

    def __getitem__(self, key: tuple[slice, slice | list[int]]) -> Matrix:
        return Matrix(self._values[:, key[1]].toarray()).on(self.backend)

    def __mul__(self, other: SparseTable) -> SparseTable:
        return SparseTable(self._values.multiply(other._values), self.backend)

    def __matmul__(self, other: Matrix) -> Matrix:
        return Matrix(self._values @ np.asarray(other)).on(self.backend)

    def __rmatmul__(self, other: Matrix) -> Matrix:
        return Matrix(np.asarray(other) @ self._values).on(self.backend)


def mostly_filled(pieces: list[Matrix]) -> Matrix:
    """A row with 1 for each column that is mostly not 0. Only such a one can lie far from 0."""
    counts = sum(scipy_matrix(piece).getnnz(axis=0) for piece in pieces)
    return Matrix(np.array([2 * counts > sum(map(len, pieces))], dtype=float))
