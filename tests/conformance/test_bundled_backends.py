"""The bundled backends conform, and the torch one keeps to its device."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import purereg
from purereg import Matrix, PureregError, get_backend
from purereg.conformance import cases, run, verdict_text
from purereg.conformance.layouts import needs_numpy

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["numpy", "numba", "torch"])
def test_accelerated_backend_conforms(name):
    pytest.importorskip(name)
    verdict = run(get_backend(name))
    assert verdict["conforms"], verdict_text(verdict)
    assert (verdict["backend"], verdict["skipped"]) == (name, 0)
    assert verdict["passed"] == len(cases(True))


def test_python_backend_conforms_from_a_zip_with_the_standard_library_alone(tmp_path):
    for package in (ROOT / "purereg", ROOT / "spec" / "purereg_spec"):
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package, tmp_path / "app" / package.name, ignore=unwanted)
    # An importable numpy that fails shows any attempt to use it.
    (tmp_path / "app" / "numpy.py").write_text("raise SystemExit('numpy was imported')")
    archive = shutil.make_archive(str(tmp_path / "app"), "zip", tmp_path / "app")
    code = "import json, purereg.conformance as c; print(json.dumps(c.run('python')))"
    done = subprocess.run(
        [sys.executable, "-S", "-c", code],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": archive},
        capture_output=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    verdict = json.loads(done.stdout)
    assert verdict["conforms"], verdict_text(verdict)
    assert (verdict["passed"], verdict["inherited"]) == (len(cases(False)), [])


def test_python_backend_takes_arrays_of_every_layout():
    pytest.importorskip("numpy")
    chosen = [
        case
        for case in cases(True)
        if needs_numpy(case.layout) and not re.search(r"\d{3}|tall|long|tiles", case.vector["name"])
    ]
    assert chosen
    assert [failure for case in chosen if (failure := case.failure(get_backend("python")))] == []


@pytest.fixture
def cuda():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return torch


def test_torch_conforms_on_cuda(cuda):
    verdict = run(get_backend("torch", "cuda"))
    assert verdict["conforms"], verdict_text(verdict)


def test_tensors_stay_on_the_device(cuda):
    backend = get_backend("torch", "cuda")
    x = cuda.arange(6000, dtype=cuda.float64, device="cuda").reshape(2000, 3).square().sin()
    y = 1 + x @ cuda.tensor([2.0, -3.0, 4.0], dtype=cuda.float64, device="cuda")
    matrix = Matrix(x, backend)
    assert matrix.on(backend).data.data_ptr() == x.data_ptr()
    results = [
        matrix.T @ matrix,
        matrix * 2,
        backend.moments([matrix], [0.0] * 3, None),
        backend.linear([matrix], [0.0] * 3, Matrix([1, 2, -3, 4])),
    ]
    assert [result.data.device for result in results] == [x.device] * len(results)
    model = purereg.fit_arrays(x, y, backend=backend)
    assert list(model.coefficients.values()) == pytest.approx([1, 2, -3, 4], rel=1e-10)
    assert model.predict(x).device == x.device


def test_absent_device_is_a_clear_error():
    torch = pytest.importorskip("torch")
    absent = f"cuda:{torch.cuda.device_count()}"
    with pytest.raises(PureregError, match=f"device '{absent}' is absent.*Leave out device="):
        get_backend("torch", absent)


@pytest.mark.parametrize("name", ["python", "numpy", "numba"])
def test_cpu_backend_refuses_a_gpu(name):
    pytest.importorskip("purereg" if name == "python" else name)
    with pytest.raises(PureregError, match=r"CPU only.*backend=.torch."):
        get_backend(name, "cuda")
