"""A `Matrix` that holds one of SciPy's sparse matrices, which no backend is ever given."""

from typing import Any

from purereg.algebra.matrix import Matrix


def is_sparse(matrix: Matrix) -> bool:
    return hasattr(matrix.data, "toarray")


def scipy_matrix(sparse: Matrix) -> Any:
    return sparse.data


def densified(sparse: Matrix) -> Matrix:
    return Matrix(sparse.data.toarray())
