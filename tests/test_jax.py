"""JAX computes in float32 unless told otherwise, and its arrays cannot be changed.

It compiles each operation for each shape, so these tests keep to few shapes.
"""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import purereg
from purereg import Matrix
from purereg.algebra.protocol import KERNELS
from purereg.conformance import cases

pytestmark = pytest.mark.filterwarnings("error")

FINE = 1 + 2.0**-40
X = np.sin(np.arange(120.0) ** 2).reshape(60, 2)


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


@pytest.fixture(scope="module")
def on_jax(jax):
    return purereg.get_backend("jax_backend:JaxBackend")


def test_one_case_of_each_kernel_conforms(on_jax):
    first = {case.call: case for case in reversed(cases(False)) if case.layout == "own"}
    assert [failure for kernel in KERNELS if (failure := first[kernel].failure(on_jax))] == []


def test_fit_keeps_its_digits_and_leaves_the_programs_precision_alone(jax, on_jax):
    model = purereg.fit_arrays(X, FINE + X @ [2, -3], backend=on_jax)
    assert list(model.coefficients.values()) == pytest.approx([FINE, 2, -3], rel=1e-14, abs=0)
    assert jax.numpy.ones(1).dtype == "float32"


def test_a_matrix_stays_in_float64_outside_the_kernels(jax, on_jax):
    a = Matrix([[FINE, 0], [0, 0]]).on(on_jax)
    assert isinstance(a.data, jax.Array)
    assert (a.sum(), a.T[0, 0], a[::-1, [0]][1, 0], a[::2, :][0], a.diagonal()[0]) == (
        FINE, FINE, FINE, [FINE, 0], FINE,
    )  # fmt: skip
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: (a + a)[0, 0]).result() == 2 * FINE


def test_a_matrix_reaches_another_process_in_float64(on_jax):
    code = "import pickle, sys; a = pickle.load(sys.stdin.buffer); print((a + a)[0, 0].hex())"
    message = pickle.dumps(Matrix([FINE]).on(on_jax))
    printed = subprocess.check_output(
        [sys.executable, "-c", code], input=message, cwd=Path(__file__).parent
    )
    assert float.fromhex(printed.decode()) == 2 * FINE


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "int32", "bool"])
def test_narrow_arrays_are_read_on_any_backend(jax, on_jax, dtype):
    a = Matrix(jax.numpy.asarray([[1, 0], [1, 1]], dtype=dtype))
    for backend in (on_jax, purereg.get_backend("numpy"), purereg.get_backend("python")):
        assert (a.with_backend(backend) * FINE).tolist() == [[FINE, 0], [FINE, FINE]]


def test_an_array_may_change_as_soon_as_a_kernel_returns(on_jax):
    array = X.copy()
    stacked = Matrix(array).on(on_jax)
    array[:] = 0
    assert stacked == Matrix(X)
