import os
import subprocess
import sys

import pytest

import purereg

np = pytest.importorskip("numpy")
pytest.importorskip("numba")

# numba tries each folder by opening a temporary file in it.
WITHOUT_A_CACHE = """
import tempfile

def refuse(*arguments, **options):
    raise PermissionError("read-only file system")

tempfile.TemporaryFile = refuse
from purereg import Matrix, get_backend
print(get_backend("numba").factor(Matrix([[4]]))[0, 0])
"""


def test_kernels_compile_where_no_folder_can_be_written(tmp_path):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", WITHOUT_A_CACHE]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
    assert done.stdout == "0.5\n", done.stderr


@pytest.mark.parametrize("width", [3, 4, 9])
@pytest.mark.parametrize("rows", [3, 131])
def test_float32_rows_give_the_sums_of_their_values(rows, width):
    backend = purereg.get_backend("numba")
    table = np.random.default_rng(0).integers(-50, 50, (rows, width + 1)).astype("float32")
    X, y = table[:, 1:], table[:, :1].astype(float)
    panels, shift, Z = [purereg.Matrix(X)], [1.0] * width, np.c_[np.ones(rows), X - 1.0]
    slopes = np.arange(width + 1.0)[:, None]
    assert backend.moments(panels, shift, None).tolist() == (Z.T @ Z).tolist()
    assert backend.linear(panels, shift, purereg.Matrix(slopes)).tolist() == (Z @ slopes).tolist()
    assert (
        backend.transposed_linear(panels, shift, purereg.Matrix(y)).tolist() == (Z.T @ y).tolist()
    )
