"""Logistic fits and robust errors have 10 digits, against 80-digit arithmetic."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import likelihoods
import purereg
from purereg.errors import Separation
from support import column, errors, values

LINEAR = likelihoods.Model(lambda y, eta: -((y - eta) ** 2) / 2, lambda _: 1, lambda _: 1, True)


def with_constant(X):
    return np.column_stack([np.ones(len(X)), X]).tolist()


def awkward(seed, outlier, base, centre, spread_of_weights, closeness):
    generator = np.random.default_rng(seed)
    z = generator.normal(size=(60, 3))
    y = (generator.logistic(size=60) < base + z @ [1.0, -0.7, 0.0]) * 1.0
    y[:8] = [0, 1] * 4
    z[4:8] = z[[1, 0, 3, 2]]  # the same rows with the other class, so that nothing separates
    z[-1, 0] *= outlier
    z[:, 2] = z[:, 1] + closeness * z[:, 2]
    return z * [1, 1e-6, 1e9] + [centre, 0, 0], y, 10 ** generator.uniform(0, spread_of_weights, 60)


AWKWARD = st.builds(
    awkward,
    st.integers(0, 10**6),
    st.sampled_from([1, 50, 1e4, 1e9]),
    st.sampled_from([0, -4]),
    st.sampled_from([0, 1e7]),
    st.sampled_from([0, 2, 8]),
    st.sampled_from([1, 1e-3, 1e-7]),
)


@settings(max_examples=25)
@given(AWKWARD)
def test_outliers_rare_classes_offsets_and_weights(backend, problem):
    X, y, weights = problem
    model = purereg.fit_arrays(X, y, weights=weights, family="binomial", backend=backend)
    exact = likelihoods.Fit(likelihoods.binomial(), with_constant(X), y, values(model), weights)
    assert exact.worst_error(values(model)) < 1e-10
    assert errors(model) == pytest.approx(list(map(float, exact.errors)), rel=1e-10)


@settings(max_examples=15)
@given(AWKWARD, st.sampled_from([1e-4, 0.02]), st.sampled_from([0, 0.5, 1]))
def test_penalties(backend, problem, alpha, ratio):
    X, y, weights = problem
    options = {"alpha": alpha, "l1_ratio": ratio, "weights": weights, "backend": backend}
    found = values(purereg.fit_arrays(X[:, :2], y, family="binomial", **options))
    rows, penalty = with_constant(X[:, :2]), (alpha, ratio)
    exact = likelihoods.Fit(likelihoods.binomial(), rows, y, found, weights, penalty=penalty)
    assert exact.worst_error(found) < 1e-10


@pytest.mark.parametrize("far", [30, 99, 700])
def test_a_row_far_on_the_wrong_side(backend, far):
    generator = np.random.default_rng(far)
    x = np.append(generator.normal(size=150).round(2), far)
    y = np.append(generator.logistic(size=150) < 3 * x[:-1], 0) * 1.0
    weights = np.append(np.full(150, 50.0), 1)
    model = purereg.fit_arrays(x, y, weights=weights, family="binomial", backend=backend)
    exact = likelihoods.Fit(likelihoods.binomial(), with_constant(x), y, values(model), weights)
    assert exact.worst_error(values(model)) < 1e-10
    assert values(model)[1] * far > 40


def test_unstandardized_ridge_with_an_outlier(backend):
    x, y = np.array([1, 2, 3, 4, 5, 6, 7, 8, 1e8]), np.array([0, 0, 1, 0, 1, 0, 1, 1, 1.0])
    options = {"alpha": 0.1, "standardize": False, "backend": backend}
    found = values(purereg.fit_arrays(x, y, family="binomial", **options))
    penalty = (0.1 / x.var(), 0)
    exact = likelihoods.Fit(likelihoods.binomial(), with_constant(x), y, found, penalty=penalty)
    assert exact.worst_error(found) < 1e-10


def unequal_groups(scale, large, groups=3):
    generator = np.random.default_rng(groups)
    group, x = np.arange(6 * groups) % groups, generator.normal(size=6 * groups).round(2)
    y = generator.normal(4, 1, len(x)) * np.where(group == large, scale, 1)
    data = {"g": [f"g{g:02}" for g in group], "x": x, "y": y, "c": np.arange(len(x)) // 2}
    return data, (group[:, None] == np.arange(1, groups)) * 1.0


@pytest.mark.parametrize("kind", ["hc1", "hc3", "cluster"])
@pytest.mark.parametrize("large", [0, 2])
@pytest.mark.parametrize("scale", [1e3, 1e8, 1e13])
def test_robust_errors_of_groups_that_differ_in_scale(backend, kind, large, scale):
    data, indicators = unequal_groups(scale, large)
    x = data["x"][:, None]
    options = {"cluster": "c"} if kind == "cluster" else {"errors": kind}
    model = purereg.fit(data, "y ~ g * x", backend=backend, **options)
    rows = with_constant(np.column_stack([indicators, x, indicators * x]))
    exact = likelihoods.Fit(LINEAR, rows, data["y"], values(model))
    clusters = data["c"] if kind == "cluster" else None
    assert errors(model) == pytest.approx(exact.robust_errors(kind, clusters), rel=1e-10)


@pytest.mark.parametrize("large", [0, 7])
def test_robust_errors_of_many_groups_that_differ_in_scale(backend, large):
    data, _ = unequal_groups(1e7, large, groups=45)
    by_group = data["y"].reshape(6, 45)
    variances = by_group.var(axis=0) / 6 * 270 / (270 - 45)
    expected = np.sqrt(variances + np.append(0, np.full(44, variances[0])))
    model = purereg.fit(data, "y ~ g", errors="hc1", backend=backend)
    assert errors(model) == pytest.approx(expected, rel=1e-10)


def test_a_small_groups_interval_is_not_lost_beside_a_large_baseline(backend, tmp_path):
    data, _ = unequal_groups(1e8, 0)
    purereg.fit(data, "y ~ g", errors="hc3", backend=backend).save(tmp_path / "model.json")
    found = purereg.load(tmp_path / "model.json").predict({"g": ["g01"]}, interval="confidence")
    own = data["y"][1::3]
    reach = 2.131449545559323 * np.sqrt(own.var() / 6) * 6 / 5  # t with 15 degrees of freedom
    assert found["upper"][0] - found["lower"][0] == pytest.approx(2 * reach, rel=1e-7)


@pytest.mark.parametrize("kind", ["hc1", "hc3", "cluster"])
def test_robust_errors_of_a_logistic_fit(backend, kind):
    X, y, weights = awkward(3, 50, 0, 1e7, 2, 1e-3)
    clusters = np.arange(60) % 11 if kind == "cluster" else None
    options = {"cluster": clusters} if kind == "cluster" else {"errors": kind}
    model = purereg.fit_arrays(X, y, weights=weights, family="binomial", backend=backend, **options)
    exact = likelihoods.Fit(likelihoods.binomial(), with_constant(X), y, values(model), weights)
    found = column(model.to_dict(), "std_error")
    assert found == pytest.approx(exact.robust_errors(kind, clusters), rel=1e-10)


def test_separation_by_two_terms_together_names_just_those(backend):
    X = np.random.default_rng(1).normal(size=(80, 5))
    with pytest.raises(Separation, match="separated by x2, x4:"):
        purereg.fit_arrays(X, X[:, 1] + X[:, 3] > 0, family="binomial", backend=backend)
