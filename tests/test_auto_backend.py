"""`auto` weighs a job's size against what each backend still has to load."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest

import purereg
from purereg import Matrix, PureregError, get_backend
from purereg.execution import auto

LINE = {"x": [0, 1, 2, 3], "y": [1, 3, 5, 7]}
TEXT = "x,y\n0,1\n1,3\n2,5\n3,7\n"


def chosen_in_a_new_process(before, cells):
    code = (
        f"import sys, purereg; {before}; from purereg.execution.auto import backend_for; "
        f"print(*(backend_for(cells).name for cells in {cells}))"
    )
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("before", "cells", "expected"),
    [
        ("pass", [150_000, 10**6, 10**4, 100], ["python", "numpy", "numpy", "python"]),
        ("import numpy", [10**4, 150_000], ["python", "numpy"]),
        ("pass", [10**9, 10**4], ["numba", "numba"]),
        ("sys.modules['numba'] = None", [10**9], ["numpy"]),
        ("sys.modules.update(numpy=None, numba=None, torch=None)", [10**9], ["python"]),
    ],
)
def test_choice(before, cells, expected):
    pytest.importorskip("numba")
    assert chosen_in_a_new_process(before, cells) == expected


def test_a_small_job_imports_no_library(cli, write, monkeypatch):
    monkeypatch.setenv("PUREREG_BACKEND", "auto")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = cli("fit", write(TEXT), "--json")
    report = json.loads(done.stdout)
    assert report["backend"] == "python"
    assert report["notes"][0] == "--backend auto chose the python backend, for about 2 cells."
    assert "numpy" not in done.stderr


def test_predict_says_which(cli, write):
    path = write(TEXT)
    cli("fit", path, "-o", "model.json")
    assert (
        "chose the python backend" in cli("predict", "model.json", path, "--backend", "auto").stderr
    )


def test_each_job_has_its_own_choice(tmp_path):
    x = np.random.default_rng(0).normal(size=(100_000, 3))
    y = 1 + x @ [2, -3, 4]
    large = purereg.fit_arrays(x, y, backend="auto")
    name = large.to_dict()["backend"]
    assert name in ("numpy", "numba")
    assert large.notes[0] == f"backend='auto' chose the {name} backend, for about 300,000 cells."
    assert list(large.coefficients.values()) == pytest.approx([1, 2, -3, 4], rel=1e-12)
    assert purereg.fit(LINE, backend="auto").to_dict()["backend"] == "python"

    large.save(tmp_path / "model.json")
    loaded = purereg.load(tmp_path / "model.json", backend="auto")
    assert np.allclose(loaded.predict(x), y, rtol=0, atol=1e-10)
    assert "chose the python backend" in loaded.score(x[:9], y[:9])["notes"][0]


def test_sizes(write):
    pandas = pytest.importorskip("pandas")
    path = write("x" * 800)
    sized = [
        (path, 100),
        ([path, path], 200),
        (write("x" * 800, "packed.csv.gz"), 400),
        (LINE, 8),
        ({"x": 1.5, "town": "Leeds"}, 2),
        ([{"x": 1, "y": 2}] * 3, 6),
        ([[1, 2, 3]] * 5, 15),
        ([1, 2, 3], 3),
        ([], 0),
        (Matrix.zeros(7, 3), 21),
        (pandas.DataFrame(LINE), 8),
        (np.zeros(5, [("x", "f8"), ("y", "f8")]), 10),
        ("-", None),
        (io.StringIO(TEXT), None),
    ]
    assert [auto.job_cells(data) for data, _ in sized] == [cells for _, cells in sized]


def test_an_accelerator_means_torch():
    torch = pytest.importorskip("torch")
    assert auto.automatic_backend({"x": torch.ones(2, device="meta")})[0].name == "torch"
    with pytest.raises(PureregError, match="device 'cuda:99' is absent"):
        purereg.fit(LINE, backend="auto", device="cuda:99")


def test_normalize_keeps_its_matrix_on_its_backend(backend):
    matrix = Matrix([[1, 5], [3, 9]], get_backend(backend))
    normalized = purereg.normalize(matrix)[0]
    assert (normalized.backend, normalized.column()) == (matrix.backend, [-0.5, 0.5])
    assert purereg.normalize(matrix, backend="python")[0].backend.name == "python"
    assert purereg.normalize(matrix, backend="auto")[0].backend.name == "python"
