"""Tensors keep their device and their size, and torch's global state does not reach a fit.

The `meta` device, whose tensors have a shape and no values, stands in for an accelerator.
"""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import purereg
from purereg import Matrix, get_backend
from purereg.conformance import cases

torch = pytest.importorskip("torch")

X = np.sin(np.arange(600.0) ** 2).reshape(200, 3)
Y = 1 + X @ [2, -3, 4]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def assert_fits(x, y, **options):
    model = purereg.fit_arrays(x, y, backend="torch", **options)
    assert list(model.coefficients.values()) == pytest.approx([1, 2, -3, 4], rel=1e-10)
    return model


@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=needs_cuda)])
def test_kernels_run_where_the_tensors_are(device):
    backend = get_backend("torch")
    x = Matrix(torch.tensor(X, device=device), backend)
    on_cpu, shift = Matrix(abs(Y)), [0.0] * 3
    results = [
        x.on(backend),
        x.T @ on_cpu,
        on_cpu * x,
        backend.take(x, Matrix([3, 1])),
        backend.column_stats(x),
        backend.normalize(x, shift, [2.0] * 3),
        backend.linear([x], shift, Matrix([1, 2, -3, 4])),
        backend.moments([on_cpu, x], [0.0, *shift], on_cpu),
        *backend.precise_moments([x], shift, on_cpu, None),
    ]
    assert {result.data.device for result in results} == {x.data.device}


def test_a_named_device_wins_over_the_tensors():
    backend = get_backend("torch", "cpu")
    assert backend.library(Matrix(torch.ones(2, device="meta"))).device == torch.device("cpu")


def test_tensors_leave_a_device_without_float64(monkeypatch):
    monkeypatch.setattr("purereg_torch.backend._has_float64", lambda device: False)
    library = get_backend("torch").library(Matrix(torch.ones(2, device="meta")))
    assert library.device == torch.device("cpu")


def test_bare_cuda_is_the_current_device_of_the_caller_in_every_thread(monkeypatch):
    class Sample:
        def __init__(self, *_, device, **__):
            self.device = torch.device(device, current)

        def sum(self):
            return np.float64(1)

    monkeypatch.setattr(torch, "ones", Sample)
    current = 1
    backend = get_backend("torch", "cuda")
    current = 0
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(backend.library).result().device == torch.device("cuda:1")
    assert pickle.loads(pickle.dumps(backend)).device == "cuda:1"
    assert get_backend("torch", "cuda").device == "cuda:0"


@pytest.mark.parametrize("options", [{}, {"errors": "hc1"}, {"cluster": np.arange(200) % 7}])
def test_the_default_device_has_no_say(options):
    x, y = torch.tensor(X), torch.tensor(Y)
    torch.set_default_device("meta")
    try:
        predictions = assert_fits(x, y, **options).predict(x)
        assert_fits(X.tolist(), Y.tolist(), **options)
    finally:
        torch.set_default_device(None)
    assert predictions.tolist() == pytest.approx(Y)


def test_an_accelerator_sums_groups_without_a_weighted_bincount(monkeypatch):
    from purereg_torch import backend, namespace

    def unweighted(groups, minlength=0):
        return torch.bincount(groups, minlength=minlength)

    monkeypatch.setattr(backend, "TorchLibrary", backend.AcceleratorLibrary)
    monkeypatch.setattr(namespace.namespace, "bincount", unweighted)
    chosen = [case for case in cases(False) if case.call == "group_sums" and case.layout == "own"]
    assert chosen
    assert [failure for case in chosen if (failure := case.failure(get_backend("torch")))] == []


@needs_cuda
def test_fits_on_cuda_stay_there_and_repeat():
    random = np.random.default_rng(0)
    x = torch.tensor(random.normal(size=(200_000, 3)), device="cuda")
    y, cluster = x.sum(1) + x[:, 0].sin(), random.integers(0, 20, len(x))
    first, second = (purereg.fit_arrays(x, y, cluster=cluster, backend="torch") for _ in range(2))
    assert first.std_errors == second.std_errors
    assert first.predict(x).device == x.device


def test_a_pickled_slice_leaves_the_rest_behind():
    whole = Matrix(torch.arange(300_000.0).reshape(-1, 3), get_backend("torch"))
    pickled = pickle.dumps(whole[10:12, 1:])
    assert len(pickled) < 2000
    assert pickle.loads(pickled).tolist() == [[31, 32], [34, 35]]


@pytest.mark.parametrize("first", ["i1", "i4", "U3"])
def test_record_arrays(first):
    records = np.zeros(200, [("id", first), ("a", "f8"), ("b", "f8"), ("c", ">f8"), ("y", "f8")])
    for name, column in zip("abcy", [*X.T, Y]):
        records[name] = column
    model = purereg.fit(records, "y ~ a + b + c", backend="torch")
    assert list(model.coefficients.values()) == pytest.approx([1, 2, -3, 4], rel=1e-10)


AFTER_A_FORK = """
import os, signal, torch
{before}
torch.set_num_threads(2)
x = torch.rand(100_000, 4, dtype=torch.float64)
y = 1 + x.exp().log().sum(1)
if os.fork() == 0:
    signal.alarm(60)
    import purereg
    for backend in ["numpy", "torch"]:
        print(round(purereg.fit_arrays(x, y, backend=backend).coefficients["x1"], 9), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely at all")
@pytest.mark.parametrize("before", ["", "import purereg; purereg.get_backend('torch')"])
def test_a_forked_process_fits(before):
    command = [sys.executable, "-c", AFTER_A_FORK.format(before=before)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["1.0", "1.0"], done.stderr
