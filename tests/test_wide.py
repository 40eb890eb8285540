"""Penalized fits with more columns than rows, and sparse matrices."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import purereg
from purereg import PureregError
from purereg.solvers.penalized import fit
from support import values

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(16, 310)) + RANDOM.normal(size=(16, 1))
ETA = X[:, :3] @ [0.5, -0.6, 0.4]
RESPONSES = {
    "gaussian": 100 + ETA + RANDOM.normal(size=16),
    "binomial": (ETA + RANDOM.logistic(size=16) > 0) * 1.0,
    "poisson": RANDOM.poisson(np.exp(1 + ETA)) * 1.0,
    "gamma": RANDOM.gamma(3, np.exp(ETA)),
    "multinomial": np.arange(16) % 3,
}


@pytest.fixture(autouse=True)
def no_products_of_all_columns(monkeypatch, request):
    if "tall" not in request.node.name:
        monkeypatch.delattr(fit, "SummedPart")


def scores(family, y, eta):
    """The derivatives of the log-likelihood by the linear predictors."""
    if family == "multinomial":
        odds = np.exp(eta)
        return np.eye(3)[y][:, 1:] - odds / (1 + odds.sum(1, keepdims=True))
    y, means = y[:, None], {"gaussian": lambda e: e, "binomial": lambda e: 1 / (1 + np.exp(-e))}
    return y * np.exp(-eta) - 1 if family == "gamma" else y - means.get(family, np.exp)(eta)


def assert_optimal(model, X, y, family="gaussian", weights=None, free=(), **options):
    """Each slope's pull is what its penalty holds back, or less where the slope is zero."""
    report = model.to_dict()
    alpha, ratio = report["alpha"], report["l1_ratio"]
    names = ["(Intercept)", *(f"x{j + 1}" for j in range(X.shape[1]))]
    classes = ["1:", "2:"] if family == "multinomial" else [""]
    found = model.coefficients
    beta = np.array([[found.get(c + name, 0.0) for c in classes] for name in names])
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    pulled = shares[:, None] * scores(family, y, beta[0] + X @ beta[1:])
    means = shares @ X
    spreads = np.sqrt(shares @ (X - means) ** 2) if options.get("standardize", True) else 1.0
    spreads = np.where(np.ptp(X, axis=0), spreads, 1.0)[:, None]
    if options.get("intercept", True):
        assert abs(pulled.sum(0)).max() < 1e-9 * alpha + 1e-12
        X = X - means
    pulls, slopes = X.T @ pulled / spreads / alpha, beta[1:] * spreads
    held = np.where(
        slopes, ratio * np.sign(slopes) + (1 - ratio) * slopes, pulls.clip(-ratio, ratio)
    )
    held[list(free)] = 0
    assert abs(pulls - held).max() < 1e-8
    assert np.count_nonzero(slopes)


@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
def test_every_family(backend, family, ratio):
    y = RESPONSES[family]
    model = purereg.fit_arrays(X, y, alpha=0.1, l1_ratio=ratio, family=family, backend=backend)
    assert_optimal(model, X, y, family)


@settings(max_examples=40)
@given(
    st.sampled_from(["gaussian", "gaussian", "poisson"]),
    st.sampled_from([0.0, 0.3, 0.99, 1.0]),
    st.sampled_from([0.05, 1e-4]),
    st.sampled_from(["python", "numpy"]),
    st.tuples(*[st.booleans()] * 5),
)
def test_any_options(family, ratio, alpha, backend, flags):
    weighted, is_free, is_sparse, standardize, intercept = flags
    x, y = X * (abs(X) > 1), RESPONSES[family]
    x[:, 3], x[:, 4], x[:, 5] = 0.0, 50 + X[:, 4], x[:, 0]
    options = {"standardize": standardize, "intercept": intercept, "family": family}
    options["weights"] = np.linspace(0.1, 2, 16) if weighted else None
    backend = backend if alpha > 0.01 else "numpy"
    model = purereg.fit_arrays(
        sparse.csr_array(x) if is_sparse else x, y, alpha=alpha, l1_ratio=ratio, backend=backend,
        unpenalized="x2" if is_free else None, **options,
    )  # fmt: skip
    assert_optimal(model, x, y, free=[1] if is_free else [], **options)
    assert model.to_dict()["aliased"][0] == "x4"


@pytest.mark.parametrize("alpha", [1.0, 1e-6, 1e-14])
def test_ridge_has_ten_digits(backend, alpha):
    y, z = RESPONSES["gaussian"], (X - X.mean(0)) / X.std(0)
    u, s, vt = np.linalg.svd(z, full_matrices=False)
    u, s, vt = u[:, :15], s[:15], vt[:15]  # centring takes one dimension
    slopes = vt.T @ (s / (s * s + 16 * alpha) * (u.T @ (y - y.mean()))) / X.std(0)
    model = purereg.fit_arrays(X, y, alpha=alpha, backend=backend)
    assert values(model)[1:] == pytest.approx(slopes, rel=1e-10)


@pytest.mark.parametrize(
    ("family", "ratio"), [("gaussian", 0), ("gaussian", 0.5), ("gaussian", 1), ("poisson", 1)]
)
@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_cross_validation_is_refitting_without_each_fold(backend, family, ratio):
    pytest.importorskip(backend)
    y, folds = RESPONSES[family], np.arange(16) % 3
    options = {"l1_ratio": ratio, "family": family, "backend": backend, "unpenalized": "x2"}
    model = purereg.fit_arrays(X, y, alpha="cv", folds=3, fold_by=folds, **options)
    path, total = model.to_dict()["cross_validation"], 0.0
    for fold in range(3):
        rest, own = folds != fold, folds == fold
        refit = purereg.fit_arrays(X[rest], y[rest], alpha=path["alphas"][12], **options)
        assert_optimal(refit, X[rest], y[rest], family, free=[1])
        mean, actual = refit.predict(X[own]), y[own]
        deviances = 2 * (actual * np.log(np.fmax(actual, 1) / abs(mean)) - actual + mean)
        total += np.sum((actual - mean) ** 2 if family == "gaussian" else deviances)
    assert path["errors"][12] == pytest.approx(
        total / 16, rel=1e-3 if family == "poisson" else 1e-6
    )
    assert_optimal(model, X, y, family, free=[1])
    assert len(path["coefficients"]) <= 30


def test_a_table_with_an_offset_a_category_and_gaps():
    y, offset, level = RESPONSES["poisson"], np.linspace(0, 1, 16), np.arange(16) % 2
    table = {f"x{j + 1}": X[:, j].copy() for j in range(310)}
    table |= {"x311": np.array(["a", "b"])[level], "t": offset, "y": y}
    table["x7"][0] = np.nan
    model = purereg.fit(table, "y ~ . - t + offset(t)", family="poisson", alpha=0.1, l1_ratio=0.5)
    x = np.column_stack([X, level])[1:]
    assert model.to_dict()["n_used"] == 15
    beta = np.array(values(model))
    pulls = (
        (x - x.mean(0)).T @ (y[1:] - np.exp(beta[0] + x @ beta[1:] + offset[1:])) / 15 / x.std(0)
    )
    slopes = beta[1:] * x.std(0)
    held = np.where(slopes, 0.05 * (np.sign(slopes) + slopes), pulls.clip(-0.05, 0.05))
    assert pulls == pytest.approx(held, abs=1e-9)


def test_memory_does_not_grow_with_the_square_of_the_columns(tmp_path):
    x = np.random.default_rng(1).normal(size=(12, 6_000))
    x[:, 100:200], y = 1.0, 3 * x[:, 0] + np.cos(np.arange(12))
    tracemalloc.start()
    model = purereg.fit_arrays(x, y, alpha=0.2, l1_ratio=1, backend="numpy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # where the products of all columns would take 288 MB
    assert_optimal(model, x, y)
    assert "The coefficient is 0 for 100 columns with only one value." in model.notes
    assert len(model.summary().splitlines()) < 60
    model.save(tmp_path / "model.json")
    beta = np.array(values(model))
    predictions = purereg.load(tmp_path / "model.json").predict(x)
    assert predictions == pytest.approx(beta[0] + x @ beta[1:], rel=1e-10)


def test_what_is_too_wide_is_refused():
    x = sparse.eye(5_002, 5_001, format="csr")
    y = np.arange(5_002.0)
    with pytest.raises(PureregError, match="5,000 without a penalty"):
        purereg.fit_arrays(x, y)
    with pytest.raises(PureregError, match="limit is 5,000 rows"):
        purereg.fit_arrays(x, y, alpha=1)
    with pytest.raises(PureregError, match="descent takes at most 5,000"):
        purereg.fit_arrays(x[:9], y[:9], alpha=1, solver="gd")


def test_what_floats_cannot_settle_is_fitted_as_a_tall_table():
    x, y = np.column_stack([X[:, 0], X]), RESPONSES["gaussian"]
    model = purereg.fit_arrays(
        x, y, alpha=0.1, l1_ratio=1, unpenalized=["x1", "x2"], backend="numpy"
    )
    assert model.to_dict()["aliased"] == ["x2"]
    assert_optimal(model, x, y, free=[0, 1])


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_matrix", "lil_matrix"])
def test_tall_sparse_matrix_with_gaps(backend, form):
    x, y = (X * (abs(X) > 1))[:, :4], RESPONSES["gaussian"].copy()
    x[2, 1] = y[5] = np.nan
    matrix = getattr(sparse, form)(x)
    model = purereg.fit_arrays(matrix, y, errors="hc1", backend=backend)
    design, rows = np.column_stack([np.ones(16), x]), np.isfinite(x.sum(1) + y)
    expected = np.linalg.lstsq(design[rows], y[rows])[0]
    assert values(model) == pytest.approx(expected, rel=1e-10)
    assert model.to_dict()["missing"] == {"x2": 1, "y": 1}
    assert model.predict(matrix) == pytest.approx(design @ expected, rel=1e-10, nan_ok=True)
    table = model.predict(matrix, interval="confidence")
    assert table["prediction"] == pytest.approx(design @ expected, rel=1e-10, nan_ok=True)
    assert model.score(matrix, y)["n_used"] == 14


def test_an_infinity_in_a_sparse_matrix_is_named():
    with pytest.raises(PureregError, match=r"(?s)row 2.*x1.*infinite"):
        purereg.fit_arrays(sparse.csr_matrix([[1.0], [np.inf], [0.0]]), [1, 2, 3])


@pytest.mark.parametrize(
    "shape", [pytest.param((2_000, 5_100), id="wide"), pytest.param((160_000, 100), id="tall")]
)
def test_a_sparse_matrix_is_never_dense_as_a_whole(shape):
    random = np.random.default_rng(2)
    x = sparse.random(*shape, density=0.002, format="csr", random_state=random)
    y = (x @ random.normal(size=shape[1]) + random.normal(size=shape[0]) > 0) * 1.0
    y[0], options = np.nan, {"family": "binomial", "l1_ratio": 1, "backend": "numpy", "jobs": 1}
    alpha = 0.02 if shape[0] < shape[1] else 0.001
    tracemalloc.start()
    model = purereg.fit_arrays(x, y, alpha=alpha, **options)
    probabilities = model.predict_proba(x, jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * shape[0] * shape[1] * 0.8
    assert_optimal(model, x[1:].toarray(), y[1:], "binomial")
    assert probabilities[1:].mean() == pytest.approx(y[1:].mean(), rel=1e-9)


def test_more_than_5000_terms_may_be_written_out():
    X = np.random.default_rng(0).normal(size=(12, 5_101))
    data = {f"x{j}": column for j, column in enumerate(X.T)}
    formula = "x0 ~ " + " + ".join(list(data)[1:])
    model = purereg.fit(data, formula, alpha=2, standardize=False, backend="numpy")
    Z, y = X[:, 1:] - X[:, 1:].mean(0), X[:, 0] - X[:, 0].mean()
    expected = Z.T @ np.linalg.solve(Z @ Z.T + 24 * np.eye(12), y)
    assert list(model.coefficients.values())[1:] == pytest.approx(expected, abs=1e-12)
    with pytest.raises(PureregError, match="5,000"):
        purereg.fit(data, formula, backend="numpy")
