import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.pop("PUREREG_BACKEND", None)


@pytest.fixture(params=["python", "numpy", "numba", "torch"])
def backend(request):
    pytest.importorskip("purereg" if request.param == "python" else request.param)
    return request.param


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("PUREREG_REFERENCE_DATA")
    if not folder:
        pytest.skip("PUREREG_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def cli(tmp_path):
    """Run the real program in the test's folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "purereg", *map(str, arguments)]
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 120, **options}
        return subprocess.run(command, cwd=tmp_path, **options)

    return run
