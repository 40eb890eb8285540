"""An immutable matrix of floats whose arithmetic runs on a backend."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, chain
from operator import index
from typing import TYPE_CHECKING, Any, overload

from purereg.algebra import arrays, lists, tensors
from purereg.errors import PureregError, ShapeError

if TYPE_CHECKING:
    from purereg.algebra.protocol import Backend

Selection = slice | Sequence[int]

# Past this sensitivity, rounding the entries could move a solution in its first digits.
_SINGULAR = 1e14
_SHOWN = 8


@cache
def _default_backend() -> Backend:
    # The Python backend builds matrices itself, so it cannot be imported before this module.
    from purereg.algebra.pure import PYTHON

    return PYTHON


class Matrix:
    """A matrix that reads like the mathematics: `X.T @ (X @ beta - y) / n`.

    Give it a list of rows, a flat list (one column), or any library's array, which it wraps
    without copying. `data` is then a list of columns or a two-dimensional array.
    """

    __slots__ = ("backend", "data", "shape")
    __array_ufunc__ = None  # makes NumPy scalars defer to the reflected operators below

    data: Any
    shape: tuple[int, int]
    backend: Backend

    def __init__(self, values: Any, backend: Backend | None = None) -> None:
        if isinstance(values, Matrix):
            self.data, self.shape, backend = values.data, values.shape, backend or values.backend
        elif hasattr(values, "__dlpack__") and hasattr(values, "ndim"):
            if values.ndim not in (1, 2):
                raise ShapeError(f"A matrix has two dimensions, not shape {tuple(values.shape)}.")
            if tensors.is_tensor(values):
                tensors.guard_torch_after_fork()
            self.data = values[:, None] if values.ndim == 1 else values
            self.shape = (self.data.shape[0], self.data.shape[1])
        else:
            self.data, self.shape = lists.from_rows(values)
        self.backend = backend or _default_backend()

    @classmethod
    def wrap(cls, data: Any, shape: tuple[int, int], backend: Backend) -> Matrix:
        """Take a list of columns or a two-dimensional array as it is, unchecked."""
        matrix = object.__new__(cls)
        matrix.data, matrix.shape, matrix.backend = data, shape, backend
        return matrix

    @classmethod
    def from_columns(cls, columns: list[list[Any]], backend: Backend | None = None) -> Matrix:
        """Take equally long lists of numbers as columns, unchecked."""
        shape = (len(columns[0]) if columns else 0, len(columns))
        return cls.wrap(columns, shape, backend or _default_backend())

    @classmethod
    def full(cls, rows: int, columns: int, value: Any, backend: Backend | None = None) -> Matrix:
        return cls.wrap([[value] * rows] * columns, (rows, columns), backend or _default_backend())

    @classmethod
    def zeros(cls, rows: int, columns: int = 1, backend: Backend | None = None) -> Matrix:
        return cls.full(rows, columns, 0.0, backend)

    @classmethod
    def identity(cls, size: int, backend: Backend | None = None) -> Matrix:
        return cls.from_diagonal([1.0] * size, backend)

    @classmethod
    def from_diagonal(cls, values: Sequence[float], backend: Backend | None = None) -> Matrix:
        columns = [[0.0] * len(values) for _ in values]
        for j, value in enumerate(values):
            columns[j][j] = value
        return cls.from_columns(columns, backend)

    @classmethod
    def vstack(cls, matrices: Sequence[Matrix]) -> Matrix:
        """Matrices with the same columns, one below the other."""
        widths = sorted({matrix.shape[1] for matrix in matrices})
        if len(widths) != 1:
            raise ShapeError(f"Stacking needs matrices of one width, not of the widths {widths}.")
        if len(matrices) == 1:
            return matrices[0]
        backend = _chosen_backend(matrices)
        if backend.vectorized and not all(matrix.in_lists for matrix in matrices):
            return backend.stack([matrix.T for matrix in matrices]).T
        pieces = zip(*(matrix.columns() for matrix in matrices))
        columns = [list(chain.from_iterable(column)) for column in pieces]
        return cls.wrap(columns, (sum(map(len, matrices)), widths[0]), backend)

    @property
    def in_lists(self) -> bool:
        """Whether the storage is lists, so that `columns()` costs nothing."""
        return type(self.data) is list

    def on(self, backend: Backend) -> Matrix:
        """The same values in a backend's own storage."""
        return backend.stack([self])

    def with_backend(self, backend: Backend) -> Matrix:
        """The same storage, uncopied, with its arithmetic on another backend."""
        return Matrix.wrap(self.data, self.shape, backend)

    def columns(self) -> list[list[Any]]:
        """The columns as lists, which may be this matrix's own: do not change them."""
        return self.data if type(self.data) is list else arrays.columns(self.data)

    def column(self, position: int = 0) -> list[Any]:
        data = self.data
        column: list[Any] = data[position] if type(data) is list else arrays.column(data, position)
        return column

    def diagonal(self) -> list[Any]:
        if type(self.data) is list:
            return [self.data[j][j] for j in range(min(self.shape))]
        return arrays.diagonal(self.data)

    def tolist(self) -> list[list[Any]]:
        """The rows as lists."""
        return self.T.columns() if type(self.data) is list else arrays.rows(self.data)

    def sum(self) -> Any:
        data = self.data
        return sum(map(sum, data)) if type(data) is list else arrays.total(data)

    def running_sums(self) -> Matrix:
        """Each entry plus all those above it."""
        data = self.data
        sums = [list(accumulate(c)) for c in data] if self.in_lists else arrays.running_sums(data)
        return Matrix.wrap(sums, self.shape, self.backend)

    def row_sums(self) -> Matrix:
        return self if self.shape[1] == 1 else self @ Matrix.full(self.shape[1], 1, 1.0)

    @property
    def T(self) -> Matrix:
        rows, columns = self.shape
        if type(self.data) is not list:
            data = self.data.T
        else:
            data = list(map(list, zip(*self.data))) if columns else [[] for _ in range(rows)]
        return Matrix.wrap(data, (columns, rows), self.backend)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.tolist())

    @overload
    def __getitem__(self, key: int) -> list[Any]: ...
    @overload
    def __getitem__(self, key: tuple[int, int]) -> Any: ...
    @overload
    def __getitem__(
        self, key: slice | list[int] | tuple[Selection, Selection | int] | tuple[int, Selection]
    ) -> Matrix: ...
    def __getitem__(self, key: Any) -> Any:
        """`m[i, j]` is a number and `m[i]` a row as a list. Slices and lists give a Matrix."""
        if not isinstance(key, tuple):
            picked = self[key, :]
            return picked if isinstance(key, slice | list) else picked.tolist()[0]
        rows, columns = self._selection(key[0], 0), self._selection(key[1], 1)
        data = self.data
        if type(data) is list:
            data = lists.picked(data, rows, columns)
            height = len(range(self.shape[0])[rows] if isinstance(rows, slice) else rows)
            picked = Matrix.wrap(data, (height, len(data)), self.backend)
        else:
            data = arrays.picked(data, rows, columns)
            picked = Matrix.wrap(data, (data.shape[0], data.shape[1]), self.backend)
        single = picked.shape == (1, 1) and not any(
            isinstance(k, slice) or hasattr(k, "__len__") for k in key
        )
        return picked.column()[0] if single else picked

    def _selection(self, key: Any, axis: int) -> slice | list[int]:
        size = self.shape[axis]
        if isinstance(key, slice):
            # Tensors have no negative steps.
            return key if (key.step or 1) > 0 else list(range(*key.indices(size)))
        if not hasattr(key, "__index__") or hasattr(key, "__len__"):
            return list(key)
        position = index(key)
        if not -size <= position < size:
            raise IndexError(f"Index {position} is outside a {self._size} matrix.")
        return slice(position % size, position % size + 1)

    def __matmul__(self, other: Matrix) -> Matrix:
        if not isinstance(other, Matrix):
            return NotImplemented
        if self.shape[1] != other.shape[0]:
            raise ShapeError(
                f"Cannot multiply a {self._size} matrix by a {other._size} matrix: "
                "the first needs as many columns as the second has rows."
            )
        return self._backend_with(other).matmul(self, other)

    def apply(self, operation: str, other: Matrix | float | None = None) -> Matrix:
        """An elementwise operation by name, such as `log`, `sqrt` or `less`."""
        if not isinstance(other, Matrix):
            return self.backend.elementwise(operation, self, other)
        if self.shape != other.shape:
            # A column minus a row is nearly always a slip, so only products stretch both sides.
            outer = operation == "multiply" and all(
                a == b or 1 in (a, b) for a, b in zip(self.shape, other.shape)
            )
            if not (outer or self._stretches_to(other) or other._stretches_to(self)):
                raise ShapeError(
                    f"Cannot {operation} a {self._size} and a {other._size} matrix entry by entry."
                )
        return self._backend_with(other).elementwise(operation, self, other)

    def __add__(self, other: Matrix | float) -> Matrix:
        return self.apply("add", other)

    def __sub__(self, other: Matrix | float) -> Matrix:
        return self.apply("subtract", other)

    def __mul__(self, other: Matrix | float) -> Matrix:
        return self.apply("multiply", other)

    def __truediv__(self, other: Matrix | float) -> Matrix:
        return self.apply("divide", other)

    def __pow__(self, other: Matrix | float) -> Matrix:
        return self.apply("power", other)

    def __rsub__(self, other: float) -> Matrix:
        return Matrix.full(1, 1, other) - self

    def __rtruediv__(self, other: float) -> Matrix:
        return Matrix.full(1, 1, other) / self

    def __neg__(self) -> Matrix:
        return self.apply("negative")

    def __abs__(self) -> Matrix:
        return self.apply("abs")

    __radd__ = __add__
    __rmul__ = __mul__

    def solve(self, right: Matrix) -> Matrix:
        """X with `self @ X == right`. A matrix that is singular up to rounding is an error."""
        size, width = right.shape
        if self.shape != (size, size):
            raise ShapeError(
                f"Cannot solve a {self._size} system for a {right._size} right side: "
                "it needs a square matrix with as many rows."
            )
        backend = self._backend_with(right)
        both = backend.solve(self, backend.stack([right, Matrix.identity(size)]))
        # The entries of A⁻¹ ∘ Aᵀ do not change with the units of rows or columns.
        if both is None or not abs(both[:, width:] * self.T).sum() < _SINGULAR:
            if math.isnan((self * 0.0).sum()):
                raise PureregError(f"The {self._size} matrix has a missing or infinite entry.")
            raise PureregError(f"The {self._size} matrix is singular, so it has no one solution.")
        return both[:, :width]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix):
            return NotImplemented
        return self.shape == other.shape and self.columns() == other.columns()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if type(self.data) is list:
            values = numpy.array(self.data, dtype=float).reshape(self.shape[::-1]).T
        else:
            values = arrays.on_host(self.data)
        if copy is None:  # which NumPy 1 does not take
            return numpy.asarray(values, dtype=dtype)
        return numpy.array(values, dtype=dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        data = self.data
        if arrays.IS_STANDARD[type(data)]:  # these need not pickle, and JAX's arrive as float32
            return _arrived, (arrays.on_host(data), self.backend)
        if tensors.is_tensor(data):
            data = tensors.own_copy(data)
        return Matrix.wrap, (data, self.shape, self.backend)

    def __repr__(self) -> str:
        cells = [[f"{value:.6g}" for value in row] for row in self[:_SHOWN, :_SHOWN]]
        width = max((len(cell) for row in cells for cell in row), default=0)
        ending = ", ...]" if self.shape[1] > _SHOWN else "]"
        lines = ["[" + ", ".join(cell.rjust(width) for cell in row) + ending for row in cells]
        if self.shape[0] > _SHOWN:
            lines.append("...")
        size = f"  # {self._size}" if max(self.shape) > _SHOWN or 0 in self.shape else ""
        return "Matrix([" + ",\n        ".join(lines) + "])" + size

    @property
    def _size(self) -> str:
        return f"{self.shape[0]}×{self.shape[1]}"

    def _stretches_to(self, other: Matrix) -> bool:
        return self.shape[0] in (1, other.shape[0]) and self.shape[1] in (1, other.shape[1])

    def _backend_with(self, other: Matrix) -> Backend:
        return other.backend if self.backend is _default_backend() else self.backend


def _arrived(values: Any, backend: Backend) -> Matrix:
    matrix = Matrix(values, backend)
    return matrix.on(backend) if backend.vectorized else matrix


def _chosen_backend(matrices: Sequence[Matrix]) -> Backend:
    """A backend that somebody chose wins over the default."""
    default = _default_backend()
    return next((matrix.backend for matrix in matrices if matrix.backend is not default), default)
