"""Descent says that it converged only when each coefficient is there, and says when that was."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from optima import optimum
from support import numbers, values

LASSO = {"alpha": 0.01, "l1_ratio": 1}
WAYS = {
    "fixed rate": {"learning_rate": 1.0},
    "automatic": {},
    "lasso at a fixed rate": {"learning_rate": 1.0, **LASSO},
    "automatic lasso": LASSO,
    "logistic at a fixed rate": {"learning_rate": 2.0, "normalize": "zscore", "family": "binomial"},
    "automatic logistic": {"family": "binomial"},
    "automatic logistic lasso": {"family": "binomial", **LASSO},
}
# Room for the error of the peer's own solver, beside the 1e-6 that is promised.
SLACK = 1.01


def with_a_small_coefficient(options, seed=0):
    """The last is about a thousandth of the others, in the same units."""
    X, y, classes = numbers(80, 3, seed)
    X = (X - X.mean(axis=0)) / X.std(axis=0) + 1
    model = {key: options[key] for key in ("family", "alpha", "l1_ratio") if key in options}
    if "family" in options:
        # In a mirror image of the rows the last column's effect cancels, but for a nudge.
        mirrored = X * [1, 1, -1]
        mirrored[0, 2] += 0.3
        X, y = np.vstack([X, mirrored]), np.tile(classes, 2)
    else:
        y = y + 5 * X[:, 2]
        y = y + (1e-3 - optimum(X, y, **model)[-1]) * X[:, 2]
    return X, y, np.array(optimum(X, y, **model))


def gap(model, expected):
    """The worst relative error. A lasso's zero must be zero."""
    return max(abs(np.array(values(model)) - expected) / (abs(expected) + 1e-300))


@pytest.mark.parametrize("options", WAYS.values(), ids=WAYS)
def test_iterations_is_when_every_coefficient_got_there(backend, options):
    X, y, expected = with_a_small_coefficient(options)

    def run(steps):
        return purereg.fit_arrays(X, y, solver="gd", iterations=steps, backend=backend, **options)

    whole = run(1500)
    arrival = whole.to_dict()["iterations"]
    assert whole.to_dict()["converged"]
    assert arrival < len(whole.cost_history)
    assert f"converged after {arrival:,} iteration" in whole.summary()
    there, short = run(arrival), run(arrival - 1)
    assert there.to_dict()["converged"]
    assert gap(there, expected) <= 1e-6 * SLACK
    assert not short.to_dict()["converged"]
    assert gap(short, expected) > 1e-6 / SLACK


@settings(max_examples=40)
@given(st.sampled_from(list(WAYS.values())), st.integers(0, 20), st.integers(1, 400))
def test_converged_is_true_of_each_coefficient(options, seed, steps):
    X, y, expected = with_a_small_coefficient(options, seed)
    model = purereg.fit_arrays(X, y, solver="gd", iterations=steps, **options)
    if model.to_dict()["converged"]:
        assert gap(model, expected) <= 1e-6 * SLACK
    else:
        assert gap(model, expected) > 1e-6 / SLACK or 0 in expected


def test_a_fixed_rate_keeps_the_cost_of_every_iteration():
    X, y, _ = numbers(80, 3)
    model = purereg.fit_arrays(X, y, solver="gd", learning_rate=1.0)
    assert model.to_dict()["iterations"] < len(model.cost_history) == 10_000


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_an_optimum_at_the_start_takes_no_iteration(family):
    y = [0, 0, 0, 0] if family == "gaussian" else [0, 1, 1, 0]
    model = purereg.fit_arrays([[1], [2], [3], [4]], y, solver="gd", learning_rate=1, family=family)
    assert (model.to_dict()["converged"], model.to_dict()["iterations"]) == (True, 0)
