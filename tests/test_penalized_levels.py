"""Penalized fits with a category of many levels, which is never written out."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from proved_optima import exact_optimum
from support import values


def table(levels, rows, family="gaussian", seed=0):
    """Beside the category: a number, one that is constant within levels, and a coarser category."""
    random = np.random.default_rng(seed)
    town = np.r_[np.arange(levels), random.integers(0, levels, rows - levels)]
    x, size = random.normal(size=rows), random.normal(size=levels)[town]
    eta = x / 2 + size / 3 + (random.normal(size=levels) * (random.random(levels) < 0.5))[town]
    y = {
        "gaussian": eta + random.normal(size=rows),
        "binomial": (eta + random.logistic(size=rows) > 0) * 1.0,
        "poisson": random.poisson(np.exp(eta)) * 1.0,
    }[family]
    region = np.minimum(town // 3, 3)
    return {"x": x, "size": size, "town": town, "region": region, "y": y}


def written_out(data, terms):
    """The columns of the model, after the intercept."""
    blocks = [
        np.eye(data[term[7:-1]].max() + 1)[data[term[7:-1]]][:, 1:] if "(" in term else data[term]
        for term in terms
    ]
    return np.column_stack(blocks)


def assert_optimal(model, X, y, family, weights=1.0, free=(), standardize=True):
    report, beta = model.to_dict(), np.array(values(model))
    alpha, ratio = report["alpha"], report["l1_ratio"]
    shares = weights * np.ones(len(y)) / np.sum(weights * np.ones(len(y)))
    eta = beta[0] + X @ beta[1:]
    mean = {"gaussian": eta, "binomial": 1 / (1 + np.exp(-eta)), "poisson": np.exp(eta)}[family]
    spreads = np.sqrt(shares @ (X - shares @ X) ** 2) if standardize else 1.0
    pulls, slopes = (shares * (y - mean)) @ X / spreads, beta[1:] * spreads
    bound = alpha * ratio
    held = np.where(slopes, bound * np.sign(slopes), pulls.clip(-bound, bound))
    held += alpha * (1 - ratio) * slopes
    held[list(free)] = 0
    assert abs(shares @ (y - mean)) < 1e-12
    assert abs(pulls - held).max() < 1e-9 * alpha + 1e-13


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
def test_ten_digits(family, ratio):
    data, terms = table(42, 150, family), ["x", "factor(town)", "size"]
    model = purereg.fit(data, f"y ~ {' + '.join(terms)}", alpha=0.01, l1_ratio=ratio, family=family)
    columns = written_out(data, terms).T.tolist()
    expected = exact_optimum(columns, data["y"], 0.01, ratio, values(model), family)
    assert values(model) == pytest.approx(expected, rel=1e-10, abs=0)


@settings(max_examples=20)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["gaussian", "binomial", "poisson"]),
    st.sampled_from([0.0, 0.5, 1.0, 1.0]),
    st.sampled_from([0.03, 1e-3, 1e-6]),
    st.sampled_from([("python", 45), ("numpy", 260)]),
    st.tuples(*[st.booleans()] * 3),
)
def test_any_options(seed, family, ratio, alpha, size, flags):
    (backend, levels), (weighted, is_free, standardize) = size, flags
    data = table(levels, 5 * levels, family, seed)
    data["w"] = np.linspace(0.2, 3, 5 * levels) ** weighted
    terms = ["x", "size", "factor(region)", "factor(town)"]
    model = purereg.fit(
        data, f"y ~ {' + '.join(terms)}", alpha=alpha, l1_ratio=ratio, family=family, weights="w",
        standardize=standardize, unpenalized="size" if is_free else None, backend=backend,
    )  # fmt: skip
    X = written_out(data, terms)
    assert_optimal(model, X, data["y"], family, data["w"], [1] * is_free, standardize)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
def test_cross_validation_where_folds_lack_levels(family, ratio):
    from sklearn.linear_model import ElasticNet, Ridge

    data, terms = table(260, 900, family), ["x", "factor(town)"]
    data["fold"], X, y = np.arange(900) % 3, written_out(data, terms), data["y"]
    options = {"l1_ratio": ratio, "family": family, "folds": 3, "backend": "numpy"}
    model = purereg.fit(data, "y ~ x + factor(town)", alpha="cv", fold_by="fold", **options)
    assert_optimal(model, X, y, family)
    if family != "gaussian":
        return
    path, squares = model.to_dict()["cross_validation"], 0.0
    for own in (data["fold"] == fold for fold in range(3)):
        spreads = np.where(X[~own].std(0), X[~own].std(0), 1)
        alpha = path["alphas"][25]
        peer = ElasticNet(alpha, l1_ratio=ratio, tol=1e-12) if ratio else Ridge(600 * alpha)
        fitted = peer.fit(X[~own] / spreads, y[~own]).predict(X[own] / spreads)
        squares += np.sum((y[own] - fitted) ** 2)
    assert path["errors"][25] == pytest.approx(squares / 900, rel=1e-6)


@pytest.mark.parametrize("alpha", [0.05, "cv"])
def test_the_category_itself_unpenalized(alpha):
    data = table(260, 900)
    options = {"alpha": alpha, "l1_ratio": 1, "unpenalized": "factor(town)", "backend": "numpy"}
    model = purereg.fit(data, "y ~ x + size + factor(town)", **options)
    X = written_out(data, ["x", "size", "factor(town)"])
    assert_optimal(model, X, data["y"], "gaussian", free=range(2, X.shape[1]))
    assert model.coefficients["size"] == 0


@pytest.mark.parametrize("terms", [["copy", "factor(town)"], ["factor(town)", "copy"]])
@pytest.mark.parametrize(("backend", "levels"), [("python", 45), ("numpy", 260)])
def test_the_lasso_prefers_the_earlier_of_a_level_and_its_copy(terms, backend, levels):
    data = table(levels, 5 * levels)
    data["copy"] = (data["town"] == 7) * 1.0
    data["y"] = data["y"] + 9 * data["copy"]
    model = purereg.fit(data, f"y ~ {' + '.join(terms)}", alpha=0.02, l1_ratio=1, backend=backend)
    pair = [value for name, value in model.coefficients.items() if name[-3:] in ("opy", "[7]")]
    assert pair[0] > 0 == pair[1]
    assert_optimal(model, written_out(data, terms), data["y"], "gaussian")


@pytest.mark.parametrize(("family", "ratio"), [("gaussian", 0), ("gaussian", 1), ("poisson", 0.5)])
def test_beside_a_cubic_in_calendar_years(family, ratio):
    data = table(42, 300, family)
    data["year"] = 1990 + np.arange(300) % 31
    formula = "y ~ year + year^2 + year^3 + factor(town)"
    model = purereg.fit(data, formula, alpha=1e-9, l1_ratio=ratio, family=family)
    powers = [[int(year) ** power for year in data["year"]] for power in (1, 2, 3)]
    columns = powers + written_out(data, ["factor(town)"]).T.tolist()
    expected = exact_optimum(columns, data["y"], 1e-9, ratio, values(model), family)
    assert values(model) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize(("family", "alpha"), [("gaussian", "cv"), ("binomial", 0.002)])
def test_memory_does_not_grow_with_the_square_of_the_levels(family, alpha):
    data = table(3_000, 6_000, family)
    options = {"alpha": alpha, "l1_ratio": 0.5, "family": family, "backend": "numpy"}
    tracemalloc.start()
    model = purereg.fit(data, "y ~ x + factor(town)", **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 35e6  # where the products of all columns would take 72 MB
    assert np.mean(model.predict_proba(data) if family == "binomial" else model.predict(data)) == (
        pytest.approx(data["y"].mean(), rel=1e-9)
    )
