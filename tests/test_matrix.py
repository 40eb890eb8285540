import pickle

import numpy as np
import pytest

from purereg import Matrix, PureregError, get_backend

A = [[2.0, 1.0, 0.0], [1.0, 3.0, 4.0]]


@pytest.fixture
def a(backend):
    return Matrix(A).on(get_backend(backend))


def test_indexing(a):
    assert (a.shape, a[1, 2], a[-1, 0], a[0], list(a)) == ((2, 3), 4, 1, A[0], A)
    assert a[:, 1].tolist() == [[1], [3]]
    assert a[1:, ::-1].tolist() == [[4, 3, 1]]
    assert a[[1, 0], [2, 0]].tolist() == [[4, 1], [0, 2]]
    with pytest.raises(IndexError, match="2×3"):
        a[2, 0]


def test_arithmetic_reads_like_the_mathematics(a):
    beta, y = Matrix([1, 2, 3]), Matrix([0, 1])
    assert (a.T @ (a @ beta - y) / 2).tolist() == [[13], [29], [36]]
    assert (1 - 2 * a + a * a - (a - 1) ** 2).sum() == 0
    assert (np.float64(2) * -a + Matrix([[1, 2, 3]]))[0] == [-3, 0, 3]
    assert np.asarray(a).tolist() == A


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda a: a @ a, "2×3 matrix by a 2×3"),
        (lambda a: a + a.T, "2×3 and a 3×2"),
        (lambda a: a[:, 0] - a[:1, :], "2×1 and a 1×3"),
        (lambda a: a.solve(a[:, 0]), "2×3 system for a 2×1"),
    ],
)
def test_shape_errors_name_both_shapes(a, operation, message):
    with pytest.raises(PureregError, match=message):
        operation(a)


def test_solve(backend):
    on = get_backend(backend)
    solution = Matrix([[0, 2e-20], [4e20, 1]], on).solve(Matrix([6e-20, 4e20]))
    assert solution.column() == pytest.approx([1, 3])
    with pytest.raises(PureregError, match="singular"):
        Matrix([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]], on).solve(Matrix([1, 2, 4]))


def test_arrays_are_wrapped_without_copying():
    array = np.ones((4, 2))
    assert Matrix(array).data is array
    assert np.shares_memory(Matrix(array).on(get_backend("numpy")).T.data, array)


@pytest.mark.parametrize("values", [[[1, 2], [3]], [["a"]], ["12", "34"], 5, np.ones((2, 2, 2))])
def test_what_is_no_matrix(values):
    with pytest.raises(PureregError):
        Matrix(values)


def test_repr():
    assert repr(Matrix([[1, 2.5], [-30, 4]])) == "Matrix([[  1, 2.5],\n        [-30,   4]])"
    assert repr(Matrix.zeros(1000, 20)).endswith("...])  # 1000×20")


def test_vstack(a):
    stacked = Matrix.vstack([Matrix([[7, 8, 9]]), a, a[:0], a[1:]])
    assert stacked.tolist() == [[7, 8, 9], *A, A[1]]
    assert stacked.backend is a.backend
    assert stacked.in_lists == a.in_lists
    assert Matrix.vstack([a[:, :0], a[:, :0]]).shape == (4, 0)
    with pytest.raises(PureregError, match=r"widths \[2, 3\]"):
        Matrix.vstack([a, a.T])


def test_with_backend_copies_nothing():
    matrix, numpy = Matrix(A), get_backend("numpy")
    relabelled = matrix.with_backend(numpy)
    assert (relabelled.backend, relabelled.in_lists) == (numpy, True)
    assert relabelled.data is matrix.data


class OwnArray:
    """An array type with no more than the guide asks for."""

    def __init__(self, values):
        self._values = np.asarray(values)
        self.shape = self._values.shape

    T = property(lambda self: OwnArray(self._values.T))

    def __getitem__(self, key):
        return OwnArray(self._values[key])

    def tolist(self):
        return self._values.tolist()

    def sum(self):
        return self._values.sum()

    def diagonal(self):
        return OwnArray(self._values.diagonal())


def test_an_array_type_with_numpys_methods(backend):
    a = Matrix.wrap(OwnArray(A), (2, 3), get_backend(backend))
    assert (a.tolist(), a.column(2), a.diagonal(), a.sum()) == (A, [0, 4], [2, 3], 11)
    assert a[[1], 1:].tolist() == [[3, 4]]
    assert (a @ a.T).tolist() == [[5, 5], [5, 26]]
    assert np.asarray(a).tolist() == A


def test_conversion_gives_numpy_1_no_copy_of_none(monkeypatch):
    def array(values, dtype=None, copy=True, make=np.array):
        assert copy is not None
        return make(values, dtype=dtype, copy=copy)

    monkeypatch.setattr(np, "array", array)
    assert [Matrix(values).__array__().tolist() for values in (A, np.asarray(A))] == [A, A]


def test_pickling_keeps_values_and_backend(a):
    restored = pickle.loads(pickle.dumps(a[:, 1:]))
    assert (restored, restored.backend.name) == (a[:, 1:], a.backend.name)
    assert type(restored.data) is type(a.data)


def test_running_sums_go_down_each_column(backend):
    matrix = Matrix([[1, 10], [2, -20], [4, 5]]).on(get_backend(backend))
    assert (matrix.running_sums() - matrix).tolist() == [[0, 0], [1, 10], [3, -10]]
