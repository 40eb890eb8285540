"""Robust errors where a large category is solved apart, against statsmodels and exact fractions."""

import json
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import purereg
from support import errors

LEVELS = 45
KINDS = {
    "hc1": {"errors": "hc1"},
    "hc3": {"errors": "hc3"},
    "by the category": {"cluster": "g"},
    "within its levels": {"cluster": "inner"},
    "few across its levels": {"cluster": "few"},
    "many across its levels": {"cluster": "many"},
}
FAMILIES = {"gaussian": sm.families.Gaussian, "poisson": sm.families.Poisson}


def table(rows=700, levels=LEVELS):
    random = np.random.default_rng(rows)
    g, h = random.permutation(rows) % levels, random.integers(0, 3, rows)
    x = random.normal(20, 2, rows) + g / 30
    mean = np.exp(1.5 + 0.1 * (x - 20) + 0.3 * np.sin(g) + 0.2 * h)
    clusters = {"inner": g * 4 + random.integers(0, 4, rows), "few": random.integers(0, 12, rows)}
    columns = {"y": random.poisson(mean), "x": x, "g": g, "h": h, "w": random.uniform(0.5, 2, rows)}
    return pd.DataFrame(columns | clusters | {"many": random.integers(0, 150, rows)})


def dense_sandwich(data, family, errors=None, cluster=None):
    dummies = (pd.get_dummies(data[name], drop_first=True) for name in "gh")
    X = np.column_stack([np.ones(len(data)), data.x, *dummies]).astype(float)
    fit = sm.GLM(data.y, X, FAMILIES[family](), var_weights=data.w).fit(tol=1e-13)
    (n, k), mean = X.shape, fit.mu
    information = data.w.to_numpy() * fit.family.variance(mean)
    bread = np.linalg.inv(X.T * information @ X)
    shares = (X.T * (data.w * (data.y - mean)).to_numpy()).T @ bread
    factor = n / (n - k)
    if errors == "hc3":
        shares, factor = shares / (1 - information * (X @ bread * X).sum(1))[:, None], 1
    if cluster:
        shares = pd.DataFrame(shares).groupby(data[cluster]).sum().to_numpy()
        factor = len(shares) / (len(shares) - 1) * (n - 1) / (n - k)
    return X, fit.params.to_numpy(), factor * shares.T @ shares


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_every_use_of_the_covariance_matches_a_dense_one(backend, tmp_path, family, kind):
    data, options = table(), {"family": family, "weights": "w", **KINDS[kind]}
    X, beta, expected = dense_sandwich(data, family, **KINDS[kind])
    purereg.fit(data, "y ~ x + factor(g) + factor(h)", backend=backend, **options).save(
        tmp_path / "m.json"
    )
    model = purereg.load(tmp_path / "m.json")
    deviations = np.sqrt(expected.diagonal())
    assert errors(model) == pytest.approx(deviations, rel=1e-8)
    scale = np.outer(deviations, deviations)
    assert np.array(model.covariance) / scale == pytest.approx(expected / scale, abs=1e-8)

    names = list(model.coefficients)
    difference = model.test(f"{names[3]} = {names[7]}").to_pandas()["std_error"][0]
    variance = expected[3, 3] + expected[7, 7] - 2 * expected[3, 7]
    assert difference == pytest.approx(np.sqrt(variance), rel=1e-8)

    if family == "gaussian":
        found = model.predict(data[:30], interval="confidence")
        widths = (np.array(found["upper"]) - np.array(found["lower"])) / 2
        ratios = widths / np.sqrt((X[:30] @ expected * X[:30]).sum(1))
        assert ratios == pytest.approx(np.full(30, ratios[0]), rel=1e-7)
    if kind not in ("by the category", "few across its levels"):  # whose covariance is singular
        own = slice(2, LEVELS + 1)
        wald = beta[own] @ np.linalg.solve(expected[own, own], beta[own])
        row = model.anova().to_pandas().iloc[1]
        divisor = LEVELS - 1 if family == "gaussian" else 1
        assert row["statistic"] == pytest.approx(wald / divisor, rel=1e-7)
        if family == "gaussian":
            overall = beta[1:] @ np.linalg.solve(expected[1:, 1:], beta[1:]) / (len(beta) - 1)
            assert model.to_dict()["f_statistic"] == pytest.approx(overall, rel=1e-7)


@pytest.mark.parametrize("singles", [1, 6])
def test_levels_of_one_row_leave_a_joint_test_only_while_it_exists(singles):
    data = table()
    data.loc[: singles - 1, "g"] = 100 + np.arange(singles)
    _, beta, expected = dense_sandwich(data, "gaussian", "hc1")
    model = purereg.fit(data, "y ~ x + factor(g) + factor(h)", weights="w", errors="hc1")
    assert errors(model) == pytest.approx(np.sqrt(expected.diagonal()), rel=1e-8)
    found, slopes = model.to_dict()["f_statistic"], len(beta) - 1
    if singles == 1:
        overall = beta[1:] @ np.linalg.solve(expected[1:, 1:], beta[1:]) / slopes
        assert found == pytest.approx(overall, rel=1e-7)
    else:
        assert found is None


@pytest.mark.parametrize("cluster", [None, "inner", "few", "many"])
def test_a_light_baseline_costs_no_digits(backend, cluster):
    """Its sums are the constant's less those of all the other levels."""
    data = table()
    data["w"] = np.where(data.g == 0, 2.0**-30, 1.0)
    options = {"weights": "w", "errors": "hc1", "cluster": cluster, "backend": backend}
    model = purereg.fit(data, "y ~ factor(g)", **options)
    sizes, totals = data.groupby("g").size(), data.groupby("g").y.sum()
    shares = [{} for _ in sizes]
    labels = data[cluster] if cluster else data.index
    for g, y, label in zip(data.g, data.y, labels):
        share = (y - Fraction(int(totals[g]), int(sizes[g]))) / int(sizes[g])
        shares[g][label] = shares[g].get(label, 0) + share
    count, (n, k) = len(set(labels)), (len(data), LEVELS)
    factor = count / (count - 1) * (n - 1) / (n - k)
    variances = [
        sum((own.get(c, 0) - shares[0].get(c, 0)) ** 2 for c in {*own, *shares[0]})
        for own in shares[1:]
    ]
    assert errors(model)[1:] == pytest.approx(np.sqrt(np.array(variances, float) * factor), 1e-10)


@pytest.mark.parametrize("kind", ["hc1", "hc3", "by the category", "within its levels"])
def test_memory_and_the_file_grow_with_the_levels_and_not_their_square(tmp_path, kind):
    levels = 3000
    data = table(8 * levels, levels)
    tracemalloc.start()
    model = purereg.fit(data, "y ~ x + factor(g)", backend="numpy", **KINDS[kind])
    assert all(model.std_errors.values())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * levels**2 / 2
    model.save(tmp_path / "m.json")
    robust = json.loads((tmp_path / "m.json").read_text())["predictor"]["robust"]
    assert len(json.dumps(robust)) < 200 * levels


@pytest.mark.parametrize("alpha", [None, 1e-12])
def test_a_likelihood_that_is_not_concave_keeps_the_category_apart(backend, alpha):
    data = table()
    X = dense_sandwich(data, "gaussian")[0]
    family = sm.families.Gaussian(sm.families.links.Log())
    expected = sm.GLM(data.y + 0.5, X, family).fit(method="irls", tol=1e-14, maxiter=500).params
    data["y"] = data.y + 0.5
    options = {"link": "log", "backend": backend} | ({"alpha": alpha} if alpha else {})
    model = purereg.fit(data, "y ~ x + factor(g) + factor(h)", **options)
    assert list(model.coefficients.values()) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("kind", ["hc1", "within its levels", "many across its levels"])
def test_the_category_may_be_the_only_term(backend, tmp_path, kind):
    data, cluster = table(), KINDS[kind].get("cluster")
    purereg.fit(data, "y ~ 0 + factor(g)", backend=backend, **KINDS[kind]).save(tmp_path / "m.json")
    model = purereg.load(tmp_path / "m.json")
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": data[cluster]}} if cluster else {}
    expected = sm.OLS(data.y, pd.get_dummies(data.g, dtype=float)).fit(
        **robust or {"cov_type": "HC1"}
    )
    assert errors(model) == pytest.approx(expected.bse, rel=1e-10)
    overall = float(expected.f_test(np.eye(LEVELS)).fvalue)
    assert model.to_dict()["f_statistic"] == pytest.approx(overall, rel=1e-9)
    found = model.predict(data[:9], interval="confidence", backend=backend)
    ratios = (
        np.subtract(found["upper"], found["lower"]).to_numpy() / expected.bse[data.g[:9]].to_numpy()
    )
    assert ratios == pytest.approx(np.full(9, ratios[0]), rel=1e-9)


@pytest.mark.parametrize("kind", ["hc1", "within its levels"])
def test_a_model_with_more_other_columns_than_levels_is_saved_whole(tmp_path, kind):
    data, cluster = table(), KINDS[kind].get("cluster")
    purereg.fit(data, "y ~ x * factor(g)", backend="numpy", **KINDS[kind]).save(tmp_path / "m.json")
    dummies = pd.get_dummies(data.g, drop_first=True, dtype=float).to_numpy()
    X = np.column_stack([np.ones(len(data)), data.x, dummies, dummies * data[["x"]].to_numpy()])
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": data[cluster]}} if cluster else {}
    expected = sm.OLS(data.y, X).fit(**robust or {"cov_type": "HC1"})
    assert errors(purereg.load(tmp_path / "m.json")) == pytest.approx(expected.bse, rel=1e-8)
