"""A name and an Array API namespace make a backend. array-api-strict allows nothing else."""

import math
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import Matrix, PureregError
from purereg.conformance import run, verdict_text
from purereg_arrays import ArrayBackend

xp = pytest.importorskip("array_api_strict")

from strict_backend import StrictBackend  # noqa: E402

STRICT = StrictBackend()
ARRAY = type(xp.asarray(0))
# NumPy cannot read an array on this device, so any silent detour through it fails.
ELSEWHERE = xp.Device("device1")
A = [[2.0, 1.0, 0.0], [1.0, 3.0, 4.0]]


def table(rows=120):
    random = np.random.default_rng(4)
    x, z, noise = random.normal(size=(3, rows))
    group = random.integers(0, 5, rows)
    y = 1 + 2 * x - z + group + noise
    columns = {"x": x, "z": z, "t": 1e4 + x, "g": group, "w": 1 + z * z, "y": y, "c": y + x > 3}
    return {name: column.tolist() for name, column in columns.items()}


FITS = {
    "categories": ("y ~ x * factor(g) + log(w)", {"weights": "w", "vif": True}),
    "precise": ("y ~ t + t^2 + t^3", {}),
    "robust": ("y ~ x + z", {"errors": "hc3"}),
    "clustered": ("y ~ x + z", {"cluster": "g"}),
    "lasso": ("y ~ x + z + w", {"alpha": "cv", "l1_ratio": 1.0}),
    "ridge": ("y ~ x + z + w", {"alpha": 0.3, "split": "80/20"}),
    "descent": ("y ~ x + z", {"solver": "gd", "learning_rate": 1.0, "iterations": 700}),
    "logistic": ("c ~ z + x", {"family": "binomial", "errors": "hc1"}),
    "penalized-logistic": ("c ~ z + x", {"family": "binomial", "alpha": 0.01, "l1_ratio": 0.5}),
}


def assert_fits_as_python_does(backend, name):
    data, (formula, options) = table(), FITS[name]
    model = purereg.fit(data, formula, backend=backend, **options)
    expected = purereg.fit(data, formula, **options)
    assert model.coefficients == pytest.approx(expected.coefficients, rel=1e-8)
    if "alpha" not in options:
        assert model.std_errors == pytest.approx(expected.std_errors, rel=1e-8)
    for fitted in (model, pickle.loads(pickle.dumps(model))):
        assert fitted.predict(data, backend=backend) == pytest.approx(expected.predict(data))


def test_conforms():
    verdict = run(STRICT)
    assert verdict["conforms"], verdict_text(verdict)
    assert verdict["inherited"] == []


@pytest.mark.parametrize("name", FITS)
def test_fits(name):
    assert_fits_as_python_does(StrictBackend("device1"), name)


def test_the_oldest_standard_that_the_guide_names_suffices():
    with xp.ArrayAPIStrictFlags(api_version="2023.12"):
        for name in ("categories", "precise", "descent", "logistic"):
            assert_fits_as_python_does(STRICT, name)


def test_results_stay_on_the_device_of_the_operands():
    x, column = Matrix(xp.asarray(A, device=ELSEWHERE), STRICT), Matrix([1, 0]).on(STRICT)
    results = [
        column * x,
        STRICT.take(x, column),
        STRICT.linear([x], [0.0] * 3, Matrix([1, 2, 3, 4])),
        STRICT.moments([column, x], [0.0] * 4, column),
        *STRICT.group_sums([x], column, 2, True),
        *STRICT.unique(x[:, 0]),
        STRICT.sweep(x @ x.T, column, column, column, 3, 0.0)[0],
    ]
    assert {(type(result.data), result.data.device) for result in results} == {(ARRAY, ELSEWHERE)}


def test_arrays_leave_a_device_without_float64():
    narrow = xp.asarray(A, dtype=xp.float32, device=xp.Device("no_float64"))
    assert (Matrix(narrow, STRICT) + 2.0**-40)[0, 0] == 2 + 2.0**-40


def test_devices_that_cannot_be_used():
    for device in ("cuda", "no_float64"):
        with pytest.raises(PureregError, match=r"absent or has no float64.*device=.*device1"):
            StrictBackend(device)


def test_a_library_that_rounds_to_float32_is_refused():
    class Narrow(ArrayBackend):
        name = "narrow"
        namespace = SimpleNamespace(**{**vars(np), "float64": np.float32})

    with pytest.raises(PureregError, match="does not compute in float64"):
        Narrow()


def test_a_namespace_that_is_not_the_standards_is_refused():
    class Scalars(ArrayBackend):
        name = "scalars"
        namespace = math

    with pytest.raises(PureregError, match="scalars backend lacks astype"):
        Scalars()


positions = st.none() | st.integers(-5, 5)
slices = st.builds(slice, positions, positions, st.sampled_from([None, 1, 2, 7, -1, -2]))


@given(*[slices | st.lists(st.integers(-2, 1), max_size=3)] * 2)
def test_a_standard_array_is_indexed_as_lists_are(rows, columns):
    picked = Matrix(xp.asarray(A, device=ELSEWHERE))[rows, columns]
    assert picked == Matrix(A)[rows, columns]
    assert picked.data.device == ELSEWHERE


@pytest.mark.parametrize("dtype", ["float64", "float32", "int8", "uint64"])
def test_a_standard_array_is_read(dtype):
    a = Matrix(xp.astype(xp.asarray(A, device=ELSEWHERE), getattr(xp, dtype)))
    assert (a.tolist(), a.column(-1), a.diagonal(), a.sum()) == (A, [0, 4], [2, 3], 11)
    assert (a @ a.T).tolist() == [[5, 5], [5, 26]]
    assert np.asarray(a).tolist() == A
    assert pickle.loads(pickle.dumps(a)) == a
    assert type(pickle.loads(pickle.dumps(a.on(STRICT))).data) is ARRAY


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 4), st.floats(-1e30, 1e30)), max_size=40))
def test_sums_by_group_keep_each_group_apart(rows):
    codes, values = Matrix([g for g, _ in rows]), Matrix([x for _, x in rows])
    if rows:
        (sums,) = STRICT.group_sums([values], codes, 6, False)
        for group, (size, total) in enumerate(sums):
            members = [x for g, x in rows if g == group]
            assert size == len(members)
            assert abs(total - math.fsum(members)) <= 2.0**-52 * sum(map(abs, members))
