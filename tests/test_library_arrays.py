"""Tensors and Array API arrays as data: they are read on any backend, and come back in kind."""

import pickle

import numpy as np
import pytest

import purereg
from purereg.data.values import as_column

X = np.sin(np.arange(120.0) ** 2).reshape(60, 2)
Y = 1 + X @ [2, -3]
NOISY = Y + np.cos(np.arange(60.0) ** 2) * 3
GROUP = np.arange(60) % 3


@pytest.fixture(params=["python", "numpy", "torch", "strict_backend:StrictBackend"])
def backend(request):
    pytest.importorskip("torch" if request.param == "torch" else "array_api_strict")
    return request.param


@pytest.fixture
def strict():
    """Makes arrays on a device that NumPy cannot read."""
    xp = pytest.importorskip("array_api_strict")
    return lambda values: xp.asarray(values, device=xp.Device("device1"))


def test_predictions_come_in_the_inputs_library(backend, strict):
    x = strict(X)
    model = purereg.fit_arrays(x, strict(Y), weights=strict(1 + GROUP), backend=backend)
    assert list(model.coefficients.values()) == pytest.approx([1, 2, -3], rel=1e-12)
    predictions = model.predict(x)
    assert (type(predictions), predictions.device, predictions.shape) == (type(x), x.device, (60,))
    assert np.from_dlpack(predictions) == pytest.approx(Y, rel=1e-12)


def test_classes_and_labels_are_read_as_numpys_are(backend, strict):
    columns = {"x": X[:, 0], "g": GROUP + 2**60, "k": np.arange(60) % 7, "c": NOISY > 1}
    options = {"formula": "c ~ x + factor(g)", "family": "binomial", "cluster": "k"}
    expected = purereg.fit(columns, **options)
    model = purereg.fit({n: strict(c) for n, c in columns.items()}, backend=backend, **options)
    assert model.coefficients == pytest.approx(expected.coefficients, rel=1e-9)
    assert model.std_errors == pytest.approx(expected.std_errors, rel=1e-9)
    assert model.to_dict()["positive"] == "True"


def test_a_large_array_is_cut_into_parts_for_threads(strict):
    x = np.random.default_rng(0).normal(size=(300_001, 3))
    model = purereg.fit_arrays(
        strict(x), strict(1 + x @ [2, -3, 4]), backend="strict_backend:StrictBackend", jobs=2
    )
    assert list(model.coefficients.values()) == pytest.approx([1, 2, -3, 4], rel=1e-12)


def test_a_pickled_part_of_a_tensor_leaves_the_rest_behind():
    torch = pytest.importorskip("torch")
    pickled = pickle.dumps(as_column("y", torch.arange(100_000))[10:12])
    assert len(pickled) < 2000
    assert pickle.loads(pickled).cells() == [10, 11]


@pytest.mark.filterwarnings("error")
def test_jax_arrays_keep_float64_where_the_program_has_it_off():
    jax = pytest.importorskip("jax")
    with jax.enable_x64(True):
        x, y = jax.numpy.asarray(X), jax.numpy.asarray(Y)
    for backend in ("python", "jax_backend:JaxBackend"):
        predictions = purereg.fit_arrays(x, y, backend=backend).predict(x)
        assert isinstance(predictions, jax.Array)
        assert predictions.tolist() == pytest.approx(Y, rel=1e-13)
    assert pickle.loads(pickle.dumps(as_column("y", y)[:2])).cells() == Y[:2].tolist()
