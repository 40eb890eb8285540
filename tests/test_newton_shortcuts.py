"""What saves passes of Newton's method leaves the answer, and the verdict on separation, alone."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings

import likelihoods
import purereg
from purereg.errors import Separation
from support import errors, values
from test_families import AMOUNTS, FAMILIES, check, rows_of


def wide(rows=3000, width=150):
    random = np.random.default_rng(width)
    X = random.normal(size=(rows, width)) + 0.7 * random.normal(size=(rows, 1)) + 3
    return random, X, (X - 3) @ random.normal(size=width) / np.sqrt(width)


@pytest.mark.parametrize("backend", ["numpy", "numba"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_wide_fit_needs_few_hessians(backend, family):
    random, X, eta = wide()
    if family == "binomial":
        y, peer = (random.logistic(size=len(X)) < eta).astype(float), sm.Logit
    else:
        y, peer = random.poisson(np.exp(eta / 2)), sm.Poisson
    model = purereg.fit_arrays(X, y, family=family, backend=backend)
    expected = peer(y, sm.add_constant(X)).fit(disp=0, tol=1e-13)
    assert (values(model) - expected.params) / expected.bse == pytest.approx(0, abs=1e-9)
    assert errors(model) == pytest.approx(expected.bse, rel=1e-9)
    assert model.to_dict()["iterations"] <= 3


@pytest.mark.parametrize("is_complete", [True, False])
def test_separation_is_still_named(is_complete, monkeypatch):
    monkeypatch.setattr("purereg.solvers.quasi_newton.saves_time", lambda _: True)
    random, X, eta = wide(400, 12)
    y = (random.logistic(size=len(X)) < eta).astype(float)
    X[:, 6] = (2 * y - 1) * random.uniform(1, 2, len(X))
    if not is_complete:
        X[40:, 6] = 0
    with pytest.raises(Separation, match="by x7:"):
        purereg.fit_arrays(X, y, family="binomial", backend="numpy")


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=10)
@given(data=AMOUNTS)
def test_steps_that_gradients_carry_on_end_at_the_same_digits(family, data):
    (options, reference), y = FAMILIES[family], "v" if family in ("gamma", "gaussian") else "n"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("purereg.solvers.quasi_newton.saves_time", lambda _: True)
        model = purereg.fit(data, f"{y} ~ x + z + offset(o)", family=family, weights="w", **options)
    rows = rows_of(data)
    check(model, likelihoods.Fit(reference, rows, data[y], values(model), data["w"], data["o"]))


@pytest.mark.parametrize("theta", [2.0, 300.0])
def test_theta_may_start_from_a_subsample(theta):
    random = np.random.default_rng(3)
    x = random.normal(size=20_000)
    y = random.poisson(np.exp(2 + 0.5 * x) * random.gamma(theta, 1 / theta, len(x)))
    model = purereg.fit_arrays(x, y, family="negbin", backend="numpy")
    found = [*values(model), 1 / model.to_dict()["theta"]]
    peer = sm.NegativeBinomial(y, sm.add_constant(x))
    expected = peer.fit([2, 0.5, 1 / theta], method="newton", tol=1e-12, disp=0).params
    assert found == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("scale", [1e-20, 1e-60])
def test_tiny_responses_are_not_taken_for_separation(scale):
    random = np.random.default_rng(1)
    x = np.r_[9, random.uniform(1, 2, 39)]
    y = np.r_[1, random.gamma(1, np.exp(3 * x[1:]))] * scale
    model = purereg.fit({"x": x, "y": y}, "y ~ 0 + x", family="quasipoisson")
    exact = likelihoods.Fit(likelihoods.power_variance(1), x[:, None].tolist(), y, values(model))
    assert exact.worst_error(values(model)) < 1e-10


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_extreme_rows_in_the_subsample_do_not_turn_a_step_round(family, seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=20_000) * (generator.random(20_000) < 0.05)
    x[0] = 4.0
    y = generator.poisson(np.exp(1 + np.minimum(3 * x, 3)))
    model = purereg.fit_arrays(x[:, None], y, family=family, link="log", backend="numpy")
    Z = np.c_[np.ones(len(x)), x]
    mean = np.exp(Z @ list(model.coefficients.values()))
    slope = mean if family == "gaussian" else 1.0
    step = np.linalg.solve(Z.T * (mean * slope) @ Z, Z.T @ ((y - mean) * slope))
    assert step == pytest.approx(0, abs=1e-9)
