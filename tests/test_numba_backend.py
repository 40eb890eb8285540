import os
import subprocess
import sys

import pytest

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
