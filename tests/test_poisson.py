"""Poisson regression, with everything that a family gets from the shared code."""

import numpy as np
import pytest
import statsmodels.api as sm

import likelihoods
import purereg
from purereg import PureregError
from support import errors, numbers, values

X = numbers(90, 3)[0]
ROWS = sm.add_constant(X)
COUNTS = np.random.default_rng(0).poisson(np.exp(1 + (X - X.mean(0)) / X.std(0) @ [0.5, -0.3, 0]))
POISSON = likelihoods.power_variance(1, dispersed=False)
PEER = sm.GLM(COUNTS, ROWS, sm.families.Poisson()).fit(tol=1e-14)


def poisson(backend, **options):
    return purereg.fit_arrays(X, COUNTS, family="poisson", backend=backend, **options)


def test_newton(backend):
    model = poisson(backend)
    report = model.to_dict()
    assert values(model) == pytest.approx(PEER.params, rel=1e-10)
    assert errors(model) == pytest.approx(PEER.bse, rel=1e-8)
    found = [report[key] for key in ("deviance", "null_deviance", "aic")]
    assert found == pytest.approx([PEER.deviance, PEER.null_deviance, PEER.aic], rel=1e-10)


def test_descent(backend):
    assert values(poisson(backend, solver="gd")) == pytest.approx(PEER.params, rel=1e-6)


@pytest.mark.parametrize("ratio", [0, 0.5, 1])
@pytest.mark.parametrize("alpha", [0.3, "cv"])
def test_penalties(backend, alpha, ratio):
    model = poisson(backend, alpha=alpha, l1_ratio=ratio)
    penalty = (model.to_dict()["alpha"], ratio)
    exact = likelihoods.Fit(POISSON, ROWS, COUNTS.tolist(), values(model), penalty=penalty)
    assert exact.worst_error(values(model)) < 1e-10


@pytest.mark.parametrize("kind", ["hc1", "hc3", "cluster"])
def test_robust_errors(backend, kind):
    clusters = np.arange(90) % 12 if kind == "cluster" else None
    model = poisson(backend, **({"cluster": clusters} if kind == "cluster" else {"errors": kind}))
    exact = likelihoods.Fit(POISSON, ROWS, COUNTS.tolist(), PEER.params)
    assert errors(model) == pytest.approx(exact.robust_errors(kind, clusters), rel=1e-10)


def test_saved_model_predicts(backend, tmp_path):
    poisson(backend).save(tmp_path / "model.json")
    found = purereg.load(tmp_path / "model.json").predict(X, interval="confidence", backend=backend)
    expected = PEER.get_prediction(ROWS).summary_frame()
    for ours, theirs in {"prediction": "mean", "lower": "mean_ci_lower"}.items():
        assert found[ours] == pytest.approx(expected[theirs].to_numpy(), rel=1e-8)


def test_a_negative_count_names_its_line(write):
    with pytest.raises(PureregError, match="line 3: y is -2"):
        purereg.fit(write("x,y\n1,1\n2,-2\n3,4\n"), family="poisson")
